"""Runs an `octavo` command in a fork of this process, on Linux.

Every service loads the same libraries. Forked, they are loaded once and their memory is shared, which halves both the
start and the size of a local stack. A service is still a process of its own, and runs as it does in a deployment.
"""

import ctypes
import gc
import importlib
import os
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, NoReturn

from octavo.local import child_processes

AVAILABLE = sys.platform == "linux"
"""Elsewhere the system's own libraries do not survive a fork."""
_M_ARENA_MAX = -8
_SHARED = (
    *("octavo_messaging.commands", "octavo_messaging.follower", "octavo_database.leases", "octavo_payments.providers"),
    *("aiohttp", "jinja2", "uvloop", "sqlalchemy.dialects.postgresql", "octavo_translation.protocol"),
)


class Fork:
    """As much of `Popen` as the supervisor uses."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            os.kill(self.pid, number)

    def wait(self, timeout: float | None = None) -> int:
        began = time.monotonic()
        while not child_processes.ended(self):
            if timeout is not None and time.monotonic() - began >= timeout:
                raise subprocess.TimeoutExpired("octavo", timeout)
            time.sleep(0.01)
        return self.returncode or 0


@cache
def _load_shared() -> None:
    from octavo_messaging import schemas

    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # Python runs one thread at a time, so more would only waste memory
    gc.disable()  # the gaps that a collection leaves would be filled by each fork, which copies their pages
    for module in _SHARED:
        importlib.import_module(module)
    schemas.on_record()
    gc.freeze()
    gc.enable()


def start(
    arguments: Sequence[str],
    *,
    env: Mapping[str, str],
    stdout: IO[bytes],
    pass_fds: Sequence[int],
    after: int | None = None,
) -> Fork:
    """With `after`, a pipe's end, a service loads its code at once and runs only when that pipe is closed."""
    _load_shared()
    parent = child_processes.parent_pipe()
    gc.freeze()  # so that no collection writes to the shared memory, or closes a descriptor that the fork has reused
    held = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        if pid := os.fork():
            return Fork(pid)
        _run(arguments, env, stdout.fileno(), parent, [*pass_fds, *[after] * (after is not None)], after)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held)


def _run(
    arguments: Sequence[str], env: Mapping[str, str], log: int, parent: int, kept: Sequence[object], after: int | None
) -> NoReturn:
    code = 1
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        for source, target in ((log, 1), (log, 2), (os.open(os.devnull, os.O_RDONLY), 0)):
            os.dup2(source, target)
        child_processes.watch_parent(parent)
        for descriptor in {int(it.name) for it in Path("/proc/self/fd").iterdir()} - {0, 1, 2, *kept}:
            with suppress(OSError):
                os.close(descriptor)
        os.environ.clear()
        os.environ.update(env)
        Path("/proc/self/comm").write_text(f"octavo {arguments[-1]}"[:15])
        sys.argv = ["octavo", *arguments]
        if after is not None:
            gc.set_threshold(100_000)
            importlib.import_module(f"octavo_{arguments[-1]}.main")
            os.read(after, 1)
        importlib.import_module("octavo.main").main()
    except SystemExit as ended:
        code = ended.code if isinstance(ended.code, int) else int(bool(ended.code))
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
