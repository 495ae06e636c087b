import pytest

from octavo_messaging import gathering
from octavo_messaging.gathering import PAUSE_SECONDS, gather


class Arrivals:
    """A consumer with a clock of its own. Each message is the time at which it arrives."""

    def __init__(self, times):
        self.now, self._coming = 0, list(times)

    def monotonic(self):
        return self.now

    def poll(self, timeout):
        return next(iter(self.consume(1, timeout)), None)

    def consume(self, most, timeout):
        taken = [at for at in self._coming if at <= self.now + timeout][:most]
        del self._coming[: len(taken)]
        self.now = max(self.now, taken[-1]) if len(taken) == most else self.now + timeout
        return taken


@pytest.fixture
def arrivals(monkeypatch):
    def make(*times):
        monkeypatch.setattr(gathering, "time", consumer := Arrivals(times))
        return consumer

    return make


def test_a_lone_message_waits_for_one_pause_only(arrivals):
    consumer = arrivals(0.5, 0.6)

    assert gather(consumer, 500, 0.15) == [0.5]
    assert consumer.now == 0.5 + PAUSE_SECONDS


def test_a_burst_is_one_batch(arrivals):
    burst = [n * 0.004 for n in range(8)]
    consumer = arrivals(*burst, 0.1)

    assert [gather(consumer, 500, 0.15) for _ in range(3)] == [burst, [0.1], []]


def test_a_flood_is_cut_by_time(arrivals):
    consumer = arrivals(*(n / 1000 for n in range(1000)))

    assert len(gather(consumer, 500, 0.1505)) == 151


def test_a_full_batch_does_not_wait(arrivals):
    consumer = arrivals(*[0] * 12)

    assert len(gather(consumer, 10, 0.15)) == 10 and consumer.now == 0


def test_with_no_time_to_gather_a_batch_has_what_is_there(arrivals):
    consumer = arrivals(0, 0, 0, 0.001)

    assert gather(consumer, 500, 0) == [0, 0, 0] and consumer.now == 0
