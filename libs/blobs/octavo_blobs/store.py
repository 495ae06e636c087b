from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol


class Missing(Exception):
    """Nothing is stored under this key."""


class Readable(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...

    def close(self) -> None: ...


class Opened(NamedTuple):
    size: int
    content: Readable


class Blobs(Protocol):
    """Files under keys such as `books/ID/source`. Every call blocks, and raises OSError when the store fails."""

    def put(self, key: str, path: Path) -> None:
        """Stores a copy of the file. Readers see all of it or none, and it survives a crash once this returns."""

    def fetch(self, key: str) -> AbstractContextManager[Path]:
        """A local path to read until the block ends. Raises `Missing`."""

    def open(self, key: str) -> Opened:
        """A stream that starts at once, for the caller to close. Raises `Missing`."""

    def delete(self, prefix: str) -> None:
        """Removes this key and every key below it, if there are any. `books/1` does not cover `books/12`."""


def checked(key: str) -> str:
    key = key.removesuffix("/")
    if any(not part or part.startswith(".") for part in key.split("/")):
        raise ValueError(f"{key!r} is not a blob key: no part of one is empty or starts with a dot.")
    return key
