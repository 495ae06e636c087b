"""A workspace's people and keys."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from urllib.parse import quote

from octavo.client.models import Resource
from octavo.client.session import Session


class Member(Resource):
    id: str
    email: str
    role: str
    book_ids: list[str] | None
    state: str


class Key(Resource):
    id: str
    role: str
    book_ids: list[str] | None
    api_key: str


class Activity(Resource):
    time: datetime
    actor: str
    action: str
    subject: str | None
    book_id: str | None
    amount: Decimal | None


def _access(role: str, book_ids: Sequence[str] | None) -> dict[str, object]:
    return {"role": role, "book_ids": None if book_ids is None else list(book_ids)}


class People(Session):
    """A role is `owner`, `editor` or `proofreader`. No `book_ids` means all books, but for a proofreader none."""

    def members(self) -> Iterator[Member]:
        return (Member(**item) for item in self.items("/v1/members"))

    def invite(self, email: str, role: str, book_ids: Sequence[str] | None = None) -> Member:
        return Member(**self.request("POST", "/v1/members", json={"email": email} | _access(role, book_ids)))

    def change_member(self, member_id: str, role: str, book_ids: Sequence[str] | None = None) -> Member:
        return Member(**self.request("PUT", f"/v1/members/{quote(member_id, safe='')}", json=_access(role, book_ids)))

    def remove_member(self, member_id: str) -> None:
        self.request("DELETE", f"/v1/members/{quote(member_id, safe='')}")

    def create_key(
        self, name: str, role: str = "owner", book_ids: Sequence[str] | None = None, *, member_id: str | None = None
    ) -> Key:
        """With a `member_id`, it ends when that person is removed."""
        body = {"name": name, "member_id": member_id} | _access(role, book_ids)
        return Key(**self.request("POST", "/v1/keys", json=body))

    def activity(self) -> Iterator[Activity]:
        return (Activity(**item) for item in self.items("/v1/activity"))
