"""Binding a service's loops to a CPU core."""

import os
import threading

import pytest

from octavo_pipeline.settings import DispatchSettings
from octavo_runtime import cores
from octavo_runtime import service as runtime
from octavo_runtime.settings import BadSetting


@pytest.mark.skipif(len(cores.bindable()) < 2, reason="needs Linux and two cores")
def test_only_the_named_loops_are_bound(monkeypatch):
    monkeypatch.setattr(runtime.logs, "configure", lambda *_: None)
    everywhere, seen = cores.bindable(), {}
    for name in ("busy", "imports"):
        service = runtime.Service("test")

        def step(name=name, service=service):
            seen[name] = sorted(os.sched_getaffinity(0))
            service.stopping.set()

        loops = {it: service.loop(it, step, every=0) for it in ("busy", "imports")}
        service.keep_on_core(everywhere[1], "busy")
        thread = threading.Thread(target=service._turn, args=[loops[name]])
        thread.start()
        thread.join()
    assert (seen, cores.bindable()) == ({"busy": [everywhere[1]], "imports": everywhere}, everywhere)


def test_a_core_that_the_process_cannot_use_stops_the_start(monkeypatch):
    monkeypatch.setenv("OCTAVO_PIPELINE_CORE", "100000")
    with pytest.raises(BadSetting, match=r"OCTAVO_PIPELINE_CORE: .*Choose one of those, or unset it"):
        DispatchSettings.load()
