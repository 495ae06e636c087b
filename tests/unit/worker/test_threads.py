import threading
from functools import partial

import pytest

from octavo_worker.small_model.threads import RankedThreads


def test_waiting_work_is_done_by_rank_and_then_in_order_and_a_failure_is_its_own():
    threads, go, done = RankedThreads(1), threading.Event(), []
    threads.submit(0, go.wait)
    failing = threads.submit(1, lambda: 1 / 0)
    work = [threads.submit(rank, partial(done.append, name)) for rank, name in [(2, "c"), (1, "a"), (2, "d"), (1, "b")]]
    go.set()

    with pytest.raises(ZeroDivisionError):
        failing.result()
    for it in work:
        it.result()
    assert done == ["a", "b", "c", "d"]
