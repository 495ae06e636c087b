"""A book's status, at once or when it changes, so that a client need not keep asking."""

import re
from typing import Annotated

from fastapi import Header

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Bearer, Caller, identify
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.web.context import Context

_MOST_SECONDS = 30
_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,9})', re.IGNORECASE)
_PREFER = Header(
    description=f"`wait=N` holds the answer until the book changes, for N seconds and {_MOST_SECONDS} at most. "
    "A book that has ended, or that needs you, is given at once."
)


@requires(Permission.READ)
async def get_book(
    api: Context, actor: Caller, book: OwnBook, bearer: Bearer, prefer: Annotated[str, _PREFER] = ""
) -> Book:
    """Its state, price and progress, and what happens next."""
    if not (wait := _WAIT.search(prefer)) or _settled(book):
        return book

    async def changed() -> Book | None:
        now = await books.reload(api, book)
        return now if api.changes.closed or _standing(now) != _standing(book) else None

    later = await api.changes.until(book.id, changed, min(int(wait[1]), _MOST_SECONDS))
    return later if later and await identify(api, bearer) == actor else book  # a revoked key learns nothing later


def _settled(book: Book) -> bool:
    return book.blocked_on is not None or book.state in ("ready", "complete", "failed", "rejected", "cancelled")


def _standing(book: Book) -> Book:
    """Without the estimate, which changes with the clock."""
    return book.model_copy(update={"seconds_left": None})
