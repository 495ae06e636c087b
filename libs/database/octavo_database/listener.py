"""Wake-ups through LISTEN/NOTIFY. They are lost while the connection is down, so every listener also polls."""

import select
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import psycopg
from psycopg import sql

from octavo_database import Database
from octavo_runtime.service import Service


class Listener:
    def __init__(self, service: Service, database: Database) -> None:
        self._service, self._database = service, database
        self._callbacks: dict[str, list[Callable[[str], None]]] = defaultdict(list)
        self._connection: psycopg.Connection[Any] | None = None
        service.loop("listener", self._step, every=0)
        database.listen = self.on

    def on(self, channel: str, callback: Callable[[str], None]) -> None:
        """Before the service starts. The callback gets the payload, or nothing after a gap, and must not block."""
        self._callbacks[channel].append(callback)

    def _step(self) -> bool:
        if self._connection is None or self._connection.closed:
            connection = self._database.connect()
            connection.autocommit = True
            for channel in self._callbacks:
                connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
            self._connection = connection
            for callback in (it for callbacks in self._callbacks.values() for it in callbacks):
                callback("")  # for whatever was missed
        # psycopg's own wait comes round ten times a second.
        sockets = [self._connection.fileno(), self._service.stopped.fileno()]
        select.select(sockets, [], [], self._service.settings.stall_seconds / 4)
        for notice in self._connection.notifies(timeout=0):
            for callback in self._callbacks[notice.channel]:
                callback(notice.payload)
        return True
