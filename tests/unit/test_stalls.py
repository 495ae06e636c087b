"""When a loop counts as stalled, which fails the liveness probe."""

import itertools
import logging
import threading

import pytest

from octavo_runtime import service as runtime
from tests.support.waiting import eventually


@pytest.mark.parametrize(
    ("database_up", "options", "stalled"),
    [(True, {}, ["work"]), (False, {}, []), (True, {"may_keep_failing": True}, [])],
)
def test_a_loop_that_only_fails_is_stalled_unless_it_waits_for_an_outage(monkeypatch, database_up, options, stalled):
    now, steps, held = [0.0], itertools.count(1), threading.Event()
    monkeypatch.setattr(runtime, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    monkeypatch.setattr(runtime, "backoff", lambda *_, **__: 0)
    monkeypatch.setattr(runtime.logs, "configure", lambda *_: None)
    monkeypatch.setattr(runtime.log, "level", logging.CRITICAL)
    service = runtime.Service("test")
    service.ready_checks.append(lambda: 1 / database_up)

    def fail():
        if next(steps) > 50:
            held.set()
            service.stopping.wait()
        now[0] += service.settings.stall_seconds / 10
        raise RuntimeError

    thread = threading.Thread(target=service._turn, args=[service.loop("work", fail, every=0, **options)])
    thread.start()
    try:
        eventually(held.is_set)
        assert service.stalled() == stalled
    finally:
        service.stopping.set()
        thread.join()
