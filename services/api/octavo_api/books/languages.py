"""One upload in several languages. Each is a book of its own, and all read the file that the first one stored."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict

from fastapi import Response

from octavo_api import commands
from octavo_api.access import confirmations
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books import uploads
from octavo_api.books.schemas import Book, MoreLanguages, Start, Translations
from octavo_api.books.service import OwnBook
from octavo_api.notes import approval
from octavo_api.shop import free_work
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import Problem, not_found
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id, new_id
from octavo_messaging.messages.book_commands import ImportBook, ProcessBook

_MOST_BOOKS = 100
"""Of one upload."""
_ENDED = ("cancelling", "cancelled", "rejected", "deleted")
_OF_FILE = """
    SELECT u.id, u.target_language, coalesce(b.state, 'importing') AS state
    FROM uploads u LEFT JOIN pipeline.books_view b USING (id)
    WHERE coalesce(u.file_id, u.id) = (SELECT file_id FROM files_view WHERE book_id = %(id)s) ORDER BY u.created_at
"""


def _with_totals(items: list[Book]) -> Translations:
    quote = sum(it.quote for it in items if it.state not in _ENDED)
    return Translations(items=items, next_cursor=None, quote=quote, charged=sum(it.charged for it in items))


@requires(Permission.READ)
async def list_book_languages(api: Context, actor: Caller, book: OwnBook) -> Translations:
    """This book and the others that were made from the same upload, with their total price."""
    return _with_totals(await api.run(books.of_files, actor, [book.file_id], api.default_tier))


def _add(tx: Transaction, api: Api, book: Book, tiers: Mapping[str, str | None]) -> tuple[list[str], bool]:
    """The book for each language, and whether any is new."""
    confirmations.lock(tx, book.workspace_id)
    # The file is kept while any upload names it, and this one cannot go until the new ones are there.
    given = tx.first("SELECT * FROM uploads WHERE id = %(id)s FOR KEY SHARE", id=book.id)
    if not given:
        raise not_found("book")
    rows = tx.all(_OF_FILE, id=book.id)
    ids = {row.target_language: row.id for row in rows if row.state not in _ENDED}
    missing = [language for language in tiers if language not in ids]
    if len(rows) + len(missing) > _MOST_BOOKS:
        detail = f"One upload can make {_MOST_BOOKS} books, and this has {len(rows)}. Delete some, or ask for fewer."
        raise Problem(422, "too_many_languages", detail)
    editions = tx.all(_OF_FILE, id=given.previous_book_id)
    earlier = {row.target_language: row.id for row in editions if row.state not in ("rejected", "deleted")}
    created = False
    for language in sorted(missing):  # the order of their locks
        ids[language] = new_id()
        command = ImportBook(language, given.source_language, earlier.get(language), tiers[language])
        claim = given.digest and uploads.claim_of(given.digest, command, given.options)
        arrival = uploads.Arrival(book.workspace_id, ids[language], claim, False, given.tier, api.default_tier)
        if claim and (repeated := arrival.lock(tx)):  # the file was uploaded for this language by itself
            ids[language] = repeated
            continue
        created = True
        free_work.admit_import(tx, api, book.workspace_id, 0)
        tx.execute(
            """INSERT INTO uploads (id, workspace_id, file_name, source_language, target_language, tier, previous_book_id,
                                    fingerprint, digest, options, bytes, file_id, series_id, created_at)
               VALUES (%(id)s, %(workspace)s, %(name)s, %(source_language)s, %(target_language)s, %(tier)s,
                       %(previous_book_id)s, %(claim)s, %(digest)s, %(options)s, %(bytes)s, %(file)s,
                       (SELECT id FROM series WHERE id = %(series)s FOR KEY SHARE), clock_timestamp())""",
            id=ids[language],
            workspace=book.workspace_id,
            name=book.file_name,
            claim=claim,
            digest=given.digest,
            options=given.options,
            bytes=given.bytes,
            file=book.file_id,
            series=given.series_id,
            **asdict(command),
        )
        uploads.inherit(tx, ids[language], command.previous_book_id)
        commands.send(tx, command, ids[language], book.workspace_id, ids[language], {"name": book.file_name})
    return [ids[language] for language in tiers], created


@requires(Permission.ADD_BOOKS)
async def add_book_languages(
    api: Context, actor: Caller, book: OwnBook, more: MoreLanguages, response: Response
) -> Translations:
    """A book for each language, from the same file and with its price. A language that has one already gives that."""
    if book.state == "rejected":
        books.require_pages(book)
    chosen = await api.run(lambda tx: tx.value(f"SELECT {books.TIER} FROM uploads u WHERE id = %(id)s", id=book.id))
    tiers: dict[str, str | None] = {}
    for language in map(uploads.language, more.target_languages):
        tiers[language] = None if api.catalogue.refusal(chosen, book.source_language, language) else chosen
        uploads.require_offer(api, tiers[language], book.source_language, language)
    ids, created = await api.run(_add, api, book, tiers)
    items = await asyncio.gather(*(uploads.imported(api, actor, book_id) for book_id in ids))
    response.status_code = 202 if any(it.state == "importing" for it in items) else 201 if created else 200
    return _with_totals(items)


def startable(translations: Translations) -> list[Book]:
    return [book for book in translations.items if book.state == "ready"]


@requires(Permission.SPEND)
async def process_book_languages(
    api: Context, actor: Caller, book: OwnBook, repeats: Idempotency, response: Response, start: Start | None = None
) -> Translations:
    """Start every language that is `ready`. Each has its own job and hold, and goes on whatever becomes of the others."""
    translations, start = await list_book_languages(api, actor, book), start or Start()
    if any(it.state == "importing" for it in translations.items):
        detail = "The file is still being read for one of its languages. Wait for the total price, then start."
        raise Problem(409, "book_importing", detail)
    ready, command = startable(translations), ProcessBook(start.auto_advance, start.batch_size)
    for it in ready:
        await approval.before_start(api, it, review=start.review_notes)

    async with repeats.identify(book.workspace_id, command) as request_id:

        def send(tx: Transaction) -> None:
            for it in ready:
                commands.send(tx, command, it.id, it.workspace_id, derived_id(request_id, it.id))

        async def follow(book_id: str) -> None:
            with suppress(Problem):  # it was cancelled or deleted just now, which the answer shows
                if not await commands.outcome(api, command, book_id, derived_id(request_id, book_id)):
                    response.status_code = 202

        await api.run(send)
        await asyncio.gather(*(follow(it.id) for it in ready))
    return await list_book_languages(api, actor, book)
