"""What a series' books share in one language: its style and its notes. Its glossary is read and saved as any other."""

from typing import Annotated

from fastapi import Depends, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import uploads
from octavo_api.guides.schemas import Style
from octavo_api.notes import answers
from octavo_api.notes import store as note_store
from octavo_api.notes.schemas import NewNotes
from octavo_api.series.service import OwnSeries
from octavo_api.series.store import SeriesGuide
from octavo_api.web import versions
from octavo_api.web.context import Context
from octavo_api.web.versions import IfMatch
from octavo_database import Transaction
from octavo_segments.versions import version


async def guide_of(actor: Caller, series: OwnSeries, language: str) -> SeriesGuide:
    return SeriesGuide(actor.workspace_id, series.id, uploads.language(language))


OwnGuide = Annotated[SeriesGuide, Depends(guide_of)]


@requires(Permission.ADD_BOOKS)
async def get_series_style(api: Context, actor: Caller, guide: OwnGuide, response: Response) -> Style:
    """The style of its books into this language."""
    entries = await api.run(guide.style.read)
    versions.tag(response, version(entries))
    return Style(**entries)


@requires(Permission.ADD_BOOKS)
async def set_series_style(
    api: Context, actor: Caller, guide: OwnGuide, style: Style, response: Response, seen: IfMatch = None
) -> Style:
    """A book that has a `style` or a `formality` of its own keeps that."""
    entries = await api.run(guide.style.save, style.model_dump(exclude_none=True), seen)
    versions.tag(response, version(entries))
    return Style(**entries)


def _notes(tx: Transaction, guide: SeriesGuide) -> Response:
    return answers.respond(*guide.notes_and_outranked(tx), in_use=True)


@requires(Permission.ADD_BOOKS)
async def get_series_notes(api: Context, actor: Caller, guide: OwnGuide) -> Response:
    """The people, terms and forms of address of its books into this language."""
    async with api.turns.of(actor.workspace_id):
        return await api.run(_notes, guide)


@requires(Permission.ADD_BOOKS)
async def set_series_notes(
    api: Context, actor: Caller, guide: OwnGuide, new: NewNotes, seen: IfMatch = None
) -> Response:
    """They outrank what the reading of a book finds, and a correction in a book outranks them."""

    def save(tx: Transaction) -> Response:
        stored = guide.notes.lock(tx)
        others = {key: it for key, it in stored.items() if note_store.kind(key) not in new.model_fields_set}
        guide.notes.save(tx, new.entries() | others, seen)
        return _notes(tx, guide)

    with answers.conflicts_as_lists():
        async with api.turns.of(actor.workspace_id):
            return await api.run(save)
