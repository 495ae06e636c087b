"""One voice through a book: glossaries, proposed terms, and a note on style."""

import asyncio
from itertools import islice

from fastapi import Response

from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import uploads
from octavo_api.books.service import OwnBook
from octavo_api.guides import store as guide_store
from octavo_api.guides.schemas import GlossaryPreview, ProposedTerm, Style
from octavo_api.web import versions
from octavo_api.web.context import Api, Context
from octavo_api.web.shapes import Listing
from octavo_api.web.versions import IfMatch
from octavo_segments.versions import version

_FIRST_TERMS = 5


@requires(Permission.SPEND)
async def preview(api: Api, actor: Actor, target_language: str, data: bytes) -> GlossaryPreview:
    async with api.turns.of(actor.workspace_id):
        reading = await asyncio.to_thread(guide_store.read_table, data, uploads.language(target_language))
    return GlossaryPreview(
        count=len(reading.terms),
        first_terms=dict(islice(reading.terms.items(), _FIRST_TERMS)),
        headings=list(reading.headings) if reading.headings else None,
        skipped_rows=reading.skipped_rows,
        warning=reading.warning,
    )


@requires(Permission.READ)
async def list_terms(api: Context, actor: Caller, book: OwnBook) -> Listing[ProposedTerm]:
    """The book's recurring names and terms: worth settling in the glossary before you start."""
    query = "SELECT terms FROM pipeline.details_view WHERE book_id = %(id)s"
    terms = await api.run(lambda tx: tx.value(query, id=book.id))
    return Listing(items=[ProposedTerm(term=term, count=count) for term, count in terms or ()], next_cursor=None)


@requires(Permission.READ)
async def get_style(api: Context, actor: Caller, book: OwnBook, response: Response) -> Style:
    """The note that goes to the model with each page."""
    entries = await api.run(guide_store.style_part(book.id).read)
    versions.tag(response, version(entries))
    return Style(**entries)


@requires(Permission.SPEND)
async def set_style(
    api: Context, actor: Caller, book: OwnBook, style: Style, response: Response, seen: IfMatch = None
) -> Style:
    """It applies to every page sent from now on."""
    entries = await api.run(guide_store.style_part(book.id).save, style.model_dump(exclude_none=True), seen)
    versions.tag(response, version(entries))
    return Style(**entries)
