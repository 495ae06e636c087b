"""A local stack for the length of one command."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from octavo.local import child_processes
from octavo.local.home import Home

# -P keeps the working folder off the import path, where a user's `octavo` folder would hide the package.
OCTAVO = (sys.executable, "-P", "-m", "octavo")
_STOP_SECONDS = 45


@contextmanager
def local_stack(home: Home) -> Iterator[bool]:
    """Yields once a stack is ready in the home: True if it was started for this block, and so ends with it."""
    process = None
    try:
        while not home.running():
            if process and child_processes.ended(process):
                code = child_processes.reap(process)
                if not home.owner():  # else another command started its stack first, and that one will do
                    raise SystemExit(code or 1)
                process = None
            if not process and not home.owner():
                click.echo("Starting Octavo on this machine for this run (`octavo up` keeps it running).", err=True)
                process = child_processes.spawn([*OCTAVO, "up", "--quiet"])
            time.sleep(0.1)
        yield process is not None and process.pid == home.owner()
    finally:
        if process:
            process.terminate()
            child_processes.reap(process, _STOP_SECONDS)
