import pytest

from octavo_runtime.time_shares import BURST_SECONDS, SHARE, TimeShares


def test_a_burst_goes_at_once_and_endless_work_gets_its_share_and_delays_nobody_else():
    now = 1000
    shares, waits = TimeShares(lambda: now), []
    for _ in range(1000):
        waits.append(shares.wait_seconds("heavy"))
        now += waits[-1] + 1
        shares.spend("heavy", 1)

    assert not any(waits[:BURST_SECONDS]) and shares.wait_seconds("other") == 0
    assert 1000 / (now - 1000) == pytest.approx(SHARE, rel=0.01)
