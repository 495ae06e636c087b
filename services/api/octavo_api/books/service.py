"""A book as its user sees it, put together from live state on each read."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from fastapi import Depends, Response

from octavo_api import commands
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.domain import progress
from octavo_api.books.domain.status import Facts, job_state, status
from octavo_api.books.schemas import ActiveJob, Book, PageCounts, Progress
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Repeats
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import Listing, Window, identifier
from octavo_database import Row, Transaction

_EARLIER_READER = "An earlier reader read this book. Today's may find more text in it, for a revised edition."
TIER = "coalesce((SELECT tier FROM pipeline.book_work_view WHERE id = u.id), u.tier)"
"""Of the upload `u`. Null means the default tier."""
_SELECT = f"""
    SELECT u.id, u.workspace_id, u.file_name, u.target_language, u.created_at, coalesce(b.state, 'importing') AS state,
           coalesce(b.source_language, u.source_language) AS source_language, b.title, b.format, b.error, b.cover_type,
           b.expires_at, b.pending, b.translated, b.failed, b.excluded, b.quote_micros, b.charged_micros, b.submitted,
           b.running, b.job_id, b.job_pages, b.job_translated, b.job_first_price_micros,
           extract(epoch FROM now() - b.job_funded_at)::float AS job_seconds,
           (SELECT balance_micros FROM billing.wallets_view WHERE workspace_id = u.workspace_id) AS balance_micros,
           {TIER} AS tier, coalesce(u.file_id, u.id) AS file_id, u.series_id,
           (SELECT version FROM covers WHERE book_id = u.id) AS cover_version,
           (SELECT notices FROM pipeline.reports_view WHERE book_id = u.id) AS notices,
           (SELECT steps FROM pipeline.book_work_view WHERE id = u.id) AS steps,
           w.condition AS endpoint, w.pages_at_step, w.notes_offered_in = b.job_id AS notes_offered,
           (SELECT count(*) FROM pipeline.stretches_view
            WHERE w.pages_at_step IS NOT NULL AND book_id = u.id AND read AND tried_at >= b.job_funded_at) AS stretches_read,
           g.review_notes, extract(epoch FROM now() - g.notes_approved_at)::float AS approved_seconds
    FROM uploads u LEFT JOIN pipeline.books_view b USING (id)
         LEFT JOIN LATERAL (SELECT review_notes, notes_approved_at FROM guides WHERE id = u.id) g ON true
         LEFT JOIN LATERAL (SELECT condition, pages_at_step, notes_offered_in FROM pipeline.book_work_view
                            WHERE id = u.id AND b.job_funded_at IS NOT NULL OFFSET 0) w ON true
    WHERE u.workspace_id = %(workspace)s AND b.state IS DISTINCT FROM 'deleted'
