"""Keeps child processes running."""

import os
import select
import shutil
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from octavo.errors import BAD_SETTING_EXIT_CODE, OctavoError
from octavo.local import child_processes, forks
from octavo.local.home import Home
from octavo.output import say
from octavo.settings import CommandSettings
from octavo_runtime.backoff import backoff

_TICK_SECONDS = 0.05
_QUIET_TICK_SECONDS = 2
_STOP_SECONDS = 20
_HEALTHY_SECONDS = 15
_CRASHES_TO_GIVE_UP = 4
_KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL, -signal.SIGTERM, 0)


def tail(log: Path, lines: int = 15) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-lines:])


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    ready: Callable[[], bool]
    options: dict[str, Any] = field(default_factory=dict)
    stop: signal.Signals = signal.SIGTERM
    before_start: Callable[[], None] = lambda: None
    once: bool = False
    """A task: it is run until it succeeds."""
    forked: bool = False
    """Its command is then the arguments of `octavo`."""
    process: child_processes.Process | None = None
    started_at: float = 0
    due_at: float = 0
    crashes: int = 0
    """The times in a row that it fell over by itself soon after it started."""


class Supervisor:
    def __init__(self, home: Home, lock: int, settings: CommandSettings) -> None:
        self._home = home
        self._lock = lock
        self._settings = settings
        self.children: dict[str, Child] = {}

    def log(self, name: str) -> Path:
        return self._home.logs / f"{name}.log"

    def pids(self) -> dict[str, int]:
        return {name: child.process.pid for name, child in self.children.items() if child.process and not child.once}

    def add(self, child: Child) -> None:
        self.children.setdefault(child.name, child)

    def tick(self) -> None:
        for child in list(self.children.values()):
            if child.process and child_processes.ended(child.process):
                self._exited(child, child_processes.reap(child.process))
            due = child.name in self.children and not child.process and time.monotonic() >= child.due_at
            if due and not (child.started_at and (self._home.path / "hold" / child.name).exists()):
                self._start(child)
            self._bound(self.log(child.name))

    def wait_until(self, ready: Callable[[], bool], name: str) -> None:
        """For start-up, where a child that keeps crashing is reported rather than retried for ever."""
        deadline = time.monotonic() + self._settings.start_seconds
        self.tick()
        while not ready():
            for child in self.children.values():
                if child.crashes >= _CRASHES_TO_GIVE_UP:
                    raise self._failure(child.name, "keeps failing")
            if time.monotonic() > deadline:
                raise self._failure(name, f"was not ready within {self._settings.start_seconds:g} seconds")
            time.sleep(_TICK_SECONDS)
            self.tick()

    def wait_for_all(self) -> None:
        for child in list(self.children.values()):
            self.wait_until(child.ready, child.name)

    def watch(self, after_tick: Callable[[], None]) -> NoReturn:
        """Until a signal's handler raises. While every child runs, it sleeps until one of them ends."""
        signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            time.sleep(_TICK_SECONDS)
            self.tick()
            after_tick()
            quiet = all(child.process for child in self.children.values())
            if select.select([signals], [], [], _QUIET_TICK_SECONDS if quiet else 0)[0]:
                os.read(signals, 4096)

    def stop(self, names: Iterable[str]) -> None:
        stopping = [(child.process, child.stop) for name in names if (child := self.children.pop(name)).process]
        for process, stop in stopping:
            process.send_signal(stop)
            process.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + _STOP_SECONDS
        for process, _ in stopping:
            child_processes.reap(process, max(0, deadline - time.monotonic()))

    def _start(self, child: Child) -> None:
        child.before_start()
        options: dict[str, Any] = child.options | {"pass_fds": (self._lock, *child.options.get("pass_fds", ()))}
        with self.log(child.name).open("ab") as log:
            if child.forked:
                child.process = forks.start(list(map(str, child.command)), stdout=log, **options)
            else:
                child.process = child_processes.spawn(child.command, child.stop, stdout=log, stderr=log, **options)
        child.started_at = time.monotonic()

    def _exited(self, child: Child, code: int) -> None:
        child.process = None
        if code == BAD_SETTING_EXIT_CODE:
            reason = self.log(child.name).read_text(errors="replace").rpartition("Error: ")[2].strip()
            error = OctavoError(reason)
            error.exit_code = code
            raise error
        if child.once and code == 0:
            del self.children[child.name]
            return
        crashed = code not in _KILLED and (child.once or time.monotonic() - child.started_at < _HEALTHY_SECONDS)
        child.crashes = child.crashes + 1 if crashed else 0
        child.due_at = time.monotonic() + (backoff(child.crashes - 1, 0.25, 15) if child.crashes > 1 else 0)
        say(f"{child.name} ended with status {code} and will be restarted. Its log is {self.log(child.name)}")

    def _bound(self, log: Path) -> None:
        # Children append to the file themselves, so that none can block on, or die of, a pipe to us.
        if log.exists() and log.stat().st_size > self._settings.log_bytes:
            shutil.copyfile(log, f"{log}.1")
            log.write_bytes(b"")

    def _failure(self, name: str, what: str) -> OctavoError:
        return OctavoError(f"{name} {what}. The end of {self.log(name)}:\n{tail(self.log(name))}")
