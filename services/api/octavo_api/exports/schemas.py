"""What the routes of downloads, XLIFF and reports take and give."""

from datetime import datetime

from pydantic import Field

from octavo_api.books.schemas import Book
from octavo_api.exports.domain import report
from octavo_api.web.shapes import Resource


class SkippedEdit(Resource):
    page: int
    segment: int
    """Its index, from 0."""
    yours: str
    """The file's text."""
    theirs: str | None
    """What is stored, and stays."""


class XliffReport(Resource):
    changed_pages: list[int] = Field(default_factory=list)
    changed_segments: int = 0
    unchanged_segments: int = 0
    """Edits that the book had already."""
    skipped_segments: int = 0
    """Edits to segments that have been changed since the file was exported."""
    skipped: list[SkippedEdit] = Field(default_factory=list)
    """The first 200 of those."""
    new_comments: int = 0
    """The file's notes that became comments."""
    skipped_comments: int = 0
    """Those past the limit of their page or of the book."""


class ImportedBook(Book):
    xliff: XliffReport


class Report(report.Findings):
    book_id: str
    title: str
    source_language: str | None
    target_language: str
    tier: str = Field(examples=["publish"])
    steps: list[str] = Field(examples=[["read", "translate", "edit", "check"]])
    """Those of its present tier."""
    total_pages: int
    created_at: datetime


class Fit(Resource):
    pages: int = Field(examples=[212])
    """Of the PDF."""
    added_pages: int = Field(examples=[1])
    """After the last, for the text that did not fit."""
    continued_pages: list[int] = Field(examples=[[14, 87]])
    """The PDF's pages, from 1, whose text goes on there."""
    smallest_scale: float = Field(examples=[0.7])
    """Of any text, as a share of its source's size."""
    full_size_share: float = Field(examples=[0.98])
    """Of the body text: how much is at 85% of its size or more."""
