"""The last step of an import: proves that the book can be written back, and finds what will not be translated."""

import html
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from octavo_documents import audit
from octavo_documents.book import Book
from octavo_documents.inline import Segment
from octavo_documents.languages import Languages
from octavo_documents.limits import Limits
from octavo_documents.model import Page
from octavo_documents.omissions import Finding
from octavo_documents.pages import repeated_labels
from octavo_segments import plain

_SLACK_LETTERS, _SLACK_SHARE = 40, 0.002  # list labels, note signs, and the readings beside Japanese words
_PDF_SLACK_SHARE = 0.01


def inspect(
    book: Book, source: Path | bytes, limits: Limits, language: str, chapters: list[str], pages: list[Page]
) -> list[Finding]:
    """Leaves the book unusable, since every segment in it is changed."""
    repeats = repeated_labels(book.passages)
    segments = [segment for passage in book.passages for segment in passage.segments]
    numbers = (number for number, page in enumerate(pages, 1) for _ in page.segments)
    page_of = dict(zip((segment for segment in segments if segment not in repeats), numbers, strict=True))
    names = [f"Page {number}, in “{chapters[page.chapter - 1][:60]}”" for number, page in enumerate(pages, 1)]
    findings = list(book.left_out)
    if book.has_side_text:
        from octavo_documents.editions.losses import without_place

        findings += [
            Finding("own_format", names[page_of[s] - 1], plain(s.source)) for s in without_place(book, book.blocks())
        ]
    read = audit.count_letters("".join(plain(segment.source) for segment in segments))
    if book.letters is not None:
        _write_back(book, language, {segment: f"{segment.source}." for segment in segments})
        return findings + _shortfall(book.letters, read, _PDF_SLACK_SHARE)
    shown = sum(audit.letters_in(markup) for _, markup in _parts(book, source, limits, original=True) if markup)
    kinds = book.kept_texts()
    written = _write_back(book, language, {s: audit.masked(s.source, page_of.get(s)) for s in segments})
    for name, markup in _parts(book, written, limits, original=False):
        findings += [Finding("embedded", name)] if markup is None else audit.remaining(name, markup, names, kinds)
        read += audit.letters_in(markup or "")
    return findings + _shortfall(shown, read, _SLACK_SHARE)


def _write_back(book: Book, language: str, translations: dict[Segment, str]) -> bytes:
    book.set_languages(Languages(language, language))
    for passage in book.passages:
        for segment in passage.segments:
            segment.translation = translations[segment]
        passage.write(bilingual=False, noticed=set())
    return book.rehearse()


def _parts(book: Book, file: Path | bytes, limits: Limits, *, original: bool) -> Iterator[tuple[str, str | None]]:
    if (rendered := book.rendered()) is not None:
        yield "", etree.tostring(rendered, encoding="unicode")
    elif book.encoding is None:
        yield from audit.parts(file, limits)
    else:
        data = file if isinstance(file, bytes) else file.read_bytes()
        text = data.decode(book.encoding.name if original else "utf-8", "replace")
        yield "", f"<p>{html.escape(text, quote=False)}" if book.format == "txt" else text


def _shortfall(shown: int, accounted_for: int, share: float) -> list[Finding]:
    missing = shown - accounted_for
    return [Finding("unread", f"About {missing:,} letters, in no known place")] * (
        missing > _SLACK_LETTERS + share * shown
    )
