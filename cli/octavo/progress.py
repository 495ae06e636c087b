"""Books' progress on standard error: bars on a terminal, and an occasional line in a log."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from octavo.client import Book
from octavo.output import plain

_LINE_SECONDS = 10
_WAITS = {
    "gpu_capacity": "waiting for a GPU",
    "held_credit": "waiting for credit that another book holds",
    "operator": "waiting for the operator to mend the translation engine (see `octavo admin findings`)",
}


class Bars:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.completed}/{task.total} pages"),
            TimeRemainingColumn(compact=True),
            TextColumn("{task.fields[note]}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=120,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._tasks: dict[str, TaskID] = {}
        self._last_lines: dict[str, tuple[str, float]] = {}

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.live.stop()

    def update(self, book: Book) -> None:
        title, done, total = plain(book.title)[:40], book.pages.translated, book.pages.total - book.pages.excluded
        note = _WAITS.get(book.waiting_on or "", "left")
        if book.id not in self._tasks:
            self._tasks[book.id] = self._bars.add_task(title, total=total, completed=done, note=note)
        self._bars.update(self._tasks[book.id], total=total, completed=done, note=note)
        if self._console.is_terminal:
            return
        seconds = self._bars.tasks[self._tasks[book.id]].time_remaining
        if not book.waiting_on:
            note = f"about {int(seconds) // 60}:{int(seconds) % 60:02} left" if seconds else ""
        line = f"{title}: {done}/{total} pages{', ' if note else ''}{note}"
        last, printed_at = self._last_lines.get(book.id, ("", -_LINE_SECONDS))
        if line != last and (book.settled or time.monotonic() - printed_at >= _LINE_SECONDS):
            self._console.print(line)
            self._last_lines[book.id] = line, time.monotonic()
