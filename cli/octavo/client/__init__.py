"""Octavo from Python. Every failure is an `OctavoError` whose message names the cause and the remedy."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

from octavo.client.account import Account
from octavo.client.chapters import Chapters
from octavo.client.editing import POLL_SECONDS, if_match
from octavo.client.editing import book_path as _book
from octavo.client.editions import Editions
from octavo.client.files import save
from octavo.client.layouts import Layouts
from octavo.client.models import Book, Event, Page, PageText, Reading, SignInAddress, TopUp, Wallet
from octavo.client.notes import BookNotes
from octavo.client.people import People
from octavo.client.reviewing import Reviewing
from octavo.client.searching import Searching
from octavo.client.series import BookSeries, Languages
from octavo.client.tiers import Tiers
from octavo.errors import EditConflict, OctavoError, Problem, Rejected, Unreachable
from octavo_documents.model import MEDIA_TYPES
from octavo_documents.omissions import KINDS, Omission

__all__ = [
    "POLL_SECONDS", "Book", "Client", "EditConflict", "Event", "OctavoError", "Page", "PageText", "Problem",
    "Reading", "Rejected", "SignInAddress", "TopUp", "Unreachable", "Wallet"
]  # fmt: skip
log = logging.getLogger(__name__)


class Client(
    Editions, BookSeries, Languages, Chapters, Searching, Layouts, BookNotes, Tiers, Reviewing, People, Account
):
    """Books and the wallet, typed. `request` and `items` reach every other route."""

    def upload(
        self,
        file: str | Path,
        to: str,
        *,
        source: str | None = None,
        glossary: str | Path | None = None,
        previous_book_id: str | None = None,
        encoding: str | None = None,
        include: Sequence[str] = (),
        tier: str | None = None,
        series_id: str | None = None,
        holds_rights: bool = False,
    ) -> Book:
        """Returns the book once its `quote` is known. It is free, and the same upload gives the same book."""
        fields = {"target_language": to, "source_language": source, "previous_book_id": previous_book_id, "tier": tier}
        fields |= {"encoding": encoding, "include": ",".join(include), "series_id": series_id}
        fields |= {"holds_rights": "true"} if holds_rights else {}
        terms = {"glossary": (Path(glossary).name, Path(glossary).read_bytes())} if glossary else {}
        with Path(file).open("rb") as content:
            name = Path(file).name.encode(errors="replace").decode()
            data = {field: value for field, value in fields.items() if value}
            answer = self.request(
                "POST", "/v1/books", data=data, files={"file": (name, content)} | terms, repeatable=True
            )
        return self._imported(Book(**answer))

    def reading(self, book_id: str) -> Reading:
        """The first lines as they were read, and what will not be translated."""
        return Reading(**self.request("GET", f"{_book(book_id)}/reading"))

    def read_again(self, book_id: str, *, encoding: str | None = None, include: Sequence[str] | None = None) -> Book:
        """The same file as a revised edition, in which what is translated is free. Options not given stay as they were."""
        body = {"encoding": encoding, "include": None if include is None else list(include)}
        return self._imported(Book(**self.request("POST", f"{_book(book_id)}/reading", json=body, repeatable=True)))

    def _imported(self, book: Book) -> Book:
        while book.state == "importing":
            time.sleep(POLL_SECONDS)
            book = self.book(book.id)
        if book.state == "rejected":
            raise Rejected(book.error)
        return book

    def book(self, book_id: str, *, wait: bool = False) -> Book:
        """With `wait`, a book that is not `settled` is returned when it changes, or after a few seconds."""
        return Book(**self.request("GET", _book(book_id), headers={"Prefer": "wait=5"} if wait else None))

    def books(self) -> Iterator[Book]:
        return (Book(**item) for item in self.items("/v1/books"))

    def pages(self, book_id: str) -> Iterator[Page]:
        return (Page(**item) for item in self.items(f"{_book(book_id)}/pages"))

    def page(self, book_id: str, number: int) -> PageText:
        return PageText(**self.request("GET", f"{_book(book_id)}/pages/{number}"))

    def events(self, book_id: str) -> Iterator[Event]:
        return (Event(**item) for item in self.items(f"{_book(book_id)}/events"))

    def correct(self, book_id: str, number: int, translation: Sequence[str], *, version: str | None = None) -> PageText:
        """With the `version` of the page that you edited, changes made since are kept, or raise `EditConflict`."""
        path, body = f"{_book(book_id)}/pages/{number}", {"translation": list(translation)}
        return PageText(**self.until_done("PUT", path, json=body, headers=if_match(version)))

    def select(self, book_id: str, pages: Iterable[int]) -> Book:
        return Book(**self._command("PUT", f"{_book(book_id)}/selection", pages=sorted(set(pages))))

    def process(
        self,
        book_id: str,
        *,
        batch_size: int | None = None,
        auto_advance: bool | None = None,
        review_notes: bool = False,
    ) -> Book:
        """Starts translating, and so paying. With `review_notes` it stops after the reading, until `approve_notes`."""
        how = {"batch_size": batch_size, "auto_advance": auto_advance, "review_notes": review_notes or None}
        return Book(**self._command("POST", f"{_book(book_id)}/process", **how))

    def pause(self, book_id: str) -> Book:
        return Book(**self._command("POST", f"{_book(book_id)}/pause"))

    def cancel(self, book_id: str) -> Book:
        return Book(**self._command("POST", f"{_book(book_id)}/cancel"))

    def retry(self, book_id: str, *, reset_attempts: bool = False) -> Book:
        return Book(**self._command("POST", f"{_book(book_id)}/retry", reset_attempts=reset_attempts))

    def delete(self, book_id: str) -> None:
        self.request("DELETE", _book(book_id))

    def delete_rejected(self) -> int:
        """Removes every upload that could not be read, and says how many there were."""
        return int(self.request("DELETE", "/v1/rejected-books")["deleted"])

    def wait(self, book_id: str, on_progress: Callable[[Book], object] = lambda _: None) -> Book:
        """Returns the book once it has ended or needs the user: see its `state` and `next_action`."""
        book = self.book(book_id)
        while not book.settled:
            on_progress(book)
            time.sleep(POLL_SECONDS)
            book = self.book(book_id, wait=True)
        return book

    def download(
        self,
        book_id: str,
        to: str | Path,
        *,
        format: str | None = None,
        bilingual: bool = False,
        stem: str = "",
        layout: str | None = None,
        trim: str | None = None,
    ) -> Path:
        """Writes the whole file or nothing. In a folder it is named `stem`, or as the service suggests.

        What the format cannot carry is a warning in the log. With `layout="original"` a PDF keeps its own pages, and
        the pages whose text did not fit are a warning too. With a `trim`, such as "6x9", it is a PDF for print.
        """
        path, extension = Path(to), Path(to).suffix[1:].lower()
        if not format and not path.is_dir() and extension in MEDIA_TYPES:
            format = extension
        params = {"format": format, "bilingual": bilingual or None, "layout": layout, "trim": trim}
        with closing(self.send("GET", f"{_book(book_id)}/download", params=params, stream=True)) as response:
            for lost in response.headers.get_list("Octavo-Left-Out", split_commas=True):
                kind, _, count = lost.partition("=")
                log.warning("Not in this file: %s", Omission(kind, int(count)).sentence if kind in KINDS else lost)
            if continued := response.headers.get("Octavo-Continued-Pages"):
                log.warning(
                    "Text that did not fit is marked, and goes on at the end. It is from page(s) %s.", continued
                )
            return save(response, path, stem)

    def change_sign_in_address(self, email: str) -> SignInAddress:
        """It changes once each address in `waiting_for` has used the link that was mailed to it."""
        return SignInAddress(**self.request("PUT", "/v1/sign-in-address", json={"email": email}))

    def wallet(self) -> Wallet:
        return Wallet(**self.request("GET", "/v1/wallet"))

    def top_up(
        self,
        amount: Decimal | str,
        method: str = "stripe",
        *,
        save_card: bool = False,
        card_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> TopUp:
        """Pay at its `checkout_url`. Without a new `idempotency_key`, a repeat within a minute gives the first one."""
        body = {"amount": str(amount), "method": method, "save_card": save_card, "card_id": card_id}
        top_up = TopUp(**self.request("POST", "/v1/top-ups", json=body, idempotency_key=idempotency_key))
        deadline = time.monotonic() + self._patience_seconds
        while top_up.state == "pending" and not top_up.checkout_url and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            top_up = TopUp(**self.request("GET", f"/v1/top-ups/{top_up.id}"))
        return top_up

    def _command(self, method: str, path: str, **fields: object) -> dict[str, Any]:
        return self.until_done(method, path, json={name: value for name, value in fields.items() if value is not None})
