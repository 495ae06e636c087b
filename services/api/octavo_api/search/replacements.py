"""Replace everywhere. The API plans each paragraph's new text, and the pipeline stores those that nobody has changed."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from fastapi import Response

from octavo_api import commands
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.guides import store as guide_store
from octavo_api.search import service as search
from octavo_api.search import store
from octavo_api.search.domain import plans
from octavo_api.search.domain.matching import Query
from octavo_api.search.domain.plans import Paragraph
from octavo_api.search.schemas import Hit, NewReplacement, Replacement, ReplacementSummary, Term, Ticks
from octavo_api.search.store import Part
from octavo_api.web import turns
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import RETRY_SOON, Problem
from octavo_api.web.shapes import NUMBER, Listing, Paging, Window, identifier
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.book_commands import ReplaceSegments
from octavo_segments import plain

_CONTEXT_CHARACTERS = 60
_FIRST_HITS = Window(limit=1000)
_CLOSED = ("cancelling", "cancelled")
Changes = list[tuple[int, int, str, str]]
"""For each paragraph: its page, its index, the text that it must still have, and its new text."""


def _hits(parts: Sequence[Part], window: Window) -> Listing[Hit]:
    (after,) = window.after(NUMBER, (0,))
    following = ((part, *it) for part in parts for it in part.hits() if it[1][0] > after)
    hits = []
    for part, paragraph, (number, start, end, new), state in islice(following, window.limit + 1):
        text, first, last = plain(paragraph.before), max(0, start - _CONTEXT_CHARACTERS), end + _CONTEXT_CHARACTERS
        hit = Hit(
            number=number,
            book_id=part.book_id,
            page=paragraph.page,
            segment=paragraph.segment,
            left="…" * (first > 0) + text[first:start],
            found=text[start:end],
            replacement=new,
            right=text[end:last] + "…" * (last < len(text)),
            state=state,
        )
        hits.append(hit)
    return window.listing(hits, lambda hit: hit, lambda hit: (hit.number,))


def _show(tx: Transaction, actor: Actor, book: Book, replacement_id: str, window: Window) -> Replacement:
    parts = store.get(tx, actor, book, replacement_id)
    own = next((part for part in parts if part.book_id == book.id), parts[0])
    state = next((part.state for part in parts if part.state in ("applying", "undoing")), own.state)
    counts = Counter(hit_state for part in parts for _, _, hit_state in part.hits())
    return Replacement(
        **{name: getattr(own, name) for name in ReplacementSummary.model_fields} | {"state": state},
        **dict(_hits(parts, window)),
        count=counts["proposed"] + counts["replaced"] + counts["undone"],
        skipped=counts["skipped"],
        term=own.term,
        in_glossary=own.replace in guide_store.get_glossary(tx, book.id, book.target_language).values(),
    )


def _require_open(book: Book) -> None:
    books.require_pages(book)
    if book.state in _CLOSED:
        raise Problem(409, "book_cancelled", "This book was cancelled, so its text can no longer be changed.")


async def _volumes(api: Api, actor: Actor, book: Book) -> list[Book]:
    if not (ids := await api.run(store.volumes, book)):
        raise Problem(422, "no_series", "This book is in no series. Add it to one, or replace in this book alone.")
    found = [await books.look_up(api, actor, it) for it in ids if actor.grant.has_book(it)]
    return [volume for volume in found if volume.state not in _CLOSED]


def _known_terms(tx: Transaction, book: Book) -> tuple[list[str], dict[str, str]]:
    proposed = tx.value("SELECT terms FROM pipeline.details_view WHERE book_id = %(id)s", id=book.id)
    return [term for term, _ in proposed or ()], guide_store.get_glossary(tx, book.id, book.target_language)


async def _plan(api: Api, actor: Actor, book: Book, asked: NewReplacement, replacement_id: str) -> None:
    query = Query(asked.find, whole_word=asked.whole_word, match_case=asked.match_case)
    planner, term = plans.Planner(query, asked.replace), None
    planned: dict[str, list[Paragraph]] = {}
    for volume in await _volumes(api, actor, book) if asked.in_series else [book]:
        paragraphs: list[Paragraph] = []
        async for pages in search.batches(api, volume):
            try:
                found = await turns.in_thread(planner.plan, pages)
            except plans.BadReplacement as error:
                raise Problem(422, "bad_replacement", f"{error} Nothing was changed.") from None
            if found and not paragraphs and volume.id == book.id:
                term = await turns.in_thread(plans.source_term, query, pages, *await api.run(_known_terms, book))
            paragraphs += found
        if paragraphs or volume.id == book.id:
            planned[volume.id] = paragraphs
    await api.run(store.add, actor, replacement_id, asked, term, planned)


def _changes(part: Part, unticked: set[int]) -> Changes:
    planned = [(it.page, it.segment, it.before, it.after(unticked)) for it in part.paragraphs]
    return [change for change in planned if change[2] != change[3]]


def _reversed(part: Part) -> Changes:
    applied = (it for it in _changes(part, part.unticked) if it[:2] not in part.not_applied)
    return [(page, index, after, before) for page, index, before, after in applied]


def _command_id(part: Part, cause: str) -> str:
    return derived_id(part.id, part.book_id, cause)


def _send(tx: Transaction, book: Book, part: Part, cause: str, changes: Changes) -> None:
    command, attachment = ReplaceSegments(len({it[0] for it in changes})), {"cause": cause, "changes": changes}
    commands.send(tx, command, part.book_id, book.workspace_id, _command_id(part, cause), attachment)


async def _outcome(
    api: Api, actor: Actor, book: Book, parts: Sequence[Part], cause: str, response: Response
) -> Replacement:
    for part in parts:
        if not await commands.outcome(api, ReplaceSegments(0), part.book_id, _command_id(part, cause)):
            response.status_code = 202
            response.headers["Location"] = f"/v1/books/{book.id}/replacements/{part.id}"
            break
    return await api.run(_show, actor, book, parts[0].id, _FIRST_HITS)


@requires(Permission.CORRECT)
async def create_replacement(
    api: Context, actor: Caller, book: OwnBook, asked: NewReplacement, repeats: Idempotency, response: Response
) -> Replacement:
    """Replace a text everywhere in the translation, for free. With `preview`, only list the hits, to `apply` later."""
    _require_open(book)
    async with repeats.identify(book.workspace_id, asked) as replacement_id:
        async with api.turns.of(book.workspace_id):
            if not await api.run(store.find, actor, book, replacement_id):
                await _plan(api, actor, book, asked, replacement_id)
        if asked.preview:
            return await api.run(_show, actor, book, replacement_id, _FIRST_HITS)
        return await apply_replacement(api, actor, book, replacement_id, response)


@requires(Permission.CORRECT)
async def apply_replacement(
    api: Context, actor: Caller, book: OwnBook, replacement_id: str, response: Response, ticks: Ticks | None = None
) -> Replacement:
    """Carry out a preview, once. A paragraph that has changed since the preview is skipped."""
    _require_open(book)
    unticked, replacement_id = set(ticks.untick if ticks else ()), identifier(replacement_id, "replacement")
    already = Problem(409, "already_applied", "This preview has been carried out already. Make a new one.")

    def begin(tx: Transaction, previewed: Sequence[tuple[Part, Changes]]) -> None:
        for part, changes in previewed:
            if store.begin_apply(tx, part, _command_id(part, "replacement"), actor, unticked):
                _send(tx, book, part, "replacement", changes)
            elif store.unticked(tx, part) != unticked:
                raise already

    async with api.turns.of(book.workspace_id):
        parts = await api.run(store.get, actor, book, replacement_id)
        if unknown := unticked - {hit[0] for part in parts for it in part.paragraphs for hit in it.hits}:
            raise Problem(422, "no_such_hit", f"The preview has no hit {min(unknown)}. Nothing was changed.")
        if any(
            it.state in ("undoing", "undone") or (it.state != "preview" and it.unticked != unticked) for it in parts
        ):
            raise already
        previewed = [(it, await turns.in_thread(_changes, it, unticked)) for it in parts if it.state == "preview"]
        await api.run(begin, previewed)
    return await _outcome(api, actor, book, parts, "replacement", response)


@requires(Permission.CORRECT)
async def undo_replacement(
    api: Context, actor: Caller, book: OwnBook, replacement_id: str, response: Response
) -> Replacement:
    """Put back what it replaced, in all its books. A paragraph that has changed since is skipped."""
    _require_open(book)

    def begin(tx: Transaction, applied: Sequence[tuple[Part, Changes]]) -> None:
        for part, changes in applied:
            if store.begin_undo(tx, part, _command_id(part, "undo")):
                _send(tx, book, part, "undo", changes)

    async with api.turns.of(book.workspace_id):
        found = await api.run(store.get, actor, book, identifier(replacement_id, "replacement"))
        if not (parts := [part for part in found if part.state != "preview"]):
            raise Problem(409, "not_applied", "This is only a preview, so there is nothing to undo.")
        if any(part.state == "applying" for part in parts):
            raise Problem(409, "in_flight", "This replacement is still being made. Undo it in a moment.", RETRY_SOON)
        await api.run(begin, [(it, await turns.in_thread(_reversed, it)) for it in parts if it.state == "applied"])
    return await _outcome(api, actor, book, parts, "undo", response)


@requires(Permission.READ)
async def get_replacement(
    api: Context, actor: Caller, book: OwnBook, replacement_id: str, window: Paging
) -> Replacement:
    """With its hits in context, and what became of each."""
    async with api.turns.of(book.workspace_id):
        return await api.run(_show, actor, book, identifier(replacement_id, "replacement"), window)


@requires(Permission.READ)
async def list_replacements(api: Context, actor: Caller, book: OwnBook, window: Paging) -> Listing[ReplacementSummary]:
    """Those that were carried out, newest first."""
    return await api.run(store.newest_first, book, window)


@requires(Permission.READ)
async def count_volumes(api: Api, actor: Actor, book: Book) -> int:
    return sum(map(actor.grant.has_book, await api.run(store.volumes, book)))


@requires(Permission.SPEND)
async def add_replacement_to_glossary(
    api: Context, actor: Caller, book: OwnBook, replacement_id: str, sent: Term | None = None
) -> Replacement:
    """Make the new text a term's translation in the glossary of each of its books, for the pages still to come."""
    replacement_id = identifier(replacement_id, "replacement")

    def add(tx: Transaction) -> Replacement:
        parts = store.get(tx, actor, book, replacement_id)
        if not (term := ((sent and sent.term) or parts[0].term or "").strip()) or not parts[0].replace.strip():
            detail = (
                "A glossary needs a term and its translation. Say which word of the source the new text translates."
            )
            raise Problem(422, "no_term", detail)
        entry = guide_store.checked({term: parts[0].replace.strip()})
        for book_id in sorted(part.book_id for part in parts):
            glossary = guide_store.glossary_part(book_id, book.target_language, of_book=True)
            glossary.save(tx, glossary.lock(tx) | entry, None)
        return _show(tx, actor, book, replacement_id, _FIRST_HITS)

    async with api.turns.of(book.workspace_id):
        return await api.run(add)
