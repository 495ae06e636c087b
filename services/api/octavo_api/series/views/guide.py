"""What a series' books share in one language. The forms are those of a book's glossary and notes."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.console import drafts, glossary_form, notes_form
from octavo_api.console.books import posted_glossary
from octavo_api.console.browser import Customer, Visit
from octavo_api.console.glossary_form import Draft
from octavo_api.console.notes_form import Kind, Start
from octavo_api.guides.store import Part
from octavo_api.series import offers, service
from octavo_api.series.guides import guide_of
from octavo_api.series.schemas import Answers, Series
from octavo_api.series.store import SeriesGuide
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Text, Window
from octavo_api.web.versions import EditConflict

router = APIRouter()
_SAVED = "Saved. It applies to every page of the series from now on."


@dataclass(frozen=True)
class _Shown:
    series: Series
    guide: SeriesGuide

    @property
    def here(self) -> str:
        return f"/series/{self.series.id}/{self.guide.language}"

    @property
    def parts(self) -> dict[str, Part]:
        return {"terms": self.guide.glossary, "style": self.guide.style}

    async def page(self, visit: Visit, name: str, **context: object) -> Response:
        own = {"series": self.series, "language": self.guide.language, "here": self.here}
        return await visit.page(f"series/{name}", **own | context)


async def _shown(visit: Customer, series_id: str, language: str) -> _Shown:
    series = await service.get_series(visit.api, visit.actor, series_id)
    return _Shown(series, await guide_of(visit.actor, series, language))


Shown = Annotated[_Shown, Depends(_shown)]


@router.get("/series/{series_id}/{language}/glossary")
@requires(Permission.ADD_BOOKS)
async def glossary_page(visit: Customer, it: Shown, find: Text = "", start: Start = 0) -> Response:
    async with visit.api.turns.of(visit.actor.workspace_id):
        stored = await visit.api.run(glossary_form.read, it.parts)
    return await it.page(visit, "glossary", **glossary_form.context(stored, find, start))


@router.get("/series/{series_id}/{language}/glossary.csv")
@requires(Permission.ADD_BOOKS)
async def glossary_file(visit: Customer, it: Shown) -> Response:
    return await glossary_form.as_file(visit, it.guide.glossary)


@router.post("/series/{series_id}/{language}/glossary")
@requires(Permission.ADD_BOOKS)
async def save_glossary(visit: Customer, it: Shown) -> Response:
    shown = Draft.model_validate_json(visit.field("shown") or "{}")
    async with visit.api.turns.of(visit.actor.workspace_id):
        typed = await asyncio.to_thread(glossary_form.typed, visit, shown)
        from_file = await posted_glossary(visit, it.guide.language) or {}
        unsaved = await visit.api.run(glossary_form.save, it.parts, typed, shown, from_file)
    if unsaved:
        return drafts.show_again(visit, await it.page(visit, "glossary", **unsaved.context()), 412)
    return visit.go(f"{it.here}/glossary", _SAVED)


async def _notes_page(visit: Visit, it: _Shown, kind: Kind, find: str, start: int, **unsaved: object) -> Response:
    async with visit.api.turns.of(visit.actor.workspace_id):
        entries, outranked = await visit.api.run(it.guide.notes_and_outranked)
    return await it.page(visit, "notes", **notes_form.context(entries, outranked, kind, find, start) | unsaved)


@router.get("/series/{series_id}/{language}/notes")
@requires(Permission.ADD_BOOKS)
async def notes_page(visit: Customer, it: Shown, kind: Kind = "people", find: Text = "", start: Start = 0) -> Response:
    return await _notes_page(visit, it, kind, find, start)


@router.post("/series/{series_id}/{language}/notes")
@requires(Permission.ADD_BOOKS)
async def save_notes(visit: Customer, it: Shown, kind: Kind, find: Text = "", start: Start = 0) -> Response:
    shown = notes_form.shown(visit)
    try:
        async with visit.api.turns.of(visit.actor.workspace_id):
            await visit.api.run(lambda tx: it.guide.notes.save(tx, notes_form.typed(visit, kind, shown), shown))
    except EditConflict as error:
        page = await _notes_page(visit, it, kind, find, start, **notes_form.unsaved(visit, kind, error))
        return drafts.show_again(visit, page, 412)
    return visit.go(f"{it.here}/notes{notes_form.query(kind, find, start)}", _SAVED)


@router.get("/series/{series_id}/{language}/offers")
@requires(Permission.ADD_BOOKS)
async def offers_page(visit: Customer, it: Shown) -> Response:
    volumes = await service.list_series_books(visit.api, visit.actor, it.series, Window(limit=1000))
    found = await offers.list_offers(visit.api, visit.actor, it.guide, Window())
    return await it.page(visit, "offers", offers=found, titles={book.id: book.title for book in volumes.items})


@router.post("/series/{series_id}/{language}/offers")
@requires(Permission.ADD_BOOKS)
async def answer(visit: Customer, it: Shown) -> Response:
    if not (ticked := visit.fields("offer")):
        raise Problem(422, "invalid_request", "Tick at least one name.")
    declining = bool(visit.field("decline"))
    answers = Answers.model_validate({"decline" if declining else "accept": ticked})
    done = await offers.answer_offers(visit.api, visit.actor, it.guide, answers)
    notice = f"Declined: {done.declined:,}." if declining else f"Added to the series: {done.accepted:,}."
    return visit.go(f"{it.here}/offers", notice)
