"""What a server's reply means. Its errors can quote the book, so only their status may be logged or passed on."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from octavo_translation import completions
from octavo_translation.protocol import Failure

_FILTER = re.compile(
    r"content[ _-]?(?:filter|policy|management|exists risk)|moderation|prohibited|safety|flagged|guardrail|"
    r"invalid_prompt|data_?inspection|inappropriate|sensitive|responsibleai",
    re.I,
)
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|maximum context|too (?:long|large)|too many tokens", re.I)
_CACHE_FULL = re.compile(r"context size has been exceeded|kv cache", re.I)
_SETUP = re.compile(
    r"model_not_found|(?:invalid|unknown) model|model\b.{0,80}(?:not found|not exist)|api[ _]key|insufficient_quota",
    re.I,
)
_TIMEOUTS = (408, 504, 524)


class EngineError(Exception):
    """The message never quotes the book."""

    def __init__(self, kind: Failure, reason: str, reply: "Reply | None" = None) -> None:
        super().__init__(reason)
        self.kind: Failure = kind
        self.reply = reply


class Meaning(Enum):
    ANSWERED = auto()
    DECLINED = auto()
    TOO_LONG = auto()
    OVERLOADED = auto()
    """It timed out or ran out of memory, perhaps because of the requests beside it."""
    BUSY = auto()
    MISCONFIGURED = auto()
    REJECTED = auto()
    """Either this request is at fault, or all that are like it."""
    FAILED = auto()
    """Either this request upsets the server, or the server is down."""


@dataclass(frozen=True)
class Reply:
    status: int
    """The HTTP status; 0 if there was none, and 408 if our own time-out ended the wait."""
    body: Any = None
    retry_after: float = 0

    @cached_property
    def error(self) -> Any:
        """Gateways put a provider's error under a 200, at the top or in the choice."""
        match self.body:
            case {"error": error} | [{"error": error}, *_] if error:
                return error
            case {"choices": [{"error": error}, *_]} if error:
                return error
            case {"choices": [{"finish_reason": "error"} as choice, *_]} if not completions.filtered(choice):
                return "error"
        return None if 200 <= self.status < 300 else self.body or "error"

    @cached_property
    def complaint(self) -> str:
        """Only the start of each part, since the rest may quote the request."""
        if not isinstance(self.error, dict):
            return str(self.error or "")[:500]
        return " ".join(str(self.error.get(key, ""))[:500] for key in ("code", "type", "param", "message", "metadata"))

    @property
    def timed_out(self) -> bool:
        return self._code in _TIMEOUTS

    @cached_property
    def meaning(self) -> Meaning:
        status, complaint = self._code, self.complaint
        if self.error is None:
            match self.body:
                case {"choices": [_, *_]}:
                    return Meaning.ANSWERED
                case {"choices": [] | None} | {"object": "chat.completion"}:  # a filter has withheld the answer
                    return Meaning.DECLINED
            return Meaning.MISCONFIGURED
        if status != 401 and (self._moderated or (status != 429 and _FILTER.search(complaint))):
            return Meaning.DECLINED
        if status in _TIMEOUTS or (status >= 500 and _CACHE_FULL.search(complaint)):
            return Meaning.OVERLOADED
        if status == 413 or _TOO_LONG.search(complaint):
            return Meaning.TOO_LONG
        if status in (409, 425, 429):
            return Meaning.MISCONFIGURED if "insufficient_quota" in complaint else Meaning.BUSY
        if status in (400, 403, 422):
            return Meaning.MISCONFIGURED if _SETUP.search(complaint) else Meaning.REJECTED
        return Meaning.MISCONFIGURED if 300 <= status < 500 else Meaning.FAILED

    @cached_property
    def _code(self) -> int:
        inner = self.error.get("code") if isinstance(self.error, dict) else None
        return inner if self.status == 200 and type(inner) is int and 400 <= inner < 600 else self.status

    @property
    def _moderated(self) -> bool:
        match self.error:
            case {"metadata": {"reasons": _}}:
                return True
        return False


def thought_too_long(completion: Any, cap: int, expected_characters: int) -> bool:
    """Whether a model spent its cap on thinking, which a smaller page would not help."""
    match completion:
        case {"choices": [{"finish_reason": "length"} as choice, *_]}:
            message = choice.get("message") if isinstance(choice.get("message"), dict) else {}
            written = str(message.get("content") or choice.get("text") or "")
        case _:
            return False
    answer = written.rpartition("</think>")[2].partition("<think>")[0]
    match completion.get("usage"):
        case {"completion_tokens_details": {"reasoning_tokens": int(thinking)}} if thinking:
            return thinking > cap / 4
    shown = len(written) - len(answer) + len(str(message.get("reasoning_content") or message.get("reasoning") or ""))
    return shown > len(answer) or len(answer) < expected_characters / 4
