"""A book's notes, one kind at a time. As with the glossary, the form carries the entries that it showed."""

from itertools import islice
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response
from pydantic import TypeAdapter, ValidationError

from octavo_api.access.actors import Permission, requires
from octavo_api.books.schemas import Book
from octavo_api.console import drafts
from octavo_api.console.books import ShownBook, back
from octavo_api.console.browser import Customer, Visit
from octavo_api.notes import approval
from octavo_api.notes import store as note_store
from octavo_api.notes.schemas import NewNotes, RedoMany
from octavo_api.notes.service import redo_pages
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Text
from octavo_api.web.versions import EditConflict
from octavo_database import Transaction
from octavo_translation.notes import Entries

router = APIRouter()
Kind = Literal["people", "terms", "address"]
Start = Annotated[int, Query(ge=0, lt=2**31)]
_SHOWN = 50
_ENTRIES = TypeAdapter(Entries)
_TYPED = {
    "people": ("name", "translation", "aliases", "note"),
    "terms": ("source", "target"),
    "address": ("from", "to"),
}
_CHOSEN = {"people": ("gender",), "terms": (), "address": ("form",)}


def _read(tx: Transaction, book: Book) -> tuple[Entries, dict[str, str]]:
    entries = note_store.read(tx, book.id)
    return entries, note_store.outranked(entries, note_store.glossary_in_force(tx, book))


def _text(kind: Kind, entry: dict[str, Any]) -> str:
    return " ".join(" ".join(it) if isinstance(it := entry[name], list) else it for name in _TYPED[kind]).casefold()


def _query(kind: Kind, find: str, start: int) -> str:
    return "?" + urlencode({"kind": kind, "find": find, "start": start})


async def _page(visit: Visit, book: Book, kind: Kind, find: str, start: int, **unsaved: object) -> Response:
    async with visit.api.turns.of(book.workspace_id):
        entries, outranked = await visit.api.run(_read, book)
    wanted, kinds = find.strip().casefold(), list(map(note_store.kind, entries))
    found = [(key, it) for key, it in entries.items() if note_store.kind(key) == kind and wanted in _text(kind, it)]
    shown = dict(islice(found, start, start + _SHOWN))
    context = {
        "book": book,
        "kind": kind,
        "counts": {name: kinds.count(name) for name in _TYPED},
        "names": [it["name"] for it in entries.values() if "name" in it],
        "draft": shown,
        "shown": shown,
        "conflicts": {},
        "outranked": outranked,
        "outdated": await note_store.outdated_pages(visit.api, book),
        "paging": {"found": len(found), "find": find, "start": start, "size": _SHOWN},
        "query": _query(kind, find, start),
    }
    return await visit.page("notes/notes", **context | unsaved)


@router.get("/books/{book_id}/notes")
@requires(Permission.READ)
async def notes_page(
    visit: Customer, book: ShownBook, kind: Kind = "people", find: Text = "", start: Start = 0
) -> Response:
    return await _page(visit, book, kind, find, start)


def _typed(visit: Visit, kind: Kind, shown: Entries) -> Entries:
    names, removed, rows = (*_TYPED[kind], *_CHOSEN[kind]), set(visit.fields("remove")), []
    for index, values in enumerate(zip(*map(visit.fields, names), strict=False)):
        row: dict[str, Any] = dict(zip(names, map(str.strip, values), strict=True))
        if str(index) in removed or not any(row[name] for name in _TYPED[kind]):
            continue
        if kind == "people":
            # An alias that was shown may have a comma of its own.
            before = shown.get(f"people\t{row['name']}", {}).get("aliases", [])
            split = [alias for alias in row["aliases"].split(",") if alias.strip()]
            row["aliases"] = before if row["aliases"] == ", ".join(map(str, before)) else split
        rows.append(row)
    try:
        return NewNotes.model_validate({kind: rows}).entries()
    except ValidationError as error:
        first = error.errors()[0]
        cause, place = first["msg"].removeprefix("Value error, "), first["loc"]
        if len(place) > 2:
            named = next(filter(None, rows[int(place[1])].values()))
            cause = f"Check “{place[2]}” in the row of “{named!s:.60}”: {cause}"
        raise Problem(422, "invalid_request", f"{cause}. Nothing was saved.") from None


@router.post("/books/{book_id}/notes")
@requires(Permission.SPEND)
async def save_notes(visit: Customer, book: ShownBook, kind: Kind, find: Text = "", start: Start = 0) -> Response:
    shown, approved = _ENTRIES.validate_json(visit.field("shown") or "{}"), bool(visit.field("approve"))

    def save(tx: Transaction) -> None:
        note_store.save(tx, book.id, _typed(visit, kind, shown), shown)
        if approved:
            approval.approve(tx, book)

    try:
        async with visit.api.turns.of(book.workspace_id):
            await visit.api.run(save)
    except EditConflict as error:
        typed, theirs = _typed(visit, kind, shown), {str(it.key): it.theirs for it in error.conflicts}
        # The next save is made against their entries, so it keeps what then stands in the form.
        base = {key: entry for key, entry in (shown | theirs).items() if entry}
        page = await _page(visit, book, kind, find, start, draft=typed, shown=base, conflicts=theirs)
        return drafts.show_again(visit, page, 412)
    if approved:
        return visit.go(f"/books/{book.id}", "The notes are approved, and the translation begins.")
    applied = " They apply to every page from now on." * book.reads
    return visit.go(f"/books/{book.id}/notes{_query(kind, find, start)}", f"The notes are saved.{applied}")


@router.post("/books/{book_id}/notes/approve")
@requires(Permission.SPEND)
async def approve(visit: Customer, book: ShownBook) -> Response:
    await visit.api.run(approval.approve, book)
    return visit.go(f"/books/{book.id}", "The notes are approved, and the translation begins.")


@router.post("/books/{book_id}/notes/redo")
@requires(Permission.SPEND)
async def redo(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    corrected = bool(visit.field("corrected"))
    pages = [page for page in await note_store.outdated_pages(visit.api, book) if corrected or not page.by_hand]
    if not pages:  # the button was pressed twice
        return back(visit, book, outcome)
    if visit.field("price") != str(sum(page.price for page in pages)):
        raise Problem(409, "price_changed", "The pages have changed since you saw them. Look again, then decide.")
    wanted = RedoMany(pages=[page.number for page in pages], discard_corrections=corrected)
    await redo_pages(visit.api, visit.actor, book, wanted, visit.repeats, outcome)
    return back(visit, book, outcome, "Those pages are being translated again. Each keeps its text until then.")
