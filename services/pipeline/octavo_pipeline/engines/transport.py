"""HTTP to one RunPod endpoint, with no proxy and no redirects.

These calls are the pipeline's ceiling, and pyreqwest makes them outside Python at half of aiohttp's cost. But it refuses a
server's certificate that is marked as an authority, which is how `openssl req -x509` signs one, so aiohttp serves those.
"""

import asyncio
import logging
import ssl
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pyreqwest.client import Client, ClientBuilder
from pyreqwest.exceptions import ConnectError, PyreqwestError

if TYPE_CHECKING:
    import aiohttp

log = logging.getLogger(__name__)
_CONNECTIONS = 200


class Reply(NamedTuple):
    status: int
    retry_after: str
    content: bytes


class Transport:
    def __init__(self, base: str, key: str, seconds: float) -> None:
        self._base, self._seconds = base, seconds
        self._headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}".strip()}
        self._needs_openssl = False
        self._logged_cause: str | None = None

    async def send(self, method: str, path: str, content: bytes) -> Reply | None:
        """None if no whole reply came."""
        task = asyncio.current_task()
        assert task is not None
        cancellations = task.cancelling()
        reply = await self._send(method, path, content)
        if task.cancelling() > cancellations:  # pyreqwest drops a cancellation that comes together with its reply
            raise asyncio.CancelledError
        return reply

    async def _send(self, method: str, path: str, content: bytes) -> Reply | None:
        if self._needs_openssl:
            return await self._send_by_aiohttp(method, path, content)
        try:
            request = self._client.request(method, self._base + path)
            if method == "POST":
                request = request.header("Content-Length", str(len(content))).body_bytes(content)  # even of nothing
            response = await request.build().send()
            self._logged_cause = None
            return Reply(response.status, response.get_header("Retry-After") or "", bytes(await response.bytes()))
        except ConnectError as error:
            cause = causes[-1]["message"] if (causes := error.details["causes"]) else error.message
            if "CaUsedAsEndEntity" in cause:
                self._needs_openssl = True
                return await self._send_by_aiohttp(method, path, content)
            self._log(cause)
        except (PyreqwestError, ValueError):
            pass
        return None

    async def close(self) -> None:
        if "_client" in vars(self):  # making one can fail
            await self._client.close()
        if "_session" in vars(self):
            await self._session.close()

    def _log(self, cause: str) -> None:
        if cause != self._logged_cause:
            log.warning("No connection could be made to an endpoint", extra={"cause": cause})
            self._logged_cause = cause

    @cached_property
    def _client(self) -> Client:
        limit = timedelta(seconds=self._seconds)
        return (
            ClientBuilder()
            .default_headers(self._headers)
            .follow_redirects(False)
            .no_proxy()
            .danger_accept_invalid_certs(self._base.startswith("http://"))  # or plain HTTP would need a trust store too
            .max_connections(_CONNECTIONS)
            .pool_idle_timeout(timedelta(seconds=15))
            .pool_timeout(limit)
            .timeout(limit)
            .build()
        )

    @cached_property
    def _session(self) -> "aiohttp.ClientSession":
        import aiohttp

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=_CONNECTIONS, ssl=ssl.create_default_context()),
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=self._seconds),
        )

    async def _send_by_aiohttp(self, method: str, path: str, content: bytes) -> Reply | None:
        import aiohttp

        try:
            async with self._session.request(
                method, self._base + path, data=content or None, allow_redirects=False
            ) as response:
                self._logged_cause = None
                return Reply(response.status, response.headers.get("Retry-After", ""), await response.read())
        except aiohttp.ClientConnectorError as error:
            self._log(str(error))
        except (aiohttp.ClientError, OSError, ValueError):
            pass
        return None
