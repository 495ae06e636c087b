"""An edition's details and cover, their defaults, and the screen before publishing."""

import json
from typing import Any

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books.schemas import Book
from octavo_api.console import drafts
from octavo_api.console.books import ShownBook
from octavo_api.console.browser import Customer, Visit, chunks
from octavo_api.editions import covers, metadata, publishing
from octavo_api.editions.schemas import MetadataChange, MetadataDefaults, Trim
from octavo_api.series.service import get_series
from octavo_api.web.problems import Problem
from octavo_api.web.versions import EditConflict
from octavo_documents.languages import Languages
from octavo_documents.publication import DEFAULT_TRIM, TRIMS

router = APIRouter()
_SWITCHES = ("plain_cover", "title_page", "imprint", "vertical", "right_hand_chapters")


def _typed(visit: Visit) -> dict[str, Any]:
    """Only the fields that differ from what the form showed."""
    typed: dict[str, Any] = {}
    for name, shown in json.loads(visit.field("shown") or "{}").items():
        text = visit.field(name)
        if name == "subjects":
            typed[name] = [line.strip() for line in text.splitlines() if line.strip()]
        else:
            typed[name] = bool(text) if name in _SWITCHES else drafts.as_shown(text, shown) if text or shown else shown
        if typed[name] == shown:
            del typed[name]
    return typed | ({"published": None} if typed.get("published") == "" else {})


def _form(
    stored: dict[str, Any], tagged: Response, typed: dict[str, Any], conflict: EditConflict | None
) -> dict[str, Any]:
    conflicts = {it.key for it in conflict.conflicts} if conflict else set()
    return {
        "shown": stored,
        "draft": stored | typed,
        "version": tagged.headers["ETag"].strip('"'),
        "conflicts": conflicts,
    }


async def _edition_page(visit: Visit, book: Book, conflict: EditConflict | None = None) -> Response:
    found = await metadata.get_metadata(visit.api, visit.actor, book, tagged := Response())
    stored = found.model_dump(mode="json", include=set(MetadataChange.model_fields))
    form = _form(stored, tagged, _typed(visit), conflict)
    may_be_vertical = Languages("", book.target_language).may_be_vertical
    return await visit.page("editions/edition", book=book, metadata=found, may_be_vertical=may_be_vertical, **form)


@router.get("/books/{book_id}/edition")
@requires(Permission.READ)
async def edition_page(visit: Customer, book: ShownBook) -> Response:
    return await _edition_page(visit, book)


@router.post("/books/{book_id}/edition")
@requires(Permission.SPEND)
async def save_edition(visit: Customer, book: ShownBook) -> Response:
    change = MetadataChange.model_validate(_typed(visit))
    try:
        await metadata.set_metadata(visit.api, visit.actor, book, change, Response(), visit.field("version") or None)
    except EditConflict as conflict:
        return drafts.show_again(visit, await _edition_page(visit, book, conflict), 412)
    return visit.go(f"/books/{book.id}/edition", "The edition is saved. Every download has it from now on.")


@router.get("/books/{book_id}/cover")
@requires(Permission.READ)
async def thumbnail(visit: Customer, book: ShownBook) -> Response:
    return await covers.get_thumbnail(visit.api, visit.actor, book)


@router.get("/books/{book_id}/edition-cover")
@requires(Permission.READ)
async def edition_cover(visit: Customer, book: ShownBook) -> Response:
    return await covers.get_edition_cover(visit.api, visit.actor, book)


@router.post("/books/{book_id}/cover")
@requires(Permission.SPEND)
async def upload_cover(visit: Customer, book: ShownBook) -> Response:
    if not (file := visit.file("cover")):
        raise Problem(422, "invalid_request", "Choose a JPEG or PNG file first.")
    await covers.upload_cover(visit.api, visit.actor, book, chunks(file))
    return visit.go(f"/books/{book.id}/edition", "The cover is saved.")


@router.post("/books/{book_id}/cover/delete")
@requires(Permission.SPEND)
async def delete_cover(visit: Customer, book: ShownBook) -> Response:
    await covers.delete_cover(visit.api, visit.actor, book)
    return visit.go(f"/books/{book.id}/edition", "The uploaded cover is removed.")


@router.get("/books/{book_id}/publish")
@requires(Permission.READ)
async def publish_page(visit: Customer, book: ShownBook, trim: Trim = DEFAULT_TRIM) -> Response:
    preflight = await publishing.get_preflight(visit.api, visit.actor, book, trim)
    return await visit.page("editions/publish", book=book, preflight=preflight, trims=TRIMS)


@router.get("/books/{book_id}/print-pages/{number}")
@requires(Permission.READ)
async def print_page(visit: Customer, book: ShownBook, number: int, trim: Trim = DEFAULT_TRIM) -> Response:
    return await publishing.get_print_page(visit.api, visit.actor, book, number, trim)


@router.get("/books/{book_id}/package")
@requires(Permission.READ)
async def package(visit: Customer, book: ShownBook, trim: Trim = DEFAULT_TRIM) -> Response:
    return await publishing.download_package(visit.api, visit.actor, book, trim)


async def _defaults_page(visit: Visit, series_id: str | None, conflict: EditConflict | None = None) -> Response:
    api, actor, tagged = visit.api, visit.actor, Response()
    if series := await get_series(api, actor, series_id) if series_id else None:
        found = await metadata.get_series_metadata_defaults(api, actor, series, tagged)
    else:
        found = await metadata.get_metadata_defaults(api, actor, tagged)
    return await visit.page(
        "editions/defaults", series=series, **_form(found.model_dump(), tagged, _typed(visit), conflict)
    )


@router.get("/metadata-defaults")
@requires(Permission.ADD_BOOKS)
async def defaults_page(visit: Customer, series: str | None = None) -> Response:
    return await _defaults_page(visit, series)


@router.post("/metadata-defaults")
@requires(Permission.ADD_BOOKS)
async def save_defaults(visit: Customer) -> Response:
    api, actor, series_id, seen = visit.api, visit.actor, visit.field("series"), visit.field("version") or None
    change = MetadataDefaults.model_validate(_typed(visit))
    try:
        if series := await get_series(api, actor, series_id) if series_id else None:
            await metadata.set_series_metadata_defaults(api, actor, series, change, Response(), seen)
        else:
            await metadata.set_metadata_defaults(api, actor, change, Response(), seen)
    except EditConflict as conflict:
        return drafts.show_again(visit, await _defaults_page(visit, series_id, conflict), 412)
    return visit.go(f"/series/{series.id}" if series else "/settings", "The defaults for editions are saved.")
