"""For what grows with a book, and is looked up by key."""

import pickle
import sqlite3
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")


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
