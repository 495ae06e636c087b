"""A translation as an edition to sell."""

from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic_core import to_jsonable_python

from octavo.client.editing import Editing, book_path
from octavo.client.files import save
from octavo.client.models import Book, Resource


class MetadataDefaults(Resource):
    publisher: str | None
    translator: str | None
    rights: str | None
    version: str


class Metadata(MetadataDefaults):
    identifier: str
    title: str
    subtitle: str
    description: str
    subjects: list[str]
    author: str
    isbn: str
    print_isbn: str
    published: date
    contents_title: str
    plain_cover: bool
    title_page: bool
    imprint: bool
    vertical: bool
    right_hand_chapters: bool
    cover: str
    original: dict[str, Any]


class Finding(Resource):
    kind: str
    blocking: bool
    message: str


class Paperback(Resource):
    trim: str
    pages: int
    gutter_inches: float
    spine_inches: dict[str, float]


class Epubcheck(Resource):
    version: str
    errors: int
    warnings: int
    messages: list[str]


class Preflight(Resource):
    ready: bool
    findings: list[Finding]
    paperback: Paperback
    epubcheck: Epubcheck | None


def _defaults_path(series_id: str | None) -> str:
    return f"/v1/series/{quote(series_id, safe='')}/metadata-defaults" if series_id else "/v1/metadata-defaults"


class Editions(Editing):
    def metadata(self, book_id: str) -> Metadata:
        return Metadata(**self._versioned("GET", f"{book_path(book_id)}/metadata"))

    def set_metadata(self, book_id: str, *, version: str | None = None, **fields: object) -> Metadata:
        """Changes only these fields of `Metadata`. None takes one back to its default."""
        return Metadata(**self._versioned("PUT", f"{book_path(book_id)}/metadata", version, to_jsonable_python(fields)))

    def metadata_defaults(self, series_id: str | None = None) -> MetadataDefaults:
        """The workspace's, or a series'."""
        return MetadataDefaults(**self._versioned("GET", _defaults_path(series_id)))

    def set_metadata_defaults(
        self, series_id: str | None = None, *, version: str | None = None, **fields: str | None
    ) -> MetadataDefaults:
        return MetadataDefaults(**self._versioned("PUT", _defaults_path(series_id), version, fields))

    def set_cover(self, book_id: str, file: str | Path) -> Book:
        """A JPEG or PNG."""
        return Book(**self.request("PUT", f"{book_path(book_id)}/cover", content=Path(file).read_bytes()))

    def remove_cover(self, book_id: str) -> None:
        self.request("DELETE", f"{book_path(book_id)}/cover")

    def edition_cover(self, book_id: str) -> bytes:
        """At its full size: the uploaded one, the plain one or the source's."""
        return self.send("GET", f"{book_path(book_id)}/edition-cover").content

    def preflight(self, book_id: str, *, trim: str | None = None) -> Preflight:
        """What is left to do before publishing, and the paperback's measures."""
        return Preflight(**self.request("GET", f"{book_path(book_id)}/preflight", params={"trim": trim}))

    def print_page(self, book_id: str, number: int, *, trim: str | None = None) -> bytes:
        """A PNG of a page of the PDF for print."""
        return self.send("GET", f"{book_path(book_id)}/print-pages/{number}", params={"trim": trim}).content

    def download_package(self, book_id: str, to: str | Path, *, trim: str | None = None) -> Path:
        """A ZIP of the EPUB, the PDF for print, the cover and an ONIX record."""
        with closing(self.send("GET", f"{book_path(book_id)}/package", params={"trim": trim}, stream=True)) as response:
            return save(response, Path(to))
