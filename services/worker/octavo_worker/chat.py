"""A client for chat completions that learns what its server accepts. A server's errors can quote the book, so
only their status leaves this module."""

import asyncio
import re
import time
from itertools import count
from typing import Any

import httpx

from octavo_runtime.backoff import backoff
from octavo_worker.engine import EngineError
from octavo_worker.settings import LlmSettings

Json = dict[str, Any]

_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|maximum context|too (?:long|large)|too many tokens", re.I)
_UNKNOWN_MODEL = re.compile(r"model_not_found|(?:invalid|unknown) model|model\b.{0,80}(?:not found|not exist)", re.I)
_BAD_KEY = re.compile(r"api[ _]key", re.I)
_FORMAT = re.compile(r"response_format|json_schema|json_object|grammar|structured", re.I)
_GREETING = {"messages": [{"role": "user", "content": "Say yes."}]}


class TooLong(Exception):
    """The request does not fit the model."""


class Chat:
    def __init__(self, settings: LlmSettings) -> None:
        key = settings.llm_api_key
        url = httpx.URL(settings.llm_url or "")
        self._client = httpx.AsyncClient(
            base_url=url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") or "/v1", query=None),
            params=url.params,
            headers={"Authorization": f"Bearer {key.get_secret_value().strip()}"} if key else None,
            timeout=httpx.Timeout(settings.llm_timeout_seconds, connect=min(10, settings.llm_timeout_seconds)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=settings.llm_concurrency),
        )
        self._settings = settings
        self._model = settings.llm_model
        self._lacks: set[str] = set()

    async def complete(self, request: Json) -> object:
        self._model = self._model or await self._only_model()
        lacks = set(self._lacks)
        while not (response := await self._post(request, lacks)).is_success:
            complaint = response.text[:2000]
            if response.status_code == 413 or _TOO_LONG.search(complaint):
                if "room" in lacks:
                    raise TooLong
                lacks.add("room")  # some servers count the longest answer allowed against the context
            elif _UNKNOWN_MODEL.search(complaint) or _BAD_KEY.search(complaint):
                raise _misconfigured(response)
            elif feature := _suspect(response.status_code, complaint, lacks):
                lacks.add(feature)
            else:
                raise await self._blame(response, request, lacks)
        self._lacks |= lacks - {"room"}
        try:
            completion = response.json()
        except ValueError:
            completion = None
        match completion:
            case {"choices": list()}:
                return completion
            case {"error": _}:  # gateways report their upstream's outage under a 200
                raise EngineError("capacity", "The LLM server answered with an error.")
        raise EngineError("misconfigured", "The answer is no chat completion. Check OCTAVO_LLM_URL.")

    async def _blame(self, response: httpx.Response, request: Json, lacks: set[str]) -> EngineError:
        """A server that answers a greeting, and then fails this page again, has a fault with the page."""
        reason = f"The LLM server answered HTTP {response.status_code}."
        greeted = (await self._post(_GREETING | {"max_tokens": 16}, lacks - {"room"})).is_success
        if response.status_code < 500:
            return EngineError("failed", reason) if greeted else _misconfigured(response)
        page_fails = greeted and not (await self._post(request, lacks)).is_success
        return EngineError("failed" if page_fails else "capacity", reason)

    async def _only_model(self) -> str:
        response = await self._send("GET", "models", None)
        if response.status_code >= 500:
            raise EngineError("capacity", f"The LLM server answered HTTP {response.status_code}.")
        try:
            (model,) = response.json()["data"]
            return str(model["id"])
        except (ValueError, KeyError, TypeError):
            raise EngineError("misconfigured", "The LLM server has no single model. Set OCTAVO_LLM_MODEL.") from None

    async def _post(self, request: Json, lacks: set[str]) -> httpx.Response:
        body = request | {"model": self._model}
        if "json_schema" in lacks and "response_format" in body:
            body["response_format"] = None if "json_object" in lacks else {"type": "json_object"}
        if "room" in lacks or "max_tokens" in lacks:
            body["max_tokens"] = None
        if "temperature" in lacks:
            body["temperature"] = None
        body |= self._settings.llm_options
        return await self._send("POST", "chat/completions", {k: v for k, v in body.items() if v is not None})

    async def _send(self, method: str, path: str, body: Json | None) -> httpx.Response:
        """Returns a success, or a failure that may be due to this very request."""
        deadline = time.monotonic() + self._settings.llm_patience_seconds
        for failures in count(1):
            pause = backoff(failures, first=0.5, most=10)
            try:
                response = await self._client.request(method, path, json=body)
            except httpx.RequestError as error:
                reason = f"The LLM server did not answer ({type(error).__name__}). Is it running at OCTAVO_LLM_URL?"
            else:
                if response.is_success or response.status_code in (400, 413, 422, 500, 501):
                    return response
                busy = response.status_code in (408, 409, 425, 429) or response.status_code > 500
                if not busy or "insufficient_quota" in response.text:
                    raise _misconfigured(response)
                reason = f"The LLM server answered HTTP {response.status_code}."
                if re.fullmatch(r"[0-9]{1,6}", asked := response.headers.get("Retry-After", "")):
                    pause = max(pause, int(asked))
            if time.monotonic() + pause > deadline:
                break
            await asyncio.sleep(pause)
        raise EngineError("capacity", reason)


def _suspect(status: int, complaint: str, lacks: set[str]) -> str | None:
    """The next feature to do without. Not every server says which one it minds."""
    suspects = [name for name in ("max_tokens", "temperature") if name in complaint]
    if status != 500 or _FORMAT.search(complaint):
        suspects += ["json_schema", "json_object"]
    return next((name for name in suspects if name not in lacks), None)


def _misconfigured(response: httpx.Response) -> EngineError:
    return EngineError(
        "misconfigured",
        f"The LLM server answered HTTP {response.status_code}. "
        "Check OCTAVO_LLM_URL, OCTAVO_LLM_MODEL, OCTAVO_LLM_API_KEY and the account's credit.",
    )
