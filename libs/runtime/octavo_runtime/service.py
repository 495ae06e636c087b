"""A service is a set of loops, each on a thread, that outlive any error and stop together on SIGTERM."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from prometheus_client import Counter

from octavo_runtime import logs, probes
from octavo_runtime.backoff import backoff
from octavo_runtime.settings import ProcessSettings

log = logging.getLogger(__name__)
LOOP_FAILURES = Counter("octavo_loop_failures", "Steps of a loop that raised", ["loop"])


@dataclass
class Loop:
    name: str
    step: Callable[[], bool | None]
    every: float
    close: Callable[[], None] | None
    may_keep_failing: bool = False
    woken: threading.Event = field(default_factory=threading.Event)
    came_round: float = field(default_factory=time.monotonic)
    """When it last began a step, leaving out the steps that only retry a failure."""

    def wake(self, _reason: object = None) -> None:
        self.woken.set()


class Service:
    def __init__(self, name: str) -> None:
        self.name = name
        self.settings = ProcessSettings.load()
        self.stopping = threading.Event()
        self.ready_checks: list[Callable[[], object]] = []
        """Each raises while the service cannot do its work."""
        self._loops: list[Loop] = []
        self._threads: list[threading.Thread] = []
        logs.configure(name, self.settings.log_level)

    def loop(
        self,
        name: str,
        step: Callable[[], bool | None],
        *,
        every: float,
        close: Callable[[], None] | None = None,
        may_keep_failing: bool = False,
    ) -> Loop:
        """Call `step` every so many seconds, when woken, and again at once when it returns True.

        The loop is stalled if a step hangs, or if all its steps fail although the service is ready. Pass
        `may_keep_failing` if it also needs a server that readiness does not cover, as a restart would not mend that.
        """
        self._loops.append(Loop(name, step, every, close, may_keep_failing))
        return self._loops[-1]

    def stalled(self) -> list[str]:
        now = time.monotonic()
        return [loop.name for loop in self._loops if now - loop.came_round > loop.every + self.settings.stall_seconds]

    def ready(self) -> bool:
        try:
            for check in self.ready_checks:
                check()
        except Exception:
            return False
        return not self.stopping.is_set()

    def run(self) -> None:
        """Serve the probes and run the loops until SIGTERM."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stopping.set())
        probes.serve(self.settings.host, self.settings.port, self.stalled, self.ready)
        self.start()
        while not self.stopping.wait(1):  # a signal that lands on another thread does not end a wait
            pass
        self.stop()
        # Work that outlasted the shutdown is leased, so another replica takes it up: do not wait for its threads.
        os._exit(0)

    def start(self) -> None:
        # What start-up made lives for ever, and a batch makes thousands of objects that are freed without the collector.
        gc.freeze()
        gc.set_threshold(20_000)
        sys.setswitchinterval(0.001)  # beside a busy thread, a transaction waits this long after each round trip
        self._threads = [
            threading.Thread(target=self._turn, args=[it], name=it.name, daemon=True) for it in self._loops
        ]
        for thread in self._threads:
            thread.start()
        log.info("Started")

    def stop(self) -> None:
        self.stopping.set()
        for loop in self._loops:
            loop.wake()
        deadline = time.monotonic() + self.settings.shutdown_seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        log.info("Stopped", extra={"unfinished": [thread.name for thread in self._threads if thread.is_alive()]})

    def _in_outage(self, loop: Loop) -> bool:
        """Readiness is asked only of a loop that has failed for a while, since in an outage the answer is slow."""
        failing_seconds = time.monotonic() - loop.came_round
        return loop.may_keep_failing or (failing_seconds > self.settings.stall_seconds / 4 and not self.ready())

    def _turn(self, loop: Loop) -> None:
        failures = 0
        while True:
            loop.woken.clear()
            if self.stopping.is_set():
                break
            if not failures or self._in_outage(loop):
                loop.came_round = time.monotonic()
            try:
                more = loop.step()
            except Exception:
                failures += 1
                LOOP_FAILURES.labels(loop.name).inc()
                if failures.bit_count() == 1:  # an outage is logged less and less often
                    log.exception("A loop failed and will try again", extra={"loop": loop.name, "failures": failures})
                self.stopping.wait(backoff(failures, first=0.05, most=2))
            else:
                failures = 0
                if not more:
                    loop.woken.wait(loop.every)
        if loop.close:
            loop.close()
