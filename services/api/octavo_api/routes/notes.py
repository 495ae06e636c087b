"""A book's notes: reading, correcting and approving them, and redoing the pages that a correction touches."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field, StrictBool, StrictInt
from pydantic_core import to_json

from octavo_api import approval, books, notes, versions
from octavo_api.books import Book, OwnBook
from octavo_api.context import Context
from octavo_api.idempotency import Idempotency
from octavo_api.note_shapes import KINDS, Address, NewNotes, Person, Term
from octavo_api.problems import Conflict
from octavo_api.routes.books import ACCEPTED
from octavo_api.shapes import Body, Listing, Money, Resource
from octavo_api.versions import EditConflict, IfMatch
from octavo_database import Transaction
from octavo_messaging.messages.book_commands import RedoPages
from octavo_segments.versions import version
from octavo_translation.notes import Entries

router = APIRouter(prefix="/v1/books/{book_id}", tags=["Notes"])


class Notes(Resource):
    people: list[Person]
    """Those who were read, the most prominent first, and then those whom you added."""
    terms: list[Term]
    address: list[Address]
    in_use: bool = Field(examples=[True])
    """False while the book's tier does not read, and so sends no notes with its pages."""
    outranked: dict[str, str] = Field(examples=[{"White Rabbit": "Herr Kaninchen"}])
    """The names and terms that a glossary has too, with its translation, which is the one that is used."""


def _lists(entries: Entries) -> dict[str, object]:
    return {kind: [entry for key, entry in entries.items() if notes.kind(key) == kind] for kind in KINDS}


def _answer(tx: Transaction, book: Book) -> Response:
    entries = notes.read_for_editing(tx, book.id)
    more = {"in_use": book.reads, "outranked": notes.outranked(entries, notes.glossary_in_force(tx, book))}
    response = Response(to_json(_lists(entries) | more), media_type="application/json")
    versions.tag(response, version(entries))
    return response


@router.get("/notes", response_model=Notes)
async def get_notes(api: Context, book: OwnBook) -> Response:
    """Its people, its terms and who is formal with whom: what was read, with your corrections."""
    async with api.turns.of(book.workspace_id):
        return await api.run(_answer, book)


@router.put("/notes", response_model=Notes)
async def set_notes(api: Context, book: OwnBook, new: NewNotes, seen: IfMatch = None) -> Response:
    """Correct them, for free. What you change outlasts any later reading, and applies to every page sent from now on."""

    def save(tx: Transaction) -> Response:
        notes.save(tx, book.id, new.entries(), seen, set(KINDS) - new.model_fields_set)
        return _answer(tx, book)

    try:
        async with api.turns.of(book.workspace_id):
            return await api.run(save)
    except EditConflict as error:
        assert isinstance(error.merged, dict)
        places = [Conflict(**dict(it) | {"key": str(it.key).replace("\t", "/")}) for it in error.conflicts]
        raise EditConflict(notes.TITLE, places, _lists(error.merged), error.version) from None


@router.post("/notes/approve")
async def approve_notes(api: Context, book: OwnBook) -> Book:
    """Let a book that was started with `review_notes` go on. If it is still being read, it will not stop."""
    await api.run(approval.approve, book)
    return await books.look_up(api, book.workspace_id, book.id)


class OutdatedPage(Resource):
    number: int
    notes: list[str] = Field(examples=[["White Rabbit"]])
    """The changed notes that its source names."""
    by_hand: bool
    price: Money
    """Of translating it again."""


class OutdatedPages(Listing[OutdatedPage]):
    price: Money
    """Of all the `items`."""
    corrected_left_out: int
    """How many more were corrected by hand."""


@router.get("/notes/outdated")
async def list_outdated_pages(
    api: Context,
    book: OwnBook,
    include_corrected: Annotated[bool, Query(description="Also the pages that were corrected by hand.")] = False,
) -> OutdatedPages:
    """The pages that were translated before you changed a note that they name. Pass their numbers to `redo`."""
    found = await notes.outdated_pages(api, book)
    items = [OutdatedPage(**vars(page)) for page in found if include_corrected or not page.by_hand]
    price, left_out = sum(page.price for page in items), len(found) - len(items)
    return OutdatedPages(items=items, next_cursor=None, price=price, corrected_left_out=left_out)


class RedoMany(Body):
    pages: list[Annotated[StrictInt, Field(ge=1, lt=2**31)]] = Field(min_length=1, max_length=100_000)
    discard_corrections: StrictBool = False
    """Needed if any of them was corrected by hand."""


@router.post("/redo", responses=ACCEPTED)
async def redo_pages(api: Context, book: OwnBook, redo: RedoMany, repeats: Idempotency, response: Response) -> Book:
    """Translate these pages again in one job, each for its `redo_price`. If one is refused, none is started."""
    command = RedoPages(sorted(set(redo.pages)), redo.discard_corrections)
    return await books.command(api, repeats, response, book, command)
