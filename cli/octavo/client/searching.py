"""Search, replace everywhere, and a page's history."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote

from octavo.client.editing import Editing, book_path, if_match
from octavo.client.models import PageText, Resource
from octavo.client.reviewing import Words


class Span(Resource):
    start: int
    end: int


class Match(Resource):
    page: int
    segment: int
    """The paragraph's index, from 0."""
    source: str
    translation: str | None
    in_source: list[Span]
    in_translation: list[Span]


class Hit(Resource):
    number: int
    book_id: str
    page: int
    segment: int
    left: str
    found: str
    replacement: str
    right: str
    state: str
    """`proposed`, `unticked`, `replaced`, `undone`, or `skipped` if somebody had changed its paragraph."""


class ReplacementSummary(Resource):
    id: str
    find: str
    replace: str
    in_series: bool
    state: str
    author: str
    created_at: datetime


class Replacement(ReplacementSummary):
    count: int
    skipped: int
    term: str | None
    in_glossary: bool
    items: list[Hit]


class NameChange(Resource):
    find: str
    replace: str
    count: int


class ParagraphChange(Resource):
    segment: int
    difference: list[Words]


class PageVersion(Resource):
    version: str
    time: datetime
    author: str
    cause: str
    translation: list[str]
    changes: list[ParagraphChange]


def _path(book_id: str, replacement_id: str) -> str:
    return f"{book_path(book_id)}/replacements/{quote(replacement_id, safe='')}"


class Searching(Editing):
    def search(
        self, book_id: str, text: str, *, side: str = "both", whole_word: bool = False, match_case: bool = False
    ) -> Iterator[Match]:
        """The paragraphs that have the text. `side` may be `source` or `translation`."""
        query = {"q": text, "side": side, "whole_word": whole_word, "match_case": match_case}
        return (Match(**it) for it in self.items(f"{book_path(book_id)}/search", query))

    def replace(
        self,
        book_id: str,
        find: str,
        replace: str,
        *,
        whole_word: bool = False,
        match_case: bool = True,
        in_series: bool = False,
        preview: bool = False,
    ) -> Replacement:
        """Everywhere in the translation, for free. A `preview` changes nothing until `apply_replacement`."""
        options = {"whole_word": whole_word, "match_case": match_case, "in_series": in_series, "preview": preview}
        body = {"find": find, "replace": replace, **options}
        return self._with_all_hits(book_id, self.until_done("POST", f"{book_path(book_id)}/replacements", json=body))

    def apply_replacement(self, book_id: str, replacement_id: str, *, untick: Iterable[int] = ()) -> Replacement:
        """Carries out a preview, but for the hits with these numbers, and the paragraphs that have changed since."""
        answer = self.until_done("POST", f"{_path(book_id, replacement_id)}/apply", json={"untick": list(untick)})
        return self._with_all_hits(book_id, answer)

    def undo_replacement(self, book_id: str, replacement_id: str) -> Replacement:
        """It skips the paragraphs that have changed since."""
        return self._with_all_hits(book_id, self.until_done("DELETE", _path(book_id, replacement_id)))

    def add_replacement_to_glossary(self, book_id: str, replacement_id: str, term: str | None = None) -> Replacement:
        """`term` is the source's word. By default it is the replacement's own `term`."""
        path = f"{_path(book_id, replacement_id)}/glossary"
        return self._with_all_hits(book_id, self.request("POST", path, json={"term": term}, repeatable=True))

    def replacement(self, book_id: str, replacement_id: str) -> Replacement:
        return self._with_all_hits(book_id, self.request("GET", _path(book_id, replacement_id)))

    def replacements(self, book_id: str) -> list[ReplacementSummary]:
        """Those that were carried out, newest first."""
        return [ReplacementSummary(**it) for it in self.items(f"{book_path(book_id)}/replacements")]

    def name_changes(self, book_id: str, number: int) -> list[NameChange]:
        """The names that the page's last correction changed, and that the book still has in their old spelling."""
        return [NameChange(**it) for it in self.items(f"{book_path(book_id)}/pages/{number}/name-changes")]

    def history(self, book_id: str, number: int) -> list[PageVersion]:
        """Newest first."""
        return [PageVersion(**it) for it in self.items(f"{book_path(book_id)}/pages/{number}/history")]

    def restore(self, book_id: str, number: int, earlier: str, *, version: str | None = None) -> PageText:
        """`earlier` is a version from the history. With the `version` that you last saw, later changes are kept."""
        path = f"{book_path(book_id)}/pages/{number}/restore"
        return PageText(**self.until_done("POST", path, json={"version": earlier}, headers=if_match(version)))

    def _with_all_hits(self, book_id: str, answer: dict[str, Any]) -> Replacement:
        if cursor := answer.pop("next_cursor"):
            answer["items"] += self.items(_path(book_id, answer["id"]), {"limit": 1000}, cursor)
        return Replacement(**answer)