"""


_SELECT_ONE = f"{_SELECT} AND u.id = %(id)s"


def newest_first(tx: Transaction, actor: Actor, window: Window, default_tier: str) -> Listing[Book]:
    query = _SELECT if actor.grant.books is None else f"{_SELECT} AND u.id = ANY(%(books)s::uuid[])"
    return window.by_time(
        tx, query, lambda row: _book(row, default_tier), workspace=actor.workspace_id, books=actor.grant.books
    )


def of_series(tx: Transaction, actor: Actor, series_id: str, window: Window, default_tier: str) -> Listing[Book]:
    query, values = f"{_SELECT} AND u.series_id = %(series)s", {"workspace": actor.workspace_id, "series": series_id}
    return window.by_time(
        tx, query, lambda row: _book(row, default_tier), column="created_at", oldest_first=True, **values
    )


def of_files(tx: Transaction, actor: Actor, file_ids: Sequence[str], default_tier: str) -> list[Book]:
    """The books that were made from these uploads, oldest first."""
    query = f"{_SELECT} AND coalesce(u.file_id, u.id) = ANY(%(files)s::uuid[]) ORDER BY u.created_at, u.id"
    rows = tx.all(query, workspace=actor.workspace_id, files=list(file_ids))
    return [_book(row, default_tier) for row in rows if actor.grant.has_book(row.id)]


def _book(row: Row, default_tier: str) -> Book:
    if row is None:
        raise not_found("book")
    left, translated, failed, excluded = (
        count or 0 for count in (row.pending, row.translated, row.failed, row.excluded)
    )
    work = progress.Work(row.steps or ["translate"], row.pages_at_step or {}, row.stretches_read)
    facts = Facts(
        state=row.state,
        translated=translated,
        failed=failed,
        job_funded=row.job_seconds is not None,
        job_running=bool(row.running or row.job_translated or work.pages_done(with_reading=False)),
        next_price_micros=row.job_first_price_micros or 0,
        balance_micros=row.balance_micros or 0,
        endpoint=row.endpoint or "ok",
        reading=bool(work.pages_unread) and not (row.job_translated or row.notes_offered),
        notes_offered=bool(row.notes_offered and row.review_notes),
    )
    now = status(facts)
    under_way = row.state == "processing" and now.waiting_on is None and now.blocked_on is None
    processing = row.submitted if under_way else 0
    pace = row.job_translated or 0, row.job_seconds, row.approved_seconds
    return Book(
        **vars(now),
        id=row.id,
        title=row.title or row.file_name,
        state=row.state,
        active_job=row.job_id and ActiveJob(id=row.job_id, state=job_state(facts), pages=row.job_pages),
        pages=PageCounts(
            total=left + translated + failed + excluded,
            pending=left - processing,
            processing=processing,
            translated=translated,
            failed=failed,
            excluded=excluded,
        ),
        tier=row.tier or default_tier,
        progress=Progress(
            fraction=progress.fraction(work, translated, left + translated + failed), reading=facts.reading
        ),
        reads="read" in work.steps,
        review_notes=bool(row.review_notes),
        quote=row.quote_micros or 0,
        charged=row.charged_micros or 0,
        notices=[_EARLIER_READER] if row.notices is None and row.format else row.notices or [],
        seconds_left=progress.seconds_left(work, left, *pace) if under_way else None,
        error={"failed": now.message, "rejected": row.error}.get(row.state),
        file_name=row.file_name,
        file_id=row.file_id,
        series_id=row.series_id,
        format=row.format,
        has_cover=bool(row.cover_type or row.cover_version),
        cover_version=row.cover_version,
        source_language=row.source_language,
        target_language=row.target_language,
        created_at=row.created_at,
        expires_at=row.expires_at,
        workspace_id=row.workspace_id,
    )


@requires(Permission.READ)
async def look_up(api: Context, actor: Caller, book_id: str) -> Book:
    """The only way to a `Book`, so a function that is given one need not ask whose it is."""
    if not actor.grant.has_book(book_id := identifier(book_id, "book")):
        raise not_found("book")
    return _book(await api.look_up(_SELECT_ONE, workspace=actor.workspace_id, id=book_id), api.default_tier)


async def reload(api: Api, book: Book) -> Book:
    return _book(await api.look_up(_SELECT_ONE, workspace=book.workspace_id, id=book.id), api.default_tier)


OwnBook = Annotated[Book, Depends(look_up)]
"""The book that the path names. Another workspace's is a 404."""


def require_pages(book: Book) -> None:
    if book.state == "importing":
        raise Problem(409, "book_importing", "This book is still being read. Wait until it is ready, then try again.")
    if not book.pages.total:
        raise Problem(
            409, f"book_{book.state}", book.error or "This book was cancelled before it was read. Upload it again."
        )


def on_its_way(response: Response, book_id: str) -> None:
    response.status_code = 202
    response.headers["Location"] = f"/v1/books/{book_id}"


async def command(
    api: Api,
    repeats: Repeats,
    response: Response,
    book: Book,
    body: object,
    attachment: Mapping[str, object] | None = None,
) -> Book:
    """Answers with the book after the command; or, as a 202, with the book as it is so far."""
    async with repeats.identify(book.workspace_id, (body, attachment)) as command_id:
        if not await commands.ask(api, body, book.id, book.workspace_id, command_id, attachment):
            on_its_way(response, book.id)
            return book
    return await reload(api, book)
