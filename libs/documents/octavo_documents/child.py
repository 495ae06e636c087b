"""The child process: takes on its limits, does one job and writes the answer."""

import contextlib
import gc
import json
import os
import pkgutil
import resource
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from octavo_documents import jobs
from octavo_documents.failures import place
from octavo_documents.json_lines import JsonLines
from octavo_documents.limits import Limits, too_complex
from octavo_documents.model import Unreadable


def _die_with_parent() -> None:
    os.read(0, 1)
    shutil.rmtree(sys.argv[3], ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _confine(limits: Limits) -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    for kind, most in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, limits.cpu_seconds),
        (resource.RLIMIT_DATA, limits.memory_bytes),
    ):
        with contextlib.suppress(ValueError, OSError):  # a stricter limit is already in force
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    signal.alarm(limits.wall_seconds)
    sys.setrecursionlimit(1000 + 12 * limits.max_depth)
    gc.set_threshold(200_000, 50, 100)  # nearly everything lives to the end, so collecting is wasted time


def _where(error: BaseException) -> str:
    """The error's type and place, without its message, which may quote the book."""
    if isinstance(error, OSError) and error.errno:
        return f"{type(error).__name__} at {place(error)}: {os.strerror(error.errno)}"
    if type(error).__module__.startswith("octavo_programs"):
        return str(error)
    return f"{type(error).__name__} at {place(error)}"


def _answer(job: str, limits: Limits, arguments: dict[str, Any]) -> dict[str, Any]:
    for name in ("path", "out", "notes", "cover"):
        if arguments.get(name):
            arguments[name] = Path(arguments[name])
    if isinstance(arguments.get("pages"), str):  # for some jobs it is a count
        arguments["pages"] = JsonLines(Path(arguments["pages"]))
    try:
        if ":" in job:
            return dict(pkgutil.resolve_name(job)(**arguments))
        return dict(getattr(jobs, job)(limits, **arguments))
    except Unreadable as error:
        refusal = error
    except MemoryError:
        refusal = too_complex("memory")
    except RecursionError:
        refusal = limits.too_deep()
    except Exception as error:
        return {"failed": _where(error)}
    return {"unreadable": [refusal.code, refusal.message]}


def main() -> None:
    with os.fdopen(int(sys.argv[1]), "rb") as file:
        request = json.load(file)
    limits = Limits(**request["limits"])
    _confine(limits)
    answer = _answer(request["job"], limits, request["arguments"])
    with os.fdopen(int(sys.argv[2]), "w") as file:
        file.write(json.dumps(answer))
    os._exit(0)  # freeing a large book object by object is slow


if __name__ == "__main__":
    main()
