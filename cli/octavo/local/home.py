"""The folder that holds one local stack's data, and who is using it."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import platformdirs

from octavo.errors import OctavoError

_LEFTOVER_SECONDS = 30


class HomeInUse(OctavoError):
    pass


class Home:
    def __init__(self, path: Path | None) -> None:
        self.path = (path or platformdirs.user_data_path("octavo")).expanduser().absolute()
        self.logs = self.path / "logs"
        self.stack_file = self.path / "stack.json"
        self._lock_file = self.path / "lock"

    @contextmanager
    def claim(self) -> Iterator[int]:
        """Yields the lock's descriptor. Children inherit it, so the home is free only once the last has gone."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._lock_file.open("a") as lock:
            began = time.monotonic()
            while not _try_lock(lock, fcntl.LOCK_EX):
                waited = time.monotonic() - began
                if waited > _LEFTOVER_SECONDS or (waited > 0.5 and self.owner()):
                    raise HomeInUse(
                        f"{self.path} is in use by another Octavo stack (process {self._lock_file.read_text()}). "
                        "Use that one, stop it, or set OCTAVO_HOME to another folder."
                    )
                time.sleep(0.1)
            self.stack_file.unlink(missing_ok=True)
            self._lock_file.write_text(str(os.getpid()))
            for folder in (self.logs, self.path / "hold"):
                folder.mkdir(mode=0o700, exist_ok=True)
            try:
                yield lock.fileno()
            finally:
                self.stack_file.unlink(missing_ok=True)

    def owner(self) -> int | None:
        """The process ID of the `octavo up` that is using this home."""
        try:
            with self._lock_file.open() as lock:
                if _try_lock(lock, fcntl.LOCK_SH):
                    return None
                pid = int(lock.read())
            os.kill(pid, 0)
        except (OSError, ValueError):
            return None
        return pid

    def running(self) -> dict[str, Any] | None:
        """What `stack.json` says, unless a killed stack left it behind."""
        return (self.read(self.stack_file.name) or None) if self.owner() else None

    def read(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / name).read_text()))
        except FileNotFoundError:
            return {}
        except ValueError as error:
            raise OctavoError(f"{self.path / name} is damaged ({error}). Restore it from a backup.") from None

    def write(self, name: str, content: dict[str, Any]) -> None:
        partial = self.path / f".{name}"
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            json.dump(content, file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path / name)

    def remember(self, **values: Any) -> None:
        self.write("home.json", self.remembered() | values)

    def remembered(self) -> dict[str, Any]:
        """The keys and ports that this home keeps from one run to the next."""
        return self.read("home.json")


def _try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
