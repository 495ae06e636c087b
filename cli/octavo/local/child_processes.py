"""Child processes that cannot outlive this one, even if it is killed with SIGKILL."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol

# A watcher in the program's process group reads a pipe that only our process can write to, so the read ends when we do.
# Unlike prctl, this works on macOS and across a change of user.
_WATCHER = """
{{ (
    trap '' INT TERM
    read -r _ <&9
    kill -{stop} {pid}
    for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16; do kill -0 {pid} || break; sleep 0.25; done
    kill -KILL 0
) >/dev/null 2>&1 & }} 9<&0
"""


class Process(Protocol):
    pid: int
    returncode: int | Any

    def send_signal(self, number: int, /) -> None: ...

    def wait(self, timeout: float | None = None) -> int: ...


@cache
def parent_pipe() -> int:
    return os.pipe()[0]


def watch_parent(pipe: int) -> None:
    """For a fork, which `spawn` has given no watcher."""
    subprocess.run(["/bin/sh", "-c", _WATCHER.format(stop="TERM", pid=os.getpid())], stdin=pipe, check=True)


def spawn(
    command: Sequence[str | Path], stop: signal.Signals = signal.SIGTERM, **options: Any
) -> subprocess.Popen[bytes]:
    """Starts the program in a session of its own, so that Ctrl-C reaches us alone. End it with `reap`."""
    script = _WATCHER.format(stop=stop.name.removeprefix("SIG"), pid="$$") + 'exec "$@" </dev/null'
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "octavo-watcher", *command], stdin=parent_pipe(), start_new_session=True, **options
    )


def ended(process: Process) -> bool:
    """Not `poll`: a KeyboardInterrupt inside that can leave its lock taken, and `wait` then hangs for ever."""
    if process.returncode is None:
        with suppress(ChildProcessError):  # an interrupted call has collected it already
            pid, status = os.waitpid(process.pid, os.WNOHANG)
            if not pid:
                return False
            process.returncode = os.waitstatus_to_exitcode(status)
    return True


def reap(process: Process, patience_seconds: float = 0) -> int:
    """Waits that long for the program to end, then kills whatever is left of its process group."""
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience_seconds)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    return process.wait()


def run(command: Sequence[str | Path], **options: Any) -> int:
    process = spawn(command, **options)
    try:
        return process.wait()
    finally:
        reap(process)
