"""What was read in a book's file, and the form that reads it again."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books import readings
from octavo_api.console.books import ShownBook
from octavo_api.console.browser import Customer

router = APIRouter()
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


@router.get("/books/{book_id}/reading")
@requires(Permission.READ)
async def reading_page(visit: Customer, book: ShownBook) -> Response:
    return await visit.page(
        "books/reading", book=book, reading=await readings.of(visit.api, book), encodings=_ENCODINGS
    )


@router.post("/books/{book_id}/reading")
@requires(Permission.ADD_BOOKS)
async def read_again(visit: Customer, book: ShownBook) -> Response:
    encoding, include = visit.field("encoding"), visit.fields("include")
    revised, _ = await readings.again(visit.api, visit.actor, visit.repeats, book, encoding, include)
    return visit.go(f"/books/{revised.id}", "This is the new reading. The earlier one is still among your books.")
