"""A book's notes: reading, correcting and approving them, and redoing the pages that a correction touches."""

from typing import Annotated

from fastapi import Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.notes import answers, approval
from octavo_api.notes import store as note_store
from octavo_api.notes.schemas import KINDS, NewNotes, OutdatedPage, OutdatedPages, RedoMany
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.versions import IfMatch
from octavo_database import Transaction
from octavo_messaging.messages.book_commands import RedoPages


def _answer(tx: Transaction, book: Book) -> Response:
    entries = note_store.read_for_editing(tx, book.id)
    outranked = note_store.outranked(entries, note_store.glossary_in_force(tx, book))
    return answers.respond(entries, outranked, in_use=book.reads)


@requires(Permission.READ)
async def get_notes(api: Context, actor: Caller, book: OwnBook) -> Response:
    """Its people, its terms and who is formal with whom: what was read, with your corrections."""
    async with api.turns.of(book.workspace_id):
        return await api.run(_answer, book)


@requires(Permission.SPEND)
async def set_notes(api: Context, actor: Caller, book: OwnBook, new: NewNotes, seen: IfMatch = None) -> Response:
    """Correct them, for free. What you change outlasts any later reading, and applies to every page sent from now on."""

    def save(tx: Transaction) -> Response:
        note_store.save(tx, book.id, new.entries(), seen, set(KINDS) - new.model_fields_set)
        return _answer(tx, book)

    with answers.conflicts_as_lists():
        async with api.turns.of(book.workspace_id):
            return await api.run(save)


@requires(Permission.SPEND)
async def approve_notes(api: Context, actor: Caller, book: OwnBook) -> Book:
    """Let a book that was started with `review_notes` go on. If it is still being read, it will not stop."""
    await api.run(approval.approve, book)
    return await books.reload(api, book)


@requires(Permission.SPEND)
async def list_outdated_pages(
    api: Context,
    actor: Caller,
    book: OwnBook,
    include_corrected: Annotated[bool, Query(description="Also the pages that were corrected by hand.")] = False,
) -> OutdatedPages:
    """The pages that were translated before you changed a note that they name. Pass their numbers to `redo`."""
    found = await note_store.outdated_pages(api, book)
    items = [OutdatedPage(**vars(page)) for page in found if include_corrected or not page.by_hand]
    price, left_out = sum(page.price for page in items), len(found) - len(items)
    return OutdatedPages(items=items, next_cursor=None, price=price, corrected_left_out=left_out)


@requires(Permission.SPEND)
async def redo_pages(
    api: Context, actor: Caller, book: OwnBook, redo: RedoMany, repeats: Idempotency, response: Response
) -> Book:
    """Translate these pages again in one job, each for its `redo_price`. If one is refused, none is started."""
    command = RedoPages(sorted(set(redo.pages)), redo.discard_corrections)
    return await books.command(api, repeats, response, book, command)
