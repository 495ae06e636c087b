"""Runs one job in a child process, and tells a bad file from bad luck by how the child ends."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from octavo_documents.failures import refusal_for
from octavo_documents.json_lines import write_lines
from octavo_documents.model import Unreadable
from octavo_documents.settings import DocumentSettings

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "2",
    "PYTHONHASHSEED": "0",
    # Typst's threads free each other's memory, and with a cache for each the heap fragments further with every page.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
}
# The child parses a stranger's file, so it gets none of the service's secrets: only what it needs to run, and to
# download fonts and Tesseract on first use.
_INHERITED = {
    *("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "TESSDATA_PREFIX"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
    *("OCTAVO_CACHE", "XDG_CACHE_HOME", "RATTLER_CACHE_DIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
}
_LARGE_BYTES = 4 << 20
"""A job on more than this gives way to the services, and to other people's small books."""
_NICE = 15


class ChildFailed(RuntimeError):
    """Through no fault of the file. The message never quotes the book."""


def run(job: str, **arguments: object) -> dict[str, Any]:
    """`job` is a function of `jobs`, or the `module:function` of other work on a customer's file.

    A book's `pages` go by a file, so that the child need not hold them. They may be in one already, from `write_lines`.
    """
    limits = {name.removeprefix("document_"): value for name, value in DocumentSettings.load().model_dump().items()}
    # Nothing of the book is left behind: the files have no names, and whichever process outlives the other removes the folder.
    with (
        tempfile.TemporaryFile() as request,
        tempfile.TemporaryFile() as reply,
        tempfile.TemporaryDirectory(prefix="octavo-") as scratch,
    ):
        if isinstance(pages := arguments.get("pages"), Iterable):
            arguments["pages"] = write_lines(Path(scratch, "pages"), pages)
        request.write(json.dumps({"job": job, "limits": limits, "arguments": arguments}, default=os.fspath).encode())
        paths = (it for it in arguments.values() if isinstance(it, Path) and it.is_file())
        size = request.tell() + sum(path.stat().st_size for path in paths)
        request.seek(0)
        files = (request.fileno(), reply.fileno())
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "octavo_documents.child", *map(str, files), scratch],
            stdin=subprocess.PIPE,  # never written to: the child ends when it closes
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=files,
            start_new_session=True,
            env={name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
            | _ENVIRONMENT
            | {"TMPDIR": scratch},
        ) as child:
            try:
                if size > _LARGE_BYTES:
                    _lower_priority(child.pid)
                status = child.wait()
            finally:
                if child.returncode != 0:
                    with contextlib.suppress(ProcessLookupError, PermissionError):
                        os.killpg(child.pid, signal.SIGKILL)
        if status != 0:
            raise _cause(status)
        reply.seek(0)
        answer: dict[str, Any] = json.load(reply)
    if "unreadable" in answer:
        raise Unreadable(*answer["unreadable"])
    if "failed" in answer:
        raise ChildFailed(answer["failed"])
    return answer


def _lower_priority(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PGRP, pid, _NICE)
        # Outside a container Linux shares the CPU between sessions first, and the child is one of its own.
        Path(f"/proc/{pid}/autogroup").write_text(str(_NICE))


def _cause(status: int) -> Exception:
    if status == -signal.SIGALRM:
        return ChildFailed("The book's process ran past OCTAVO_DOCUMENT_WALL_SECONDS.")
    return refusal_for(status) or ChildFailed(f"The book's process ended with status {status}.")
