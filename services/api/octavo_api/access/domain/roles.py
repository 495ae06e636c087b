"""What each role may do. This is the only place that knows."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Literal
from uuid import UUID

Role = Literal["owner", "editor", "proofreader"]


class Permission(Enum):
    """Each value completes the sentence "You may not ..."."""

    READ = "read books"
    CORRECT = "correct, approve or comment on pages"
    SPEND = "see prices, or start, guide or delete a book"
    ADD_BOOKS = "upload books, or use what all of the workspace's books share"
    TOP_UP = "pay in, or see the statement"
    WITHDRAW = "take money out, or use saved cards"
    MANAGE = "manage people, keys, mail, webhooks or the workspace itself"
    OPERATE = "use the operator's routes"


_ON_A_BOOK = frozenset({Permission.READ, Permission.CORRECT, Permission.SPEND})
_OF_ROLE = {
    "owner": frozenset(Permission) - {Permission.OPERATE},
    "editor": _ON_A_BOOK | {Permission.ADD_BOOKS, Permission.TOP_UP},
    "proofreader": _ON_A_BOOK - {Permission.SPEND},
    "operator": frozenset({Permission.OPERATE}),
}


@dataclass(frozen=True)
class Grant:
    """A role, on all of a workspace's books or on some."""

    role: Role | Literal["operator"] = "owner"
    book_ids: frozenset[str] | None = None

    @classmethod
    def of(cls, role: Role, book_ids: Iterable[str | UUID] | None) -> "Grant":
        """No list means every book, except that a proofreader has only those that were given to them."""
        return cls(role, None if book_ids is None and role != "proofreader" else frozenset(map(str, book_ids or ())))

    @cached_property
    def permissions(self) -> frozenset[Permission]:
        """Whoever is limited to some books can do nothing to the workspace, or they could lift their own limit."""
        permissions = _OF_ROLE.get(self.role, frozenset())  # a later release may have more roles
        return permissions if self.book_ids is None else permissions & _ON_A_BOOK

    @property
    def books(self) -> list[str] | None:
        """For a query or an answer."""
        return None if self.book_ids is None else sorted(self.book_ids)

    def has_book(self, book_id: str) -> bool:
        return self.book_ids is None or book_id in self.book_ids

    def covers(self, other: "Grant") -> bool:
        books = self.book_ids is None or (other.book_ids is not None and other.book_ids <= self.book_ids)
        return books and other.permissions <= self.permissions
