"""Reads of one row by its key, which most requests are made of: one round trip, on a plan that is kept."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import psycopg
from psycopg.rows import namedtuple_row

from octavo_database import Database, Row

_CONNECTIONS = 2
_REPLAN_SECONDS = 10
"""A plan made while a table was small must not outlive its growth."""


class Lookups:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._threads = ThreadPoolExecutor(_CONNECTIONS, "lookup")
        self._own = threading.local()

    def submit(self, query: str, values: Mapping[str, object]) -> Future[Row]:
        return self._threads.submit(self._read, query, values)

    def _read(self, query: str, values: Mapping[str, object]) -> Row:
        own = self._own
        if cursor := getattr(own, "cursor", None):
            try:
                if time.monotonic() > own.replan_at:
                    own.replan_at = time.monotonic() + _REPLAN_SECONDS
                    cursor.execute("DISCARD PLANS", prepare=False)
                return cursor.execute(query, values, prepare=True).fetchone()
            except (psycopg.OperationalError, psycopg.NotSupportedError):
                # The server restarted, or a migration changed what the plan returns. A read is safe to repeat.
                own.cursor = None
                cursor.connection.close()
        connection = self._database.connect()
        connection.autocommit = True
        connection.execute("SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off")
        own.cursor, own.replan_at = connection.cursor(row_factory=namedtuple_row), time.monotonic() + _REPLAN_SECONDS
        return own.cursor.execute(query, values, prepare=True).fetchone()
