"""A workspace's series, and the books in them."""

from typing import Annotated

from fastapi import Depends

from octavo_api.access import activity
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.series import store as series_store
from octavo_api.series.schemas import Membership, Series, SeriesName
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction

_SELECT = """
    SELECT id, name, created_at, (SELECT count(*) FROM uploads WHERE series_id = s.id) AS books,
           ARRAY(SELECT target_language FROM uploads WHERE series_id = s.id
                 UNION SELECT language FROM guides WHERE series_id = s.id AND language IS NOT NULL ORDER BY 1) AS languages
    FROM series s WHERE workspace_id = %(workspace)s
"""


def _series(row: Row) -> Series:
    if row is None:
        raise not_found("series")
    return Series.model_validate(row, from_attributes=True)


@requires(Permission.ADD_BOOKS)
async def get_series(api: Context, actor: Caller, series_id: str) -> Series:
    """Its name, its languages and how many books it has."""
    wanted = identifier(series_id, "series")
    return _series(await api.look_up(f"{_SELECT} AND id = %(id)s", workspace=actor.workspace_id, id=wanted))


OwnSeries = Annotated[Series, Depends(get_series)]
"""The series that the path names. Another workspace's is a 404."""


@requires(Permission.ADD_BOOKS)
async def list_series(api: Context, actor: Caller, window: Paging) -> Listing[Series]:
    """Newest first."""
    return await api.run(lambda tx: window.by_time(tx, _SELECT, _series, workspace=actor.workspace_id))


@requires(Permission.ADD_BOOKS)
async def create_series(api: Context, actor: Caller, new: SeriesName, repeats: Idempotency) -> Series:
    """Its books share a glossary, a style and notes for each language. Pass its `id` as an upload's `series_id`."""
    statement = "INSERT INTO series VALUES (%(id)s, %(workspace)s, %(name)s) ON CONFLICT DO NOTHING"
    async with repeats.identify(actor.workspace_id, new) as series_id:
        await api.run(lambda tx: tx.execute(statement, id=series_id, workspace=actor.workspace_id, name=new.name))
    return await get_series(api, actor, series_id)


@requires(Permission.ADD_BOOKS)
async def rename_series(api: Context, actor: Caller, series: OwnSeries, new: SeriesName) -> Series:
    """Give it another name."""
    statement = "UPDATE series SET name = %(name)s WHERE id = %(id)s"
    await api.run(lambda tx: tx.execute(statement, id=series.id, name=new.name))
    return await get_series(api, actor, series.id)


@requires(Permission.ADD_BOOKS)
async def delete_series(api: Context, actor: Caller, series: OwnSeries) -> None:
    """Remove it with its glossaries, styles and notes. Its books stay."""

    def delete(tx: Transaction) -> None:
        if tx.execute("DELETE FROM series WHERE id = %(id)s", id=series.id):
            activity.record(tx, actor.workspace_id, "series_deleted", series.id)

    await api.run(delete)


@requires(Permission.ADD_BOOKS)
async def list_series_books(api: Context, actor: Caller, series: OwnSeries, window: Paging) -> Listing[Book]:
    """In the order of their upload."""
    return await api.run(books.of_series, actor, series.id, window, api.default_tier)


@requires(Permission.ADD_BOOKS)
async def set_book_series(api: Context, actor: Caller, book: OwnBook, membership: Membership) -> Book:
    """Put the book, in all its languages, into a series or take it out. It applies to every page sent from now on."""
    await api.run(series_store.join, actor.workspace_id, book.id, membership.series_id)
    return await books.reload(api, book)
