"""Named points at which a test can make a process fail, so that a crash repeats exactly."""

import errno
import os
import signal
from functools import cache
from pathlib import Path

from octavo_runtime.settings import ProcessSettings


@cache
def _folder() -> Path | None:
    return ProcessSettings.load().fault_folder


def point(name: str) -> None:
    """If the file `name` is in the fault folder, take it and do as it says: kill (the default), freeze or fail."""
    folder = _folder()
    if folder is None:
        return
    taken = folder / f"{name}.taken-by-{os.getpid()}"
    try:
        (folder / name).rename(taken)  # atomic, so that just one replica takes it
    except FileNotFoundError:
        return
    action = taken.read_text()
    if action == "fail":
        raise OSError(errno.EIO, f"Fault at {name}")
    # Sent to this very thread, which would otherwise run on for a moment.
    signal.raise_signal(signal.SIGSTOP if action == "freeze" else signal.SIGKILL)
