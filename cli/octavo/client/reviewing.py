"""What a proofreader needs: a page's doubts and edits, a book's report, and its style of punctuation."""

import time
from pathlib import Path

from octavo.client.editing import POLL_SECONDS, Editing, book_path, if_match
from octavo.client.models import Resource


class Doubt(Resource):
    segment: int
    """The paragraph's index, from 0."""
    kind: str
    note: str
    state: str
    """`open`, `corrected` or `dismissed`."""


class Words(Resource):
    change: str
    """`kept`, `removed` or `added`."""
    text: str


class Edit(Resource):
    segment: int
    before: str
    after: str
    difference: list[Words]


class PageReview(Resource):
    doubts: list[Doubt]
    edits: list[Edit]


class ReportTerm(Resource):
    term: str
    spelling: str
    settled_by: str
    paragraphs: int
    kept: int
    differing_pages: list[int]


class ReportTerms(Resource):
    steadiness: float | None
    items: list[ReportTerm]


class ReportDoubt(Doubt):
    page: int
    source: str
    translation: str


class ReportFlag(Resource):
    flag: str
    meaning: str
    pages: list[int]


class ReportExtent(Resource):
    pages: list[int]
    paragraphs: int


class Report(Resource):
    title: str
    steps: list[str]
    total_pages: int
    translated_pages: int
    translated_paragraphs: int
    names: ReportTerms
    glossary: ReportTerms
    doubts: list[ReportDoubt]
    flags: list[ReportFlag]
    edited: ReportExtent
    reviewed: ReportExtent


class TypographyStyle(Resource):
    name: str
    description: str
    example: str
    in_force: bool
    default: bool


class Typography(Resource):
    items: list[TypographyStyle]
    applying: bool


class Reviewing(Editing):
    def review(self, book_id: str, number: int) -> PageReview:
        """The check's doubts about a page, and what the edit step changed."""
        return PageReview(**self.request("GET", f"{book_path(book_id)}/pages/{number}/review"))

    def dismiss_doubts(self, book_id: str, number: int, *segments: int) -> PageReview:
        """Says that these paragraphs, counted from 0, are right as they stand. The page then counts as reviewed."""
        path = f"{book_path(book_id)}/pages/{number}"
        page = self.request("GET", path)
        body = {"translation": page["translation"] or [], "dismiss_doubts": segments}
        self.until_done("PUT", path, json=body, headers=if_match(page["version"]))
        return self.review(book_id, number)

    def report(self, book_id: str) -> Report:
        return Report(**self.request("GET", f"{book_path(book_id)}/report"))

    def save_report(self, book_id: str, to: str | Path) -> Path:
        """As one HTML file, to hand to an editor."""
        Path(to).write_bytes(self.send("GET", f"{book_path(book_id)}/report", params={"format": "html"}).content)
        return Path(to)

    def typography(self, book_id: str) -> Typography:
        return Typography(**self.request("GET", f"{book_path(book_id)}/typography"))

    def set_typography(self, book_id: str, name: str | None) -> Typography:
        """None is the default style. It waits a while for the translated pages: see `applying` in the answer."""
        self.request("PUT", f"{book_path(book_id)}/typography", json={"name": name})
        deadline = time.monotonic() + self._patience_seconds
        while (now := self.typography(book_id)).applying and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        return now
