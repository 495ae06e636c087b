"""Gets one completion from a server, learning what it accepts, and telling the server's faults from the page's.

The test of whose fault it is, is always the same: a request of the same form with one harmless sentence.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from octavo_runtime.backoff import backoff
from octavo_translation.catalogue import Engine
from octavo_translation.llm.dialect import Dialect, cap_too_high, lower_cap
from octavo_translation.llm.replies import EngineError, Meaning, Reply, thought_too_long
from octavo_translation.llm.window import Concurrency, Window
from octavo_translation.usage import Usage

Json = dict[str, Any]
Send = Callable[[Json], Awaitable[Reply]]

_THINKING_TOKENS = (0, 4096, 16_384, 65_536)
_TRIES = {Meaning.REJECTED: 2, Meaning.FAILED: 4, Meaning.OVERLOADED: 1}
"""How often a page fails beside a passing test before the fault is its own. A flaky server's errors come by chance."""


class TooLong(Exception):
    """The request does not fit the model."""


class Declined(Exception):
    """The server will not take this text."""


@dataclass(frozen=True)
class Question:
    kind: str
    """Requests of one kind have one form."""
    request: Json
    test: Callable[[], Json]
    expected_characters: int


@dataclass
class _Try:
    dialect: Dialect
    cap: int
    failures: int = 0
    lowered: bool = False
    """Whether the cap was lowered for this request, since the context has no more room."""
    crowded_out: tuple[Concurrency, bool] | None = None
    """What ran beside it when it failed, and whether by a time-out. It then runs alone."""
    began: float = field(default_factory=time.monotonic)


class Chat:
    def __init__(self, engine: Engine, patience_seconds: float) -> None:
        self.window = Window(engine.window, engine.timeout_seconds)
        self._options, self._patience_seconds = engine.options, patience_seconds
        self._dialects: dict[str, Dialect] = defaultdict(Dialect)
        self._thinking_tokens = 0

    async def complete(self, question: Question, send: Send, usage: Usage) -> object:
        known = self._dialects[question.kind]
        this = _Try(known, question.request["max_tokens"] + self._thinking_tokens)

        async def post(request: Json, dialect: Dialect, cap: int) -> tuple[Reply, Concurrency]:
            async with self.window.place(alone=this.crowded_out is not None) as concurrency:
                since = time.monotonic()
                reply = await send(dialect.body(request, cap, self._options))
                if reply.meaning == Meaning.ANSWERED:
                    self.window.answered(since)
            usage.count_tokens(reply.body.get("usage") if isinstance(reply.body, dict) else None)
            return reply, concurrency

        async def test(dialect: Dialect) -> Reply:
            request = question.test()
            return (await post(request, dialect, request["max_tokens"]))[0]

        while True:
            reply, concurrency = await post(question.request, this.dialect, this.cap)
            if reply.meaning != Meaning.ANSWERED:
                await self._prepare_next(question, this, reply, concurrency, test)
                continue
            if this.crowded_out:
                self.window.shrink(this.crowded_out[0], timed_out=this.crowded_out[1])
                this.crowded_out = None
            if this.dialect != known:
                # A passing spell of errors must not cost every later page its structured output.
                guessed = this.dialect.response_format != known.response_format
                fuller = replace(this.dialect, response_format=known.response_format)
                mistaken = guessed and (await test(fuller)).meaning == Meaning.ANSWERED
                self._dialects[question.kind] = known = this.dialect = fuller if mistaken else this.dialect
            if not self._raise_cap(question, this, reply):
                return reply.body

    def _raise_cap(self, question: Question, this: _Try, reply: Reply) -> bool:
        cap, plain_cap = min(this.cap, this.dialect.most_tokens), question.request["max_tokens"]
        more = next((tokens for tokens in _THINKING_TOKENS if plain_cap + tokens > this.cap), None)
        fixed = cap < this.cap or this.lowered or self._options.keys() & {"max_tokens", "max_completion_tokens"}
        if fixed or more is None or not thought_too_long(reply.body, cap, question.expected_characters):
            return False
        self._thinking_tokens, this.cap = max(self._thinking_tokens, more), plain_cap + more
        return True

    async def _prepare_next(
        self,
        question: Question,
        this: _Try,
        reply: Reply,
        concurrency: Concurrency,
        test: Callable[[Dialect], Awaitable[Reply]],
    ) -> None:
        """Changes what the next try sends, or raises."""
        meaning, cap = reply.meaning, min(this.cap, this.dialect.most_tokens)
        if meaning == Meaning.DECLINED:
            raise Declined
        if meaning in (Meaning.TOO_LONG, Meaning.REJECTED) and cap_too_high(reply.complaint):
            if not (lower := lower_cap(cap, reply.complaint)):
                raise _misconfigured(reply)
            this.dialect = replace(this.dialect, most_tokens=lower)
        elif meaning == Meaning.OVERLOADED and concurrency.crowded and not this.crowded_out:
            this.crowded_out = concurrency, reply.timed_out
        elif meaning == Meaning.TOO_LONG or (meaning == Meaning.OVERLOADED and not reply.timed_out):
            # Some servers count the longest answer allowed against the context.
            lower = lower_cap(cap, "")
            if not lower or lower < question.request["max_tokens"] / 4:
                raise TooLong
            this.cap, this.lowered = lower, True
        elif meaning in (Meaning.BUSY, Meaning.MISCONFIGURED):
            await self._blame_server(this, reply)
        elif (tested := await test(this.dialect)).meaning != Meaning.ANSWERED:
            await self._blame_server(this, tested)
        else:
            this.failures += 1
            if this.failures >= _TRIES[meaning]:
                if reply.status in (200, 403) and meaning != Meaning.OVERLOADED:
                    raise Declined
                raise EngineError("failed", f"The LLM server {_did(reply)} for this page alone.", reply)
            await asyncio.sleep(backoff(this.failures, first=0.2, most=2))

    async def _blame_server(self, this: _Try, reply: Reply) -> None:
        if reply.meaning in (Meaning.REJECTED, Meaning.FAILED):
            guess = reply.meaning == Meaning.REJECTED and reply.status != 403
            if (guess or reply.status in (500, 501)) and (
                other := this.dialect.after_refusal(reply.complaint, guess=guess)
            ):
                this.dialect = other
                return
        if reply.meaning not in (Meaning.BUSY, Meaning.FAILED, Meaning.OVERLOADED):
            raise _misconfigured(reply)
        waited = time.monotonic() - this.began
        pause = max(reply.retry_after, min(max(waited, 0.5), 10))
        if waited + pause > self._patience_seconds:
            raise EngineError("capacity", f"The LLM server {_did(reply)}.", reply)
        await asyncio.sleep(pause)


def _did(reply: Reply) -> str:
    if reply.timed_out:
        return "timed out"
    return {0: "did not answer", 200: "answered with an error"}.get(reply.status, f"answered HTTP {reply.status}")


def _misconfigured(reply: Reply) -> EngineError:
    said = "gave no chat completion" if reply.error is None else _did(reply)
    return EngineError("misconfigured", f"The LLM server {said}. Check its URL, model and key, and your credit.", reply)
