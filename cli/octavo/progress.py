"""Books' progress on standard error: bars on a terminal, and an occasional line in a log."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn

from octavo.client import Book
from octavo.output import plain

_LINE_SECONDS = 10
_WAITS = {
    "gpu_capacity": "waiting for a GPU",
    "held_credit": "waiting for credit that another book holds",
    "operator": "waiting for the operator to mend the translation engine (see `octavo admin findings`)",
}


def _outlook(book: Book) -> str:
    if book.waiting_on:
        return _WAITS.get(book.waiting_on, "waiting")
    if book.progress and book.progress.reading:
        return "reading it for its people and terms"
    return f"about {book.seconds_left // 60}:{book.seconds_left % 60:02} left" if book.seconds_left else ""


class Bars:
    def __init__(self, *, with_languages: bool = False) -> None:
        self._with_languages = with_languages
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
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
        title += f" ({book.target_language})" * self._with_languages
        note = ", ".join(filter(None, (f"{done}/{total} pages", _outlook(book))))
        fraction = book.progress.fraction if book.progress else done / max(1, total)
        if book.id not in self._tasks:
            self._tasks[book.id] = self._bars.add_task(title, total=1, note=note)
        self._bars.update(self._tasks[book.id], completed=fraction, note=note)
        if self._console.is_terminal:
            return
        line = f"{title}: {note}"
        last, printed_at = self._last_lines.get(book.id, ("", -_LINE_SECONDS))
        if line != last and (book.settled or time.monotonic() - printed_at >= _LINE_SECONDS):
            self._console.print(line)
            self._last_lines[book.id] = line, time.monotonic()
