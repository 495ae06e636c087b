"""What a request handler works with. Handlers are async, and reach the database through `Api.run`."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated, Concatenate, ParamSpec, TypeVar
from urllib.parse import urlsplit

from fastapi import Depends, Request

import octavo_blobs
from octavo_api.settings import ApiSettings, ConsoleSettings, GatewaySettings
from octavo_api.web import turns
from octavo_api.web.changes import Changes
from octavo_api.web.lookups import Lookups
from octavo_api.web.problems import unavailable
from octavo_api.web.rate_limits import RateLimits
from octavo_api.web.turns import HeavyTurns, Turns
from octavo_database import Row, Transaction, transient
from octavo_messaging.node import Node
from octavo_payments import shop
from octavo_payments.settings import FreeWorkSettings
from octavo_translation import catalogue

P = ParamSpec("P")
T = TypeVar("T")


class Api:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.settings = ApiSettings.load()
        self.shop, self.free_work = shop.load(), FreeWorkSettings.load()
        self.catalogue = catalogue.load()
        self.language_pairs = self.catalogue.pairs()
        self.default_tier = self.catalogue.offers[0].name
        self.blobs = octavo_blobs.connect()
        self.changes = Changes()
        self.exports = asyncio.Semaphore(self.settings.export_concurrency)
        self.export_turns = Turns(max(1, self.settings.export_concurrency - 1))
        self.turns = HeavyTurns()
        """For work on a whole glossary, and the like."""
        self.console = ConsoleSettings.load()
        self.gateway = GatewaySettings.load()
        self.public_url = node.service.settings.public_url.rstrip("/")
        self.prefix = urlsplit(self.public_url).path
        self.limits = RateLimits(node.database, self.settings)
        self._lookups = Lookups(node.database)
        threads = max(1, node.database.settings.database_connections - 2)
        self._threads, self._thread_turns = ThreadPoolExecutor(threads, "request"), Turns(max(1, threads // 3))
        node.listener.on("changes", self.changes.announce)

    async def run(self, work: Callable[Concatenate[Transaction, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`work(tx, ...)` in one transaction. An outage becomes a 503."""

        def transact() -> T:
            with self.node.database.transaction() as tx:
                return work(tx, *args, **kwargs)

        async with self._thread_turns.of(turns.workspace.get()):
            return await self._wait(self._threads.submit(contextvars.copy_context().run, transact))

    async def look_up(self, query: str, /, **values: object) -> Row:
        """One row by its key, or None, at a fraction of the cost of a transaction."""
        return await self._wait(self._lookups.submit(query, values))

    async def _wait(self, work: Future[T]) -> T:
        try:
            async with asyncio.timeout(self.settings.database_wait_seconds):
                return await asyncio.wrap_future(work)
        except Exception as error:
            if transient(error):
                raise unavailable() from error
            raise


async def _api(request: Request) -> Api:
    api: Api = request.app.state.api
    return api


Context = Annotated[Api, Depends(_api)]
