"""Reading chapters, approving pages, and redoing one paragraph."""

from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from octavo.client.comments import Comment, Comments
from octavo.client.editing import book_path, if_match
from octavo.client.models import Book, Resource


class Alternative(Resource):
    id: str
    page: int
    segment: int
    state: str
    note: str | None
    old: str
    new: str | None
    choice: str | None


class Approval(Resource):
    page: int
    approved_by: str
    approved_at: datetime


class Paragraph(Resource):
    segment: int
    source: str
    translation: str | None
    redo_price: Decimal | None
    doubts: list[dict[str, Any]]
    comments: list[Comment]
    alternatives: list[Alternative]


class ChapterPage(Resource):
    number: int
    state: str
    version: str
    approval: Approval | None
    paragraphs: list[Paragraph]


class ChapterProgress(Resource):
    number: int
    title: str
    pages: int
    approved: int


class OpenItem(Resource):
    page: int
    segment: int
    kind: str


class ReviewProgress(Resource):
    pages: int
    approved: int
    next_page: int | None
    chapters: list[ChapterProgress]
    open: list[OpenItem]


class Chapters(Comments):
    def review_progress(self, book_id: str) -> ReviewProgress:
        return ReviewProgress(**self.request("GET", f"{book_path(book_id)}/review"))

    def chapter(self, book_id: str, number: int) -> list[ChapterPage]:
        return [ChapterPage(**it) for it in self.items(f"{book_path(book_id)}/chapters/{number}")]

    def paragraphs(self, book_id: str, page: int) -> list[Paragraph]:
        return [Paragraph(**it) for it in self.items(f"{book_path(book_id)}/pages/{page}/paragraphs")]

    def approve(self, book_id: str, page: int, *, version: str | None = None) -> Approval:
        """Raises `EditConflict` if the page is no longer at `version`."""
        return Approval(**self.request("PUT", f"{book_path(book_id)}/pages/{page}/approval", headers=if_match(version)))

    def unapprove(self, book_id: str, page: int) -> None:
        self.request("DELETE", f"{book_path(book_id)}/pages/{page}/approval")

    def redo_paragraph(self, book_id: str, page: int, segment: int, note: str | None = None) -> Book:
        """At the paragraph's `redo_price`. The result comes to `alternatives`, and the page keeps its text."""
        path = f"{book_path(book_id)}/pages/{page}/paragraphs/{segment}/redo"
        return Book(**self.until_done("POST", path, json={"note": note}))

    def alternatives(self, book_id: str, *, page: int | None = None) -> list[Alternative]:
        """Newest first."""
        return [Alternative(**it) for it in self.items(f"{book_path(book_id)}/alternatives", {"page": page})]

    def choose(self, book_id: str, alternative_id: str, use: str, *, version: str | None = None) -> Alternative:
        """`use` is `old` or `new`, and `version` that of the page."""
        path = f"{book_path(book_id)}/alternatives/{quote(alternative_id, safe='')}/choice"
        return Alternative(**self.request("PUT", path, json={"use": use}, headers=if_match(version)))
