"""Reading and writing, as done inside the child process."""

import base64
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from octavo_documents.book import Book
from octavo_documents.languages import Languages, detect
from octavo_documents.limits import Limits
from octavo_documents.model import MEDIA_TYPES, NO_FONT, Unreadable
from octavo_documents.pages import paginate, short_title
from octavo_documents.placement import Placement, StoredPages, assign
from octavo_documents.reading import NEWEST, Reading
from octavo_documents.sources.recognise import open_book
from octavo_segments import plain


def _title(book: Book, name: str) -> str:
    return short_title(book.title or "") or short_title(PurePosixPath(name.replace("\\", "/")).stem) or "Untitled"


def read(limits: Limits, *, path: Path, name: str, language: str | None, notes: Path | None) -> dict[str, Any]:
    reading = replace(Reading.load(notes), version=NEWEST)
    book = open_book(path, limits, language, reading)
    title = book.title = _title(book, name)
    chapters, pages = paginate(book.passages, title)
    body = [plain(segment.source) for passage in book.passages if not passage.label for segment in passage.segments]
    if not body:
        raise Unreadable(
            "no_text", "This file has no text to translate. If its pages are pictures, upload them as a PDF."
        )
    limits.check_pages(len(pages))
    language = language or detect(body, book.declared_language)
    cover = _thumbnail(book.cover(), limits)
    _prove_writable(book, language)
    if notes:
        reading.save(notes)
    return {
        "format": book.format,
        "title": title,
        "language": language,
        "chapters": chapters,
        "pages": [(page.chapter, page.segments) for page in pages],
        "cover": cover and ("image/jpeg", base64.b64encode(cover).decode()),
    }


def _thumbnail(cover: bytes | None, limits: Limits) -> bytes | None:
    if not cover:
        return None
    from octavo_documents.pictures import thumbnail

    return thumbnail(cover, limits)


def _prove_writable(book: Book, language: str) -> None:
    """Writes the whole book with every segment changed, so that nobody pays for a file that cannot be delivered."""
    book.languages = Languages(language, language)
    for passage in book.passages:
        for segment in passage.segments:
            segment.translation = segment.source + "."
        passage.write(bilingual=False, noticed=set())
    book.rehearse()


def write(
    limits: Limits,
    *,
    path: Path,
    out: Path,
    name: str,
    source_language: str,
    target_language: str,
    pages: StoredPages,
    format: str | None,
    bilingual: bool,
    notes: Path | None,
) -> dict[str, Any]:
    book, placement = _reopen(path, limits, source_language, Reading.load(notes), pages)
    placement.require_whole()
    book.title = _title(book, name)
    book.languages = Languages(source_language.replace("_", "-"), target_language.replace("_", "-"))
    for passage in book.passages:
        passage.write(bilingual=bilingual, noticed=placement.noticed)
    book.title = _translated_title(book)
    with out.open("wb") as file:
        try:
            written = _save(book, format or book.format, file, limits)
        except Unreadable as error:
            if format or error.code != NO_FONT:
                raise
            written = _save(book, "epub", file, limits)  # what was paid for must be delivered somehow
    return {"extension": written, "media_type": MEDIA_TYPES[written]}


def _reopen(path: Path, limits: Limits, language: str, stored: Reading, pages: StoredPages) -> tuple[Book, Placement]:
    """The book under the version that finds the stored segments and no others, or else comes nearest to that."""
    tried: list[tuple[Book, Placement]] = []
    refusals: list[Unreadable] = []
    for reading in stored.candidates():
        try:
            book = open_book(path, replace(limits), language, reading)  # each reading has the limits to itself
        except Unreadable as refusal:
            refusals.append(refusal)
            continue
        tried.append((book, placement := assign(book.passages, pages)))
        if not placement.unplaced and not placement.unknown:
            break
    if not tried:
        raise refusals[0]
    return min(tried, key=lambda pair: (len(pair[1].unplaced), pair[1].unknown))


def _translated_title(book: Book) -> str | None:
    for passage in book.passages:
        for segment in passage.segments:
            if segment.translation and plain(segment.source) == book.title:
                return short_title(plain(segment.translation)) or book.title
    return book.title


def _save(book: Book, format: str, out: BinaryIO, limits: Limits) -> str:
    if format == book.format:
        book.save(out)
    else:
        from octavo_documents.editions.edition import Edition

        Edition(book, limits).write(format, out)
    return format
