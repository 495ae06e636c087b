"""Series, and one upload in several languages."""

import time
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from octavo.client.editing import POLL_SECONDS, Editing, Glossary, Style, book_path
from octavo.client.models import Book, Resource
from octavo.client.notes import Notes


class Series(Resource):
    id: str
    name: str
    books: int
    languages: list[str]


class Offer(Resource):
    id: str
    kind: str
    name: str
    offered: str
    present: str | None
    by_hand: bool
    book_id: str


class Answered(Resource):
    accepted: int
    declined: int


class Translations(Resource):
    items: list[Book]
    quote: Decimal | None
    charged: Decimal | None


def series_path(series_id: str, *parts: str) -> str:
    return "/v1/series/" + "/".join(quote(part, safe="") for part in (series_id, *parts))


class Languages(Editing):
    def translations(self, book_id: str) -> Translations:
        """The book and the others that were made from the same upload, with their total price."""
        return Translations(**self.request("GET", f"{book_path(book_id)}/languages"))

    def add_languages(self, book_id: str, languages: Iterable[str]) -> list[Book]:
        """A book for each, once it is priced or `rejected`. It is free, and the same language gives the same book."""
        body = {"target_languages": list(languages)}
        items = self.request("POST", f"{book_path(book_id)}/languages", json=body, repeatable=True)["items"]
        books = [Book(**item) for item in items]
        for index, book in enumerate(books):
            while books[index].state == "importing":
                time.sleep(POLL_SECONDS)
                books[index] = Book(**self.request("GET", book_path(book.id)))
        return books

    def process_languages(self, book_id: str, *, review_notes: bool = False) -> Translations:
        """Starts every language that is ready, and so paying."""
        path = f"{book_path(book_id)}/languages/process"
        return Translations(**self.until_done("POST", path, json={"review_notes": review_notes}))


class BookSeries(Editing):
    def create_series(self, name: str) -> Series:
        return Series(**self.request("POST", "/v1/series", json={"name": name}, idempotency_key=str(uuid4())))

    def all_series(self) -> Iterator[Series]:
        return (Series(**item) for item in self.items("/v1/series"))

    def series(self, series_id: str) -> Series:
        return Series(**self.request("GET", series_path(series_id)))

    def rename_series(self, series_id: str, name: str) -> Series:
        return Series(**self.request("PUT", series_path(series_id), json={"name": name}))

    def delete_series(self, series_id: str) -> None:
        """Its books stay."""
        self.request("DELETE", series_path(series_id))

    def series_books(self, series_id: str) -> Iterator[Book]:
        return (Book(**item) for item in self.items(series_path(series_id, "books")))

    def set_series(self, book_id: str, series_id: str | None) -> Book:
        """For the book in all its languages. None takes it out of its series."""
        return Book(**self.request("PUT", f"{book_path(book_id)}/series", json={"series_id": series_id}))

    def series_glossary(self, series_id: str, language: str) -> Glossary:
        return Glossary(**self._versioned("GET", series_path(series_id, "glossaries", language)))

    def set_series_glossary(
        self, series_id: str, language: str, terms: Mapping[str, str], *, version: str | None = None
    ) -> Glossary:
        path = series_path(series_id, "glossaries", language)
        return Glossary(**self._versioned("PUT", path, version, {"terms": dict(terms)}))

    def series_style(self, series_id: str, language: str) -> Style:
        return Style(**self._versioned("GET", series_path(series_id, "styles", language)))

    def set_series_style(
        self,
        series_id: str,
        language: str,
        style: str | None,
        formality: str | None = None,
        *,
        version: str | None = None,
    ) -> Style:
        body = {"style": style, "formality": formality}
        return Style(**self._versioned("PUT", series_path(series_id, "styles", language), version, body))

    def series_notes(self, series_id: str, language: str) -> Notes:
        return Notes(**self._versioned("GET", series_path(series_id, "notes", language)))

    def set_series_notes(
        self, series_id: str, language: str, *, version: str | None = None, **lists: Iterable[Mapping[str, Any]]
    ) -> Notes:
        """Replaces the lists that are given, of `people`, `terms` and `address`."""
        body = {kind: list(map(dict, entries)) for kind, entries in lists.items()}
        return Notes(**self._versioned("PUT", series_path(series_id, "notes", language), version, body))

    def offers(self, series_id: str, language: str) -> list[Offer]:
        """The names that its books have settled, and that the series lacks or has otherwise."""
        return [Offer(**item) for item in self.items(series_path(series_id, "offers", language))]

    def answer_offers(
        self,
        series_id: str,
        language: str,
        *,
        accept: Iterable[str] = (),
        decline: Iterable[str] = (),
        accept_rest: bool = False,
    ) -> Answered:
        body = {"accept": list(accept), "decline": list(decline), "accept_rest": accept_rest}
        return Answered(**self.request("POST", series_path(series_id, "offers", language), json=body, repeatable=True))
