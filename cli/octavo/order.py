"""One run of `octavo translate`. Every step can be repeated, which is all that resuming needs."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import click

from octavo.client import POLL_SECONDS, Book, Client
from octavo.commands import editions, layouts, notes
from octavo.commands.editing import say_glossary
from octavo.commands.readings import say_notices
from octavo.commands.series import split_languages
from octavo.destinations import Destination, destinations
from octavo.errors import INTERRUPTED_EXIT_CODE, NeedsCredit, OctavoError, Rejected, Unreachable
from octavo.local.home import Home
from octavo.local.temporary import local_stack
from octavo.output import dollars, plain, say
from octavo.progress import Bars
from octavo.quoting import Quote, quote
from octavo.settings import CommandSettings
from octavo_documents.model import MEDIA_TYPES, OWN_FORMATS

_LOCAL_PATIENCE_SECONDS = 15
_LOCAL_TRIES = 4


class _Wanted(NamedTuple):
    file: Path
    language: str


@dataclass
class _Item:
    wanted: _Wanted
    destination: Destination
    book: Book
    quote: Quote
    layout: str | None


@dataclass
class Order:
    files: Sequence[Path]
    target: str
    source: str | None
    output: str | None
    format: str | None
    bilingual: bool
    pages: list[int] | None
    glossary: Path | None
    yes: bool
    tier: str | None = None
    new_copy: bool = False
    holds_rights: bool = False
    encoding: str | None = None
    include: Sequence[str] = ()
    review_notes: bool = False
    approve_notes: bool = False
    layout: str | None = None
    series_id: str | None = None
    trim: str | None = None
    _exit_codes: dict[_Wanted, int] = field(default_factory=dict)
    _started: bool = False

    @property
    def _languages(self) -> list[str]:
        return split_languages(self.target, glossary=self.glossary)

    def _places(self) -> dict[_Wanted, Destination]:
        files, output = list(dict.fromkeys(self.files)), self.output
        places: dict[_Wanted, Destination] = {}
        if output and len(self._languages) > 1:
            if Path(output).suffix and not (output.endswith(os.sep) or Path(output).is_dir()):
                raise click.UsageError(
                    "Several languages cannot go into one file. Give --output a folder, ending in /."
                )
            output += os.sep
        for language in self._languages:
            found = destinations(files, output, language, bilingual=self.bilingual)
            places |= {_Wanted(file, language): place for file, place in zip(files, found, strict=True)}
        return places

    def carry_out(self) -> None:
        places = self._places()
        settings = CommandSettings.load()
        patience = None if settings.url else _LOCAL_PATIENCE_SECONDS
        # A local stack may belong to another run, and end with it. Then this one starts its own.
        for tries_left in reversed(range(1 if settings.url else _LOCAL_TRIES)):
            own_stack = False
            try:
                stack = nullcontext(False) if settings.url else local_stack(Home(settings.home))
                with stack as own_stack, Client(patience_seconds=patience) as client:
                    self._translate(client, places)
            except Unreachable:
                if not tries_left:
                    raise
            except KeyboardInterrupt:
                going_on = "The translation goes on: `octavo books pause ID` stops it. "
                say(f"\nInterrupted. {going_on * (self._started and not own_stack)}Run the same command to resume.")
                sys.exit(INTERRUPTED_EXIT_CODE)
            else:
                sys.exit(next(filter(None, self._exit_codes.values()), 0))

    def _translate(self, client: Client, places: dict[_Wanted, Destination]) -> None:
        items, running = [], []
        if self.glossary:
            say_glossary(client, self.glossary, self.target)
        uploaded: dict[Path, Book] = {}
        for wanted, destination in places.items():
            if wanted not in self._exit_codes:
                with self._alone(wanted):
                    book = self._book(client, wanted, uploaded.get(wanted.file))
                    uploaded.setdefault(wanted.file, book)
                    items.append(self._quote(client, wanted, book, destination))
        self._agree(client, items)
        for item in items:
            with self._alone(item.wanted):
                self._start(client, item)
                running.append(item)
        while running:
            for item in self._wait_for_one(client, running):
                running.remove(item)
                if item.wanted not in self._exit_codes:
                    with self._alone(item.wanted):
                        if item.book.blocked_on == "notes":
                            self._approve(client, item.book)
                            running.append(item)
                        else:
                            self._deliver(client, item)

    @contextmanager
    def _alone(self, wanted: _Wanted) -> Iterator[None]:
        """One book's failure does not stop the others."""
        try:
            yield
        except Unreachable:
            raise
        except OctavoError as error:
            say(f"Error: {self._name(wanted)}: {plain(error)}")
            self._exit_codes[wanted] = error.exit_code

    def _name(self, wanted: _Wanted) -> str:
        return plain(wanted.file) + f" ({plain(wanted.language)})" * (len(self._languages) > 1)

    def _book(self, client: Client, wanted: _Wanted, in_another_language: Book | None) -> Book:
        say(f"Reading {self._name(wanted)}")
        if in_another_language:
            (book,) = client.add_languages(in_another_language.id, [wanted.language])
            if book.state == "rejected":
                raise Rejected(book.error)
            return client.set_series(book.id, self.series_id) if self.series_id else book
        # An upload that names a tier does not find the copy that is in another, whose pages are paid for.
        tier = self.tier if self.new_copy else None
        return client.upload(
            wanted.file,
            wanted.language,
            source=self.source,
            tier=tier,
            glossary=self.glossary,
            encoding=self.encoding,
            include=self.include,
            series_id=self.series_id,
            holds_rights=self.holds_rights,
        )

    def _quote(self, client: Client, wanted: _Wanted, book: Book, destination: Destination) -> _Item:
        format = self.format or ("" if destination.path.is_dir() else destination.path.suffix[1:].lower())
        if format in OWN_FORMATS and format != book.format:
            raise Rejected(
                f"Only a book that came as {format} can be written as {format}, and this one is {book.format}. "
                "Choose another format. Nothing was charged."
            )
        priced = quote(client, book, self.pages, self.tier)
        if not book.active_job:
            say_notices(client, book)
        format = format if format in MEDIA_TYPES else ""
        editions.check_trim(self.trim, self.layout, format)
        layout = None if self.trim else layouts.offer(self.layout, book.format, format, ask=not self.yes)
        return _Item(wanted, destination, book, priced, layout)

    def _agree(self, client: Client, items: Sequence[_Item]) -> None:
        # A book that is under way was agreed to already, and a file given twice is one book.
        price = sum(
            {it.book.id: it.quote.price for it in items if it.quote.selection or not it.book.active_job}.values(),
            Decimal(0),
        )
        if not price:
            return
        available = client.wallet().available
        if price > available:
            say(f"The wallet has only {dollars(available)}. The translation will pause when that is spent.")
        if self.yes:
            return
        try:
            self.yes = click.confirm(f"Translate for {dollars(price)}?", err=True)
        except click.Abort:
            say("")
        if not self.yes:
            raise OctavoError("The price was not accepted, and nothing was charged. In a script, pass --yes.")

    def _start(self, client: Client, item: _Item) -> None:
        book = client.set_tier(item.book.id, item.quote.tier) if item.quote.tier else item.book
        book = client.select(book.id, item.quote.selection) if item.quote.selection else book
        if item.quote.tier and (book.quote or 0) > item.quote.price:
            raise Rejected("The tier's price has risen since it was shown. Nothing was charged: run this again.")
        self._started = True
        if not book.active_job and book.state not in ("complete", "failed"):
            client.process(book.id, review_notes=self.review_notes)
        elif book.active_job and self.review_notes and not book.review_notes:
            say(f"{plain(book.title)} is under way already, and will not stop for its notes.")
        if book.pages.failed:
            client.retry(book.id, reset_attempts=True)

    def _approve(self, client: Client, book: Book) -> None:
        if self.approve_notes:
            client.approve_notes(book.id)
        else:
            notes.review(client, book)

    def _wait_for_one(self, client: Client, running: Sequence[_Item]) -> list[_Item]:
        with Bars(with_languages=len(self._languages) > 1) as bars:
            wait = False
            while True:
                for item in running:
                    with self._alone(item.wanted):  # it may be deleted from elsewhere
                        item.book = client.book(item.book.id, wait=wait)
                        bars.update(item.book)
                if settled := [item for item in running if item.book.settled or item.wanted in self._exit_codes]:
                    return settled
                time.sleep(POLL_SECONDS * len(running))
                wait = len(running) == 1

    def _deliver(self, client: Client, item: _Item) -> None:
        book, path, stem = item.book, item.destination.path, item.destination.stem
        complete = book.state == "complete"
        if complete or book.pages.translated:
            if not complete:
                stem += ".partial"
                path = path if path.is_dir() else path.with_stem(stem)
            path = client.download(
                book.id,
                path,
                format=self.format,
                bilingual=self.bilingual,
                stem=stem,
                layout=item.layout,
                trim=self.trim,
            )
            say(
                f"{plain(book.title)}: {book.pages.translated} pages translated, {dollars(book.charged or Decimal(0))} in all"
            )
            click.echo(path)
        if book.blocked_on == "credit":
            raise NeedsCredit(
                f"The wallet ran out, and the rest costs {dollars(book.quote or Decimal(0))}. After "
                "`octavo wallet top-up AMOUNT` the book goes on by itself: run this again to fetch it."
            )
        if book.state == "failed":
            raise OctavoError(
                f"{book.pages.failed} of its pages failed, and cost nothing. `octavo books pages {book.id} --state "
                "failed` says why. Run this again to give them another try."
            )
        if not complete:
            raise OctavoError(f"The book was {'paused' if book.state == 'ready' else book.state} from elsewhere.")
        self._exit_codes[item.wanted] = 0
