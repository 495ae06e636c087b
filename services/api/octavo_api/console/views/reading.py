"""What was read in a book's file, and the form that reads it again."""

from fastapi import APIRouter, Response

from octavo_api import readings
from octavo_api.console.views.books import OwnBook
from octavo_api.console.visits import Customer

router = APIRouter(prefix="/books/{book_id}/reading")
_ENCODINGS = {
    "utf-8": "Unicode",
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1257": "Baltic",
    "windows-1251": "Cyrillic",
    "koi8-r": "Cyrillic (Unix)",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1258": "Vietnamese",
    "cp874": "Thai",
    "cp850": "Western European (DOS)",
    "mac-roman": "Western European (old Mac)",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
}


@router.get("")
async def reading_page(visit: Customer, book: OwnBook) -> Response:
    return await visit.page("reading", book=book, reading=await readings.of(visit.api, book), encodings=_ENCODINGS)


@router.post("")
async def read_again(visit: Customer, book: OwnBook) -> Response:
    encoding, include = visit.field("encoding"), visit.fields("include")
    revised, _ = await readings.again(visit.api, visit.repeats, book, encoding, include)
    return visit.go(f"/books/{revised.id}", "This is the new reading. The earlier one is still among your books.")
