"""Glossaries, style and XLIFF. Pass back the `version` that you read, and no one else's change is overwritten."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import httpx

from octavo.client.models import Resource
from octavo.client.session import Session
from octavo.errors import Unreachable

POLL_SECONDS = 0.25
XLIFF = "application/xliff+xml"


class Glossary(Resource):
    terms: dict[str, str]
    version: str


class GlossaryPreview(Resource):
    count: int
    first_terms: dict[str, str]
    headings: list[str] | None
    skipped_rows: int
    warning: str | None


class Style(Resource):
    style: str | None
    formality: str | None
    version: str


class SkippedEdit(Resource):
    page: int
    segment: int
    yours: str
    theirs: str | None


class XliffReport(Resource):
    changed_pages: list[int]
    changed_segments: int
    unchanged_segments: int
    skipped_segments: int
    skipped: list[SkippedEdit]
    new_comments: int = 0
    skipped_comments: int = 0


def book_path(book_id: str) -> str:
    return f"/v1/books/{quote(book_id, safe='')}"


def if_match(version: str | None) -> dict[str, str]:
    return {} if version is None else {"If-Match": f'"{quote(version.strip(chr(34)))}"'}


def version_of(response: httpx.Response) -> str:
    return str(response.headers.get("ETag", "")).removeprefix("W/").strip('"')


class Editing(Session):
    def glossary(self, book_id: str) -> Glossary:
        return Glossary(**self._versioned("GET", f"{book_path(book_id)}/glossary"))

    def set_glossary(self, book_id: str, terms: Mapping[str, str], *, version: str | None = None) -> Glossary:
        """Raises `EditConflict` if somebody has changed one of the same terms since `version`."""
        return Glossary(**self._versioned("PUT", f"{book_path(book_id)}/glossary", version, {"terms": dict(terms)}))

    def preview_glossary(self, file: str | Path, to: str) -> GlossaryPreview:
        """How a CSV file would be read. Nothing is stored."""
        path, csv = f"/v1/glossaries/{quote(to, safe='')}/preview", {"Content-Type": "text/csv"}
        return GlossaryPreview(
            **self.request("POST", path, content=Path(file).read_bytes(), headers=csv, repeatable=True)
        )

    def style(self, book_id: str) -> Style:
        return Style(**self._versioned("GET", f"{book_path(book_id)}/style"))

    def set_style(
        self, book_id: str, style: str | None, formality: str | None = None, *, version: str | None = None
    ) -> Style:
        body = {"style": style, "formality": formality}
        return Style(**self._versioned("PUT", f"{book_path(book_id)}/style", version, body))

    def export_xliff(self, book_id: str) -> bytes:
        return self.send("GET", f"{book_path(book_id)}/xliff").content

    def import_xliff(self, book_id: str, file: str | Path, *, overwrite: bool = False) -> XliffReport:
        """Without `overwrite`, it skips an edit to a segment that has changed since the export, and reports it."""
        return XliffReport(**self.send_xliff(book_id, file, overwrite=overwrite)["xliff"])

    def send_xliff(self, book_id: str, file: str | Path, *, overwrite: bool) -> dict[str, Any]:
        """The whole answer: the book, with the report in `xliff`."""
        options = {"content": Path(file).read_bytes(), "headers": {"Content-Type": XLIFF}}
        return self.until_done("PUT", f"{book_path(book_id)}/xliff", params={"overwrite": overwrite or None}, **options)

    def until_done(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        """Asks under one key until the outcome is known, so that the answer shows the command's effect."""
        key, deadline = str(uuid4()), time.monotonic() + self._patience_seconds
        while (response := self.send(method, path, idempotency_key=key, **options)).status_code == httpx.codes.ACCEPTED:
            if time.monotonic() > deadline:
                raise Unreachable(
                    "The service has accepted this and will carry it out, but is delayed. Look again later."
                )
            time.sleep(POLL_SECONDS)
        return dict(response.json())

    def _versioned(self, method: str, path: str, version: str | None = None, body: object = None) -> dict[str, Any]:
        response = self.send(method, path, json=body, headers=if_match(version))
        return {**response.json(), "version": version_of(response)}
