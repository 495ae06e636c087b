"""Collections that grow with a book, and so are kept in files."""

import json
import os
import pickle
import sqlite3
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def write_lines(path: Path, items: Iterable[object]) -> Path:
    with path.open("w") as file:
        file.writelines(f"{json.dumps(item)}\n" for item in items)
    return path


class JsonLines(Sequence[Any]):
    """What `write_lines` wrote. A forked process may read it too."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self._offsets = array("Q", accumulate(map(len, self._file), initial=0))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index := range(len(self))[index], range):
            return [self[it] for it in index]
        start, end = self._offsets[index : index + 2]
        return json.loads(os.pread(self._file.fileno(), end - start, start))


class Table(Generic[T]):
    """Values by key, in a temporary database. Only the process that made it may use it."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript("PRAGMA cache_size = -256; CREATE TABLE entries (key PRIMARY KEY, value)")

    def update(self, entries: Iterable[tuple[str, T]]) -> None:
        rows = ((ascii(key), pickle.dumps(value)) for key, value in entries)
        self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", rows)

    def get(self, key: str) -> T | None:
        row = self._database.execute("SELECT value FROM entries WHERE key = ?", [ascii(key)]).fetchone()
        return pickle.loads(row[0]) if row else None
