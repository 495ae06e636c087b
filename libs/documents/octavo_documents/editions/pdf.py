"""A PDF to read on a screen, typeset as a book by Typst from `book.typ`."""

from collections.abc import Iterator
from typing import BinaryIO

import pypdfium2

from octavo_documents.editions.binding import Bookmark, Place, bind
from octavo_documents.editions.edition import Edition, anchor_of, title_of
from octavo_documents.editions.typesetting import parts, typesetting
from octavo_documents.flow import INWARDS

_ROOM_POINTS = 317, 500
_SHORTEST_CHAPTER = 5000


def _contents(edition: Edition, places: dict[str, Place]) -> Iterator[dict[str, object]]:
    for heading in edition.contents if len(edition.contents) > 1 else ():
        yield {
            "title": title_of(heading),
            "link": INWARDS + anchor_of(heading),
            "page": str(places[anchor_of(heading)].page),
            "depth": max(0, heading.level - edition.chapter_level),
        }


def write(edition: Edition, out: BinaryIO, *, fetch_fonts: bool = True) -> None:
    front = edition.front
    title_page = front.title_page() if front else {"title": edition.title, "author": edition.author}
    imprint = front.imprint(front.own.isbn) if front and front.own.imprint else []
    chapters = sum(map(edition.opens_chapter, edition.headings))
    new_pages = sum(len(block.text) for block in edition.blocks) > _SHORTEST_CHAPTER * chapters
    files: list[bytes] = []
    places: dict[str, Place] = {}
    pages = 0
    with typesetting(edition, "book.typ", "".join([*title_page.values(), *imprint]), fetch_fonts=fetch_fonts) as setter:
        setter.room = _ROOM_POINTS
        for part in parts(edition.blocks, edition.opens_chapter):
            blocks = [setter.block(it, opens=new_pages and edition.opens_chapter(it)) for it in part]
            pdf, anchors = setter.typeset({"first_page": pages + 1, "blocks": blocks})
            files.append(pdf)
            places |= {anchor: Place(pages + page, points_down) for anchor, page, points_down in anchors}
            pages += len(pypdfium2.PdfDocument(pdf))
        contents = list(_contents(edition, places))
        first, _ = setter.typeset({"title_page": title_page, "imprint": imprint, "contents": contents})
    bookmarks = (Bookmark(heading.level, title_of(heading), anchor_of(heading)) for heading in edition.headings)
    bind(first, files, places, bookmarks, out)
