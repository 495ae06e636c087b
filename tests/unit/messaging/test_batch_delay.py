from octavo_messaging.batch_delay import BURST, LARGE, BatchDelay


def rests(batch_delay, transactions):
    return [batch_delay.rest(LARGE) for _ in range(transactions)]


def test_a_burst_never_waits_and_a_flood_does():
    assert rests(BatchDelay(seconds=1), BURST + 2) == [0] * BURST + [1, 1]


def test_a_flood_that_comes_in_waves_still_gathers():
    batch_delay = BatchDelay(seconds=1)
    rests(batch_delay, 50)
    batch_delay.idled(1.5)
    assert rests(batch_delay, 3) == [0, 0.5, 1]


def test_a_trickle_never_waits():
    batch_delay = BatchDelay(seconds=1)
    rests(batch_delay, 50)
    for _ in range(100):
        batch_delay.idled(0.2)
        assert batch_delay.rest(messages=1) == 0


def test_a_long_quiet_spell_allows_just_one_burst():
    batch_delay = BatchDelay(seconds=1)
    rests(batch_delay, 50)
    batch_delay.idled(3600)
    assert rests(batch_delay, BURST + 1) == [0] * BURST + [1]
