"""A book's names and terms, and the note on its style.

The form carries the entries that it showed, so a save changes only what the person changed.
"""

import asyncio
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from octavo_api.access.actors import Permission, requires
from octavo_api.books.schemas import Book
from octavo_api.console import drafts
from octavo_api.console.books import ShownBook, posted_glossary
from octavo_api.console.browser import Customer, Visit
from octavo_api.console.rendering import render
from octavo_api.guides import store as guide_store
from octavo_api.guides import typography
from octavo_api.guides.schemas import Style, TypographyChoice
from octavo_api.guides.service import list_terms, preview
from octavo_api.guides.store import Entries, Part
from octavo_api.guides.typography import list_typography
from octavo_api.web.problems import Conflict, Problem
from octavo_api.web.shapes import Text
from octavo_database import Transaction
from octavo_segments.versions import merge
from octavo_translation import glossary

router = APIRouter()
_MOST_PROPOSALS = 30
_TERMS_SHOWN = 200


class Draft(BaseModel):
    """The entries of each part of the guide, by the part's name in `_parts`."""

    terms: dict[str, str] = {}
    style: dict[str, str] = {}
    typography: dict[str, str] = {}


def _parts(book: Book) -> dict[str, Part]:
    return {
        "terms": guide_store.glossary_part(book.id, book.target_language, of_book=True),
        "style": guide_store.style_part(book.id),
        "typography": typography.part(book.id),
    }


def _read(tx: Transaction, book: Book) -> dict[str, Entries]:
    return {name: part.read(tx) for name, part in _parts(book).items()}


@router.get("/books/{book_id}/glossary")
@requires(Permission.READ)
async def glossary_page(
    visit: Customer, book: ShownBook, find: Text = "", start: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Response:
    async with visit.api.turns.of(book.workspace_id):
        stored = await visit.api.run(_read, book)
    terms, wanted = stored["terms"], find.strip().casefold()
    found = [pair for pair in terms.items() if wanted in " ".join(pair).casefold()] if wanted else terms.items()
    shown = Draft(**stored | {"terms": dict(islice(found, start, start + _TERMS_SHOWN))})
    proposed = [
        it for it in (await list_terms(visit.api, visit.actor, book)).items if it.term not in terms and not wanted
    ]
    return await visit.page(
        "guides/glossary",
        book=book,
        draft=shown,
        shown=shown,
        conflicts={},
        styles=await list_typography(visit.api, visit.actor, book),
        proposed=proposed[:_MOST_PROPOSALS],
        paging={"total": len(terms), "found": len(found), "find": find, "start": start, "size": _TERMS_SHOWN},
    )


@router.get("/books/{book_id}/glossary.csv")
@requires(Permission.READ)
async def glossary_file(visit: Customer, book: ShownBook) -> Response:
    async with visit.api.turns.of(book.workspace_id):
        terms = await visit.api.run(guide_store.get_glossary, book.id, book.target_language)
        text = await asyncio.to_thread(glossary.write_csv, terms)
    return Response(text, headers={"Content-Disposition": 'attachment; filename="glossary.csv"'}, media_type="text/csv")


@dataclass
class _Unsaved:
    """The form as it is shown again: what was typed, over what is stored now."""

    draft: dict[str, Entries] = field(default_factory=dict)
    shown: dict[str, Entries] = field(default_factory=dict)
    conflicts: dict[str, dict[str, Conflict]] = field(default_factory=dict)


def _save(tx: Transaction, book: Book, typed: Draft, shown: Draft, from_file: dict[str, str]) -> _Unsaved | None:
    """All parts, or on a conflict none."""
    parts, unsaved, merged = _parts(book), _Unsaved(), {}
    for name, part in parts.items():
        yours, base, stored = getattr(typed, name), getattr(shown, name), part.lock(tx)
        merged[name], keys = merge(base, yours, stored)
        on_form = {**base, **yours, **(stored if len(stored) <= _TERMS_SHOWN else {})}
        unsaved.draft[name] = {key: merged[name].get(key, "") for key in on_form if key in merged[name] or key in keys}
        unsaved.shown[name] = {key: stored[key] for key in on_form if key in stored}
        unsaved.conflicts[name] = {key: Conflict(key=key, yours=yours.get(key), theirs=stored.get(key)) for key in keys}
    if any(unsaved.conflicts.values()):
        return unsaved
    merged["terms"] |= from_file
    for name, part in parts.items():
        part.save(tx, merged[name], None)
    return None


def _typed(visit: Visit, shown: Draft) -> Draft:
    rows = zip(visit.fields("term"), visit.fields("translation"), strict=False)
    terms: dict[str, str] = {}
    for term, translation in (map(str.strip, row) for row in rows):
        if term and translation and terms.setdefault(term, translation) != translation:
            raise Problem(422, "bad_glossary", f"“{term[:200]}” has two translations here. Keep one of them.")
    note = drafts.as_shown(visit.field("style").replace("\r\n", "\n"), shown.style.get("style"))
    style = Style.model_validate({"style": note or None, "formality": visit.field("formality") or None})
    marks = TypographyChoice(name=visit.field("typography") or None).entries()
    return Draft(terms=guide_store.checked(terms), style=style.model_dump(exclude_none=True), typography=marks)


@router.post("/books/{book_id}/glossary")
@requires(Permission.SPEND)
async def save_glossary(visit: Customer, book: ShownBook) -> Response:
    shown = Draft.model_validate_json(visit.field("shown") or "{}")
    async with visit.api.turns.of(book.workspace_id):
        typed = await asyncio.to_thread(_typed, visit, shown)
        from_file = await posted_glossary(visit, book.target_language) or {}
        unsaved = await visit.api.run(_save, book, typed, shown, from_file)
    if not unsaved:
        return visit.go(f"/books/{book.id}", "The glossary and style are saved. They apply to every page from now on.")
    page = await visit.page(
        "guides/glossary",
        book=book,
        draft=Draft(**unsaved.draft),
        shown=Draft(**unsaved.shown),
        conflicts=unsaved.conflicts,
        styles=await list_typography(visit.api, visit.actor, book),
        proposed=[],
        paging=None,
    )
    return drafts.show_again(visit, page, 412)


@router.post("/glossary-preview")
@requires(Permission.SPEND)
async def glossary_preview(visit: Customer) -> Response:
    data = await guide_store.upload_bytes(visit.file("glossary"), visit.api.settings.body_megabytes)
    reading = await preview(visit.api, visit.actor, visit.field("target_language"), data)
    return JSONResponse({"page": bytes(render(visit.api, "guides/glossary_preview", reading=reading).body).decode()})
