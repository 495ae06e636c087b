"""Types that many routes share: money, text, IDs and paged lists."""

import base64
import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar
from uuid import UUID

from fastapi import Depends, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, PlainSerializer, TypeAdapter, WithJsonSchema

from octavo_api.web.problems import Problem, not_found
from octavo_database import Row, Transaction
from octavo_payments.money import dollars
from octavo_segments import NOT_IN_XML

T = TypeVar("T")


def _printable(text: str) -> str:
    if NOT_IN_XML.search(text):
        raise ValueError("it holds a control character")
    return text


hide_money: ContextVar[bool] = ContextVar("hide_money", default=False)
"""For the request being served. It is applied where amounts are written out, so that no route can forget it."""


def _shown(micros: int) -> str | None:
    return None if hide_money.get() else dollars(micros)


_DOLLARS = {"type": "string", "format": "decimal", "pattern": r"^-?[0-9]+\.[0-9]{6}$"}
Money = Annotated[int, PlainSerializer(_shown), WithJsonSchema(_DOLLARS, "serialization")]
"""Given in micro-USD, shown as a decimal string of USD."""
Price = Annotated[
    int, PlainSerializer(_shown), WithJsonSchema({"anyOf": [_DOLLARS, {"type": "null"}]}, "serialization")
]
"""The same, in what a proofreader can read too. For them it is null."""
Text = Annotated[str, AfterValidator(_printable)]


class Body(BaseModel):
    """A misspelt field is an error, rather than a request that does something else."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Resource(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


def identifier(text: str, what: str) -> str:
    try:
        return str(UUID(text))
    except ValueError:
        raise not_found(what) from None


class Listing(Resource, Generic[T]):
    # Pydantic would search the whole call stack for the source of each `Listing[...]`, which takes seconds at start-up.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[T]
    next_cursor: str | None


NUMBER = TypeAdapter(tuple[Annotated[int, Query(ge=0, lt=2**31)]])
TIME_AND_ID = TypeAdapter(tuple[datetime, UUID])


@dataclass(frozen=True)
class Window:
    """Keyset paging: a cursor is the sort key of the last item. Fetch `limit + 1` rows, and pass them to `listing`."""

    cursor: Annotated[str | None, Query(description="The `next_cursor` of the page before.", max_length=500)] = None
    limit: Annotated[int, Query(ge=1, le=1000)] = 200

    def after(self, key: TypeAdapter[Any], first: tuple[object, ...]) -> tuple[Any, ...]:
        if not self.cursor:
            return first
        try:
            return tuple(key.validate_json(base64.urlsafe_b64decode(self.cursor + "==")))
        except ValueError:
            raise Problem(422, "bad_cursor", "That cursor is not from this list. Start again without one.") from None

    def by_time(
        self,
        tx: Transaction,
        query: str | Sequence[str],
        show: Callable[[Row], T],
        /,
        *,
        column: str = "created_at",
        oldest_first: bool = False,
        **values: object,
    ) -> Listing[T]:
        """This page of the query's rows, which have an `id` and their time in `column`. Several queries are merged."""
        time, last = self.after(TIME_AND_ID, (None, None))
        beyond, order = (">", "ASC") if oldest_first else ("<", "DESC")
        first = f"ORDER BY {column} {order}, id {order} LIMIT %(limit)s"
        pages = [
            f"""(SELECT * FROM ({it}) listed
                 WHERE %(time)s::timestamptz IS NULL OR ({column}, id) {beyond} (%(time)s, %(last)s::uuid) {first})"""
            for it in ([query] if isinstance(query, str) else query)
        ]
        rows = tx.all(
            pages[0] if len(pages) == 1 else f"{' UNION ALL '.join(pages)} {first}",
            time=time,
            last=last,
            limit=self.limit + 1,
            **values,
        )
        return self.listing(rows, show, lambda row: (getattr(row, column), row.id))

    def listing(
        self, rows: Sequence[Row], show: Callable[[Row], T], key: Callable[[Row], tuple[object, ...]]
    ) -> Listing[T]:
        cursor = None
        if len(rows) > self.limit:
            last = json.dumps(key(rows[self.limit - 1]), default=str)
            cursor = base64.urlsafe_b64encode(last.encode()).decode().rstrip("=")
        return Listing(items=[show(row) for row in rows[: self.limit]], next_cursor=cursor)


Paging = Annotated[Window, Depends()]
