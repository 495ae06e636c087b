"""The state of every page in one small answer, however long the book."""

from fastapi import APIRouter

from octavo_api.books import OwnBook
from octavo_api.context import Context
from octavo_api.routes.pages import PageState
from octavo_api.shapes import Listing, Resource

router = APIRouter(prefix="/v1/books/{book_id}", tags=["Pages"])


class PageRun(Resource):
    first_page: int
    last_page: int
    state: PageState
    flagged: bool
    """Whether a proofreader should look at them."""


@router.get("/map")
async def get_page_map(api: Context, book: OwnBook) -> Listing[PageRun]:
    """Runs of neighbouring pages that are in the same state, in reading order."""
    query = """SELECT min(number) AS first_page, max(number) AS last_page, state, flagged FROM (
                   SELECT *, number - row_number() OVER (PARTITION BY state, flagged ORDER BY number) AS run
                   FROM (SELECT number, state, flags <> '{}' AS flagged FROM pipeline.pages_view WHERE book_id = %(id)s) pages
               ) runs GROUP BY state, flagged, run ORDER BY 1"""
    rows = await api.run(lambda tx: tx.all(query, id=book.id))
    return Listing(items=[PageRun(**row._mapping) for row in rows], next_cursor=None)
