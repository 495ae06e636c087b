"""PostgreSQL as a service sees it: its own schema, under its own role, in plain SQL.

Parameters are written `%(name)s`. UUIDs are strings on both sides. A dict is sent as jsonb; wrap other JSON in `Jsonb`.
For many rows, pass `columns(...)` to one statement over `unnest`.
"""

import math
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from operator import itemgetter
from typing import Any, TypeAlias

import psycopg
import pydantic_core
import sqlalchemy
from psycopg import sql
from psycopg.abc import Buffer
from psycopg.types.array import ListDumper
from psycopg.types.json import Jsonb, JsonbDumper, set_json_loads
from psycopg.types.string import TextLoader

from octavo_database.settings import DatabaseSettings

__all__ = ["Database", "Jsonb", "Row", "Transaction", "columns", "records", "transient"]

Row: TypeAlias = Any
"""Has the columns of its query as attributes."""
_POOLED_IDLE_SECONDS = 20
_JSON_ONLY_ESCAPE = re.compile(rb'\\[^"]')


class Transaction:
    def __init__(self, connection: sqlalchemy.Connection) -> None:
        self._connection = connection

    def execute(self, statement: str, /, **values: object) -> int:
        """Returns the number of rows changed."""
        return self._connection.exec_driver_sql(statement, values).rowcount

    def all(self, query: str, /, **values: object) -> Sequence[Row]:
        return self._connection.exec_driver_sql(query, values).all()

    def stream(self, query: str, /, **values: object) -> Iterator[Row]:
        """From one snapshot, with only a few rows in memory."""
        with self._connection.exec_driver_sql(query, values, {"yield_per": 100}) as rows:
            yield from rows

    def first(self, query: str, /, **values: object) -> Row:
        """The first row, or None."""
        return self._connection.exec_driver_sql(query, values).first()

    def value(self, query: str, /, **values: object) -> Any:
        """The first column of the first row, or None."""
        return self._connection.exec_driver_sql(query, values).scalar()

    def values(self, query: str, /, **values: object) -> Sequence[Any]:
        """The first column of every row."""
        return self._connection.exec_driver_sql(query, values).scalars().all()

    def upsert(self, table: str, key: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Insert or update rows that all have the same columns, in the order given, in one statement."""
        if rows:
            names, values = ", ".join(rows[0]), ", ".join(f"excluded.{name}" for name in rows[0])
            self.execute(
                f"""INSERT INTO {table} ({names}) SELECT {names} FROM json_populate_recordset(NULL::{table}, %(rows)s::json)
                    ON CONFLICT ({key}) DO UPDATE SET ({names}) = ROW({values})""",
                rows=records(rows),
            )

    def keep_to_indexes(self) -> None:
        """For work on queues, whose statistics always lag: the planner takes a long one for empty, and scans all of it.

        Bitmap scans go too, as they visit every dead row again until the next vacuum. So write `OR` as `UNION` from here on.
        """
        self.now = self.value(  # saves most such transactions a round trip
            "SELECT now(), set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true)"
        )

    def notify(self, channel: str, payload: str = "") -> None:
        self.execute("SELECT pg_notify(%(channel)s, %(payload)s)", channel=channel, payload=payload)

    @cached_property
    def now(self) -> datetime:
        """The database's clock, the only one that counts: hosts' clocks may be skewed."""
        now: datetime = self.value("SELECT now()")
        return now


def columns(names: str, rows: Iterable[Sequence[object]]) -> dict[str, list[object]]:
    """Rows as one array per column: `columns("id page", rows)` feeds `unnest(%(id)s::uuid[], %(page)s::int[])`."""
    rows = list(rows)
    return {name: list(map(itemgetter(index), rows)) for index, name in enumerate(names.split())}


def records(rows: Iterable[object]) -> str:
    """Dicts or dataclasses as JSON, for `json_to_recordset`: where a column is itself a list, `columns` cannot carry it."""
    return pydantic_core.to_json(list(rows)).decode()


class _QuickListDumper(ListDumper):
    """Strings, integers or booleans are written as JSON writes them, in braces. psycopg would quote each item in Python."""

    def dump(self, obj: list[Any]) -> Buffer | None:
        if set(map(type, obj)) <= {str, int, bool, type(None)}:
            with suppress(pydantic_core.PydanticSerializationError):  # a lone surrogate, which psycopg reports
                if not _JSON_ONLY_ESCAPE.search(written := pydantic_core.to_json(obj)):
                    return b"{%s}" % written[1:-1]
        return super().dump(obj)


def transient(error: BaseException) -> bool:
    """Whether trying again can help: an outage, a deadlock, a time-out, a full disk."""
    if isinstance(error, sqlalchemy.exc.DBAPIError):
        # A read-only or timed-out session is what a failover or a freeze looks like.
        return (
            error.connection_invalidated
            or getattr(error.orig, "sqlstate", None) in ("25006", "25P03")
            or (
                isinstance(error, sqlalchemy.exc.OperationalError | sqlalchemy.exc.InterfaceError)
                and not (getattr(error.orig, "sqlstate", None) or "").startswith("54")  # a value past a fixed limit
            )
        )
    return isinstance(error, sqlalchemy.exc.TimeoutError | psycopg.OperationalError | OSError)


def _note_return(_connection: object, entry: sqlalchemy.pool.ConnectionPoolEntry) -> None:
    entry.info["returned_at"] = time.monotonic()


def _refuse_if_ending(_connection: object, entry: sqlalchemy.pool.ConnectionPoolEntry, _proxy: object) -> None:
    """The server ends a pooled connection that stays unused, since each costs it megabytes. The pool then makes another."""
    if time.monotonic() - entry.info.pop("returned_at", math.inf) > _POOLED_IDLE_SECONDS:
        raise sqlalchemy.exc.DisconnectionError


class Database:
    def __init__(self, schema: str, settings: DatabaseSettings | None = None) -> None:
        self.schema = schema
        self.settings = settings or DatabaseSettings.load()
        self.listen: Callable[[str, Callable[[str], None]], None] = lambda _channel, _callback: None
        """A `Listener` puts its own `on` here."""
        self._engine = sqlalchemy.create_engine(
            "postgresql+psycopg://",
            creator=lambda: self.connect(idle_seconds=_POOLED_IDLE_SECONDS + 5),
            pool_size=self.settings.database_connections,
            max_overflow=0,
            pool_timeout=20,
            pool_use_lifo=True,
            hide_parameters=True,
            use_native_hstore=False,
        )
        sqlalchemy.event.listen(self._engine, "checkin", _note_return)
        sqlalchemy.event.listen(self._engine, "checkout", _refuse_if_ending)

    def connect(self, idle_seconds: int = 0) -> psycopg.Connection[Any]:
        connection = psycopg.connect(
            self.settings.database_url.get_secret_value(),
            application_name=f"octavo-{self.schema}",
            connect_timeout=5,
            keepalives_idle=10,
            keepalives_interval=5,
            tcp_user_timeout=30_000,
        )
        connection.adapters.register_loader("uuid", TextLoader)
        connection.adapters.register_dumper(dict, JsonbDumper)
        connection.adapters.register_dumper(list, _QuickListDumper)
        set_json_loads(pydantic_core.from_json, connection)
        session = sql.SQL("""
            SET search_path = {schema}; SET timezone = 'UTC'; SET jit = off;
            SET idle_in_transaction_session_timeout = {idle}; SET statement_timeout = {statement};
            SET idle_session_timeout = {session};
            -- Queues swing between empty and long, and a plan kept from the one is ruinous on the other.
            SET plan_cache_mode = force_custom_plan;
            SELECT set_config('role', rolname, false) FROM pg_roles WHERE rolname = {role} AND pg_has_role(oid, 'MEMBER')
        """).format(
            schema=sql.Identifier(self.schema),
            idle=round(self.settings.transaction_idle_seconds * 1000),
            statement=round(self.settings.statement_seconds * 1000),
            session=idle_seconds * 1000,
            role=f"octavo_{self.schema}",
        )
        connection.execute(session)
        connection.commit()
        return connection

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Commits at the end of the block. Nothing slow belongs inside: an idle transaction is ended by the server."""
        with self._engine.begin() as connection:
            yield Transaction(connection)

    def ping(self) -> None:
        with self.transaction() as tx:
            tx.execute("SELECT 1")

    def close(self) -> None:
        self._engine.dispose()
