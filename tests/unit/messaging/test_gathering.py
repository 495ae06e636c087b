from octavo_messaging.gathering import BURST, LARGE, Gathering


def rests(gathering, transactions):
    return [gathering.rest(LARGE) for _ in range(transactions)]


def test_a_burst_never_waits_and_a_flood_does():
    assert rests(Gathering(seconds=1), BURST + 2) == [0] * BURST + [1, 1]


def test_a_flood_that_comes_in_waves_still_gathers():
    gathering = Gathering(seconds=1)
    rests(gathering, 50)
    gathering.idled(1.5)
    assert rests(gathering, 3) == [0, 0.5, 1]


def test_a_trickle_never_waits():
    gathering = Gathering(seconds=1)
    rests(gathering, 50)
    for _ in range(100):
        gathering.idled(0.2)
        assert gathering.rest(messages=1) == 0


def test_a_long_quiet_spell_allows_just_one_burst():
    gathering = Gathering(seconds=1)
    rests(gathering, 50)
    gathering.idled(3600)
    assert rests(gathering, BURST + 1) == [0] * BURST + [1]
