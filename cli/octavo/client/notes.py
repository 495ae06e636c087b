"""A book's notes: its people, its terms and who is formal with whom."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from octavo.client.editing import Editing, book_path
from octavo.client.models import Book, Resource

Entry = dict[str, Any]


class Notes(Resource):
    """The entries are as in the API. Edit them in place, and pass the lists to `set_notes`."""

    people: list[Entry]
    terms: list[Entry]
    address: list[Entry]
    in_use: bool
    """False while the book's tier does not read."""
    outranked: dict[str, str]
    """The names and terms that a glossary decides, with its translations."""
    version: str


class OutdatedPage(Resource):
    number: int
    notes: list[str]
    by_hand: bool
    price: Decimal


class OutdatedPages(Resource):
    items: list[OutdatedPage]
    price: Decimal
    corrected_left_out: int


class BookNotes(Editing):
    def notes(self, book_id: str) -> Notes:
        return Notes(**self._versioned("GET", f"{book_path(book_id)}/notes"))

    def set_notes(
        self,
        book_id: str,
        *,
        people: Iterable[Mapping[str, Any]] | None = None,
        terms: Iterable[Mapping[str, Any]] | None = None,
        address: Iterable[Mapping[str, Any]] | None = None,
        version: str | None = None,
    ) -> Notes:
        """Replaces the lists that are given. With a `version`, what was saved or read since is kept."""
        given = {"people": people, "terms": terms, "address": address}
        body = {kind: list(map(dict, entries)) for kind, entries in given.items() if entries is not None}
        return Notes(**self._versioned("PUT", f"{book_path(book_id)}/notes", version, body))

    def approve_notes(self, book_id: str) -> Book:
        """Lets a book that was started with `review_notes` go on."""
        return Book(**self.request("POST", f"{book_path(book_id)}/notes/approve", repeatable=True))

    def outdated_pages(self, book_id: str, *, include_corrected: bool = False) -> OutdatedPages:
        """Those that were translated before a note that they name was changed."""
        params = {"include_corrected": include_corrected or None}
        return OutdatedPages(**self.request("GET", f"{book_path(book_id)}/notes/outdated", params=params))

    def redo_pages(self, book_id: str, pages: Iterable[int], *, discard_corrections: bool = False) -> Book:
        """Translates them again in one job, at their price."""
        body = {"pages": list(pages), "discard_corrections": discard_corrections}
        return Book(**self.until_done("POST", f"{book_path(book_id)}/redo", json=body))
