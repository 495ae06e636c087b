"""Reading and writing, as done inside the child process."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import chain, product
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from octavo_documents.book import Book
from octavo_documents.inspection import inspect
from octavo_documents.languages import Languages, detect
from octavo_documents.limits import Limits
from octavo_documents.model import MEDIA_TYPES, Report, Unreadable, Written
from octavo_documents.omissions import count_words, first_lines, summarised
from octavo_documents.pages import paginate, sheets_of, short_title
from octavo_documents.placement import Placement, StoredPages, assign
from octavo_documents.publication import Details, Publication
from octavo_documents.publishing.front import Front
from octavo_documents.reading import NEWEST, OcrNeeded, Reading
from octavo_documents.sources.recognise import open_book
from octavo_documents.text_encoding import known_to_say
from octavo_documents.writing import Writing
from octavo_segments import plain

if TYPE_CHECKING:
    from octavo_documents.layout.parts import Parts
    from octavo_documents.pictures import Raster


def _title(stated: str | None, name: str) -> str:
    return short_title(stated or "") or short_title(PurePosixPath(name.replace("\\", "/")).stem) or "Untitled"


def read(
    limits: Limits,
    *,
    path: Path,
    name: str,
    language: str | None,
    notes: Path | None,
    encoding: str | None = None,
    include: Sequence[str] = (),
    most_new_scans: int | None = None,
) -> dict[str, Any]:
    reading = replace(
        Reading.load(notes), version=NEWEST, imported=False, survey={}, encoding=encoding, include=list(include)
    )
    reading.most_new_scans = most_new_scans
    try:
        book = open_book(path, limits, language, reading)
    except OcrNeeded as needed:
        return {"ocr_needed": needed.pages}
    title = book.title = _title(book.title, name)
    chapters, pages = paginate(book.passages, title)
    body = [plain(segment.source) for p in book.passages if p.drawn or not p.label for segment in p.segments]
    if not body:
        raise Unreadable(
            "no_text", "This file has no text to translate. If its pages are pictures, upload them as a PDF."
        )
    limits.check_pages(len(pages))
    reading.sheets = sheets_of(book.passages, [page.segments for page in pages]) if book.format == "pdf" else []
    language = language or detect(body, book.declared_language)
    cover = _thumbnail(book.cover(), limits)
    report = Report(
        reader=reading.version,
        words=sum(count_words(plain(segment)) for page in pages for segment in page.segments),
        first_lines=first_lines(body),
        encoding=book.encoding and book.encoding.name,
        encoding_named=bool(book.encoding and encoding),
        encoding_doubtful=bool(book.encoding and book.encoding.doubtful),
        include=reading.include,
        left_out=summarised(inspect(book, book.source or path, limits, language, chapters, pages)),
    )
    if notes:
        reading.save(notes)
    return {
        "format": book.format,
        "title": title,
        "language": language,
        "chapters": chapters,
        "pages": [(page.chapter, page.segments) for page in pages],
        "cover": cover and ("image/jpeg", base64.b64encode(cover).decode()),
        "report": asdict(report),
    }


def _thumbnail(cover: bytes | None, limits: Limits) -> bytes | None:
    if not cover:
        return None
    from octavo_documents.pictures import thumbnail

    return thumbnail(cover, limits)


def _translated(
    limits: Limits, path: Path, name: str, languages: Languages, pages: StoredPages, notes: Path | None, *, paired: bool
) -> tuple[Book, Details]:
    book, placement = _reopen(path, limits, languages.source, Reading.load(notes), pages)
    placement.require_whole()
    original = book.title = _title(book.title, name)
    book.set_languages(languages)
    for passage in book.passages:
        passage.write(bilingual=paired, noticed=placement.noticed)
    book.title = _translated_title(book)
    return book, replace(book.details(), title=book.title or "", original_title=original)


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
    layout: str | None = None,
    publication: dict[str, Any] | None = None,
    cover: Path | None = None,
    trim: str | None = None,
) -> dict[str, Any]:
    languages = _languages(source_language, target_language)
    own = Publication(**publication) if publication else None
    if layout == "original":
        with _parts(limits, path, languages, pages, notes, strict=True) as parts:
            return asdict(_in_own_pages(parts, name, own, out, format, bilingual))
    book, details = _translated(limits, path, name, languages, pages, notes, paired=bilingual)
    writing = Writing(book, limits, Front(own, own.over(details), languages) if own else None, cover)
    return asdict(writing.for_print(trim, out) if trim else writing.as_format(format, out))


@contextmanager
def _parts(
    limits: Limits, path: Path, languages: Languages, pages: StoredPages, notes: Path | None, *, strict: bool
) -> Iterator["Parts"]:
    from octavo_documents.layout.parts import Parts

    def whole() -> Book:
        book, placement = _reopen(path, limits, languages.source, Reading.load(notes), pages)
        if strict:
            placement.require_whole()
        return book

    with TemporaryDirectory() as scratch:
        yield Parts(path, limits, notes, pages, languages, Path(scratch), whole)


def _in_own_pages(
    parts: "Parts", name: str, own: Publication | None, out: Path, format: str | None, bilingual: bool
) -> Written:
    from octavo_documents.layout.parts import no_layout
    from octavo_documents.prefetch import prefetched

    if format not in (None, "pdf"):
        raise no_layout()
    with prefetched(parts) as read:
        # While the first part is read.
        from octavo_documents.editions import fonts
        from octavo_documents.layout import writer

        fonts.loaded()
        first = next(read)
        original = _title(first.title, name)
        details = Details(
            short_title(parts.translate(original) or original), author=first.author, original_title=original
        )
        front = Front(own, own.over(details), parts.languages) if own else None
        with out.open("wb") as file:
            fit = writer.write(parts, chain([first], read), details.title, front, file, bilingual=bilingual)
    return Written("pdf", MEDIA_TYPES["pdf"], fit=fit)


def describe(
    limits: Limits,
    *,
    path: Path,
    out: Path,
    name: str,
    source_language: str,
    target_language: str,
    pages: StoredPages,
    notes: Path | None,
) -> dict[str, Any]:
    """What the file says of itself. Its cover, if it has one that can be drawn, is written to `out`."""
    from octavo_documents.pictures import raster

    languages = _languages(source_language, target_language)
    book, details = _translated(limits, path, name, languages, pages, notes, paired=False)
    cover = raster(book.cover() or b"", limits) if details.has_cover else None
    return {"details": asdict(replace(details, has_cover=bool(cover))), "cover": cover and _saved(cover, out)}


def plain_cover(
    limits: Limits,
    *,
    out: Path,
    details: dict[str, Any],
    publication: dict[str, Any],
    source_language: str,
    target_language: str,
) -> dict[str, Any]:
    from octavo_documents.publishing import covers

    own, languages = Publication(**publication), _languages(source_language, target_language)
    return _saved(covers.plain(Front(own, own.over(Details(**details)), languages)), out)


def take_cover(limits: Limits, *, path: Path, out: Path, thumbnail: str) -> dict[str, Any]:
    from octavo_documents.publishing import covers

    cover = covers.checked(path.read_bytes())
    Path(thumbnail).write_bytes(_thumbnail(cover.content, limits) or b"")
    return _saved(cover, out)


def uploaded_cover(limits: Limits, *, out: Path, cover: Path) -> dict[str, Any]:
    from octavo_documents.publishing import covers

    return _saved(covers.checked(cover.read_bytes()), out)


def _saved(picture: "Raster", out: Path) -> dict[str, Any]:
    out.write_bytes(picture.content)
    return {"media_type": f"image/{picture.extension}", "width": picture.width, "height": picture.height}


def picture(
    limits: Limits,
    *,
    path: Path,
    out: Path,
    number: int,
    translated: bool,
    source_language: str,
    target_language: str,
    pages: StoredPages,
    notes: Path | None,
) -> dict[str, Any]:
    from octavo_documents.layout import pictures

    with _parts(limits, path, _languages(source_language, target_language), pages, notes, strict=False) as parts:
        return {"page": pictures.save(parts, out, number, translated=translated) + 1}


def _languages(source: str, target: str) -> Languages:
    return Languages(source.replace("_", "-"), target.replace("_", "-"))


def _reopen(path: Path, limits: Limits, language: str, stored: Reading, pages: StoredPages) -> tuple[Book, Placement]:
    """The book under the version that finds the stored segments and no others, or else comes nearest to that.

    A guessed encoding is not stored, and today's guess may differ. Then the stored text shows what it was.
    """
    tried: list[tuple[Book, Placement]] = []
    refusals: list[Unreadable] = []
    text = " ".join(plain(segment) for sources, _ in pages for segment in sources)
    for reading, known in product(stored.candidates(), ("", text)):
        try:
            with known_to_say(known):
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
