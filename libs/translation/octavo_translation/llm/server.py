"""An OpenAI-compatible server over HTTP. What goes wrong with a call is a reply like any other."""

from functools import cached_property
from typing import Any

import aiohttp
import pydantic_core
from yarl import URL

from octavo_translation.catalogue import Engine
from octavo_translation.llm.replies import EngineError, Reply

_MOST_BYTES = 20_000_000


class Server:
    def __init__(self, engine: Engine, api_key: str) -> None:
        url = URL(engine.url or "")
        self._base = url.with_path(url.path.rstrip("/").removesuffix("/chat/completions") or "/v1", keep_query=True)
        self._engine, self._model = engine, engine.model
        self._headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers=self._headers | {"Content-Type": "application/json"},
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=True,
        )

    async def send(self, body: dict[str, Any]) -> Reply:
        if self._model is None:
            match listed := await self.models(self._engine.timeout_seconds):
                case Reply(200, {"data": [{"id": str(only)}]}):
                    self._model = only
                case Reply(status) if status in (0, 408, 429) or status >= 500:
                    return listed
                case _:
                    raise EngineError("misconfigured", "The LLM server has no single model. Name one.")
        path = "chat/completions" if self._engine.chat else "completions"
        return await self._call(path, {"model": self._model} | body, self._engine.timeout_seconds)

    async def models(self, seconds: float) -> Reply:
        return await self._call("models", None, seconds)

    async def close(self) -> None:
        await self._session.close()

    async def _call(self, path: str, body: dict[str, Any] | None, seconds: float) -> Reply:
        try:
            async with self._session.request(
                "POST" if body else "GET",
                (self._base / path).with_query(self._base.query),
                data=body and pydantic_core.to_json(body),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=10),
            ) as response:
                raw = bytearray()
                while len(raw) <= _MOST_BYTES and (chunk := await response.content.readany()):
                    raw += chunk
        except aiohttp.ConnectionTimeoutError:
            return Reply(0)
        except TimeoutError:
            return Reply(408)
        except (aiohttp.ClientError, OSError, ValueError):
            return Reply(0)
        asked = response.headers.get("Retry-After", "")
        return Reply(response.status, parsed(bytes(raw)), min(float(asked), 3600) if asked.isdecimal() else 0)


def parsed(raw: bytes) -> Any:
    try:
        return pydantic_core.from_json(raw)
    except ValueError:
        return raw[:2000].decode(errors="replace")
