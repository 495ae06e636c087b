"""What a book loses when it is set in another format."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from octavo_documents.book import Book
from octavo_documents.flow import Block, Span, every_block
from octavo_documents.inline import Segment, tidy
from octavo_documents.omissions import Finding
from octavo_documents.pages import repeated_labels
from octavo_segments import TAG, plain, unescape

if TYPE_CHECKING:
    from octavo_documents.editions.edition import Edition

_NOT_LETTERS = re.compile(r"[\W\d_]+")


def _spans(blocks: list[Block]) -> Iterator[Span]:
    for block in every_block(blocks):
        yield Span(block.marker)
        for span in block.spans:
            yield span
            yield from _spans(list(span.note))


def without_place(book: Book, blocks: list[Block]) -> Iterator[Segment]:
    """The charged segments whose words, as they now stand, are not in these blocks."""
    texts = (span.picture.description if span.picture else span.text for span in _spans(blocks))
    letters, cursor = _NOT_LETTERS.sub("", tidy("".join(texts) + (book.title or ""))), 0
    repeats = repeated_labels(book.passages)
    for segment in (segment for passage in book.passages for segment in passage.segments if segment not in repeats):
        longest = max(TAG.split(segment.translation or segment.source)[::4], key=len)
        wanted = _NOT_LETTERS.sub("", tidy(unescape(longest)))
        # Text mostly comes in order, which spares a search of the whole book.
        found = letters.find(wanted, cursor, cursor + 100_000)
        if (found := found if found >= 0 else letters.find(wanted)) < 0:
            yield segment
        elif len(wanted) > 20:
            cursor = found


def losses(book: Book, edition: "Edition", format: str) -> Iterator[Finding]:
    for segment in without_place(book, edition.blocks):
        yield Finding("own_format", "", plain(segment.translation or segment.source))
    for span in _spans(edition.blocks):
        if span.picture and (format == "txt" or not edition.picture(span.picture)):
            yield Finding("dropped_picture", "", span.picture.description)
        elif format == "txt" and span.link and not span.link.startswith("#") and span.link != span.text:
            yield Finding("dropped_link", "", span.text)
