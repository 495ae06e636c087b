"""Finds the answer in a chat completion, among whatever thinking, chatter and fences surround it."""

import json
import re
from typing import Any

from octavo_translation.gate import Refused

_FILTERED = (
    "content_filter",
    "safety",
    "prohibited",
    "recitation",
    "blocklist",
    "spii",
    "sensitive",
    "refus",
    "guardrail",
)
_OPENING = re.compile(r'\{\s*"(?:segments|translations?|1)"\s*:|\[\s*"')
_KEY = re.compile(r'[{,]\s*"(\d{1,6})"\s*:\s*"')
_LAST_VALUE = re.compile(r'(.*?)"\s*,?\s*\}', re.DOTALL)
_BARE_QUOTE = re.compile(r'(\\.)|"', re.DOTALL)
_DECODER = json.JSONDecoder(strict=False)
_MOST_CANDIDATES = 20


def text(completion: object) -> str | Refused:
    """What the model wrote after its thinking."""
    match completion:
        case {"choices": [dict(choice), *_]} if filtered(choice):
            return Refused("declined")
        case {"choices": [{"finish_reason": "length" | "abort"}, *_]}:
            return Refused("cut_off")
        case {"choices": [{"message": {"refusal": str(refusal)}}, *_]} if refusal:
            return Refused("declined")
        case {"choices": [{"message": {"content": str(content)}} | {"text": str(content)}, *_]}:
            return content.rpartition("</think>")[2]
    return Refused("malformed")


def filtered(choice: dict[str, Any]) -> bool:
    """By prefix, since Gemini adds its reason to the word."""
    return any(str(choice.get(key)).lower().startswith(_FILTERED) for key in ("finish_reason", "native_finish_reason"))


def segments(completion: object) -> list[str] | Refused:
    content = text(completion)
    return content if isinstance(content, Refused) else _segments(content)


def record(completion: object, keys: tuple[str, ...]) -> dict[str, Any] | Refused:
    """The longest JSON object that begins with one of these keys."""
    if isinstance(content := text(completion), Refused):
        return content
    opening = re.compile(rf'\{{\s*"(?:{"|".join(keys)})"\s*:')
    return max(_values(content, opening), key=lambda value: len(str(value)), default=Refused("malformed"))


def _values(content: str, opening: re.Pattern[str]) -> list[Any]:
    found = []
    at = 0
    for _ in range(_MOST_CANDIDATES):
        if not (start := opening.search(content, at)):
            break
        try:
            value, at = _DECODER.raw_decode(content, start.start())
        except (ValueError, RecursionError):
            at = start.end()
        else:
            found.append(value)
    return found


def _segments(content: str) -> list[str] | Refused:
    if not content.strip():
        return Refused("empty")
    found = [_listed(value) for value in _values(content, _OPENING)]
    # Chatter may quote the format or a word, so the answer is the candidate with the most text.
    readable = [segments for segments in found if isinstance(segments, list)]
    if readable:
        return max(reversed(readable), key=lambda segments: sum(map(len, segments)))
    return found[-1] if found else _with_bare_quotes(content)


def _listed(value: object) -> list[str] | Refused:
    match value:
        case {"segments": inner} | {"translations": inner} | {"translation": inner}:
            return _listed(inner)
        case dict():
            numbers = [str(number) for number in range(1, len(value) + 1)]
            if value.keys() != set(numbers):
                return Refused("missing_segments")
            return _listed([value[number] for number in numbers])
        case list() if all(isinstance(item, str) for item in value):
            return value
    return Refused("malformed")


def _with_bare_quotes(content: str) -> list[str] | Refused:
    """Without structured output, models forget to escape the quotation marks of dialogue.

    The json-repair library ends a string at such a mark and drops the rest, so the numbered keys divide the text here.
    """
    parts = _KEY.split(content)
    if len(parts) < 3:
        return Refused("malformed")
    if not (last := _LAST_VALUE.match(parts[-1])):
        return Refused("cut_off")
    values = [value.rstrip().removesuffix('"') for value in parts[2:-1:2]] + [last[1]]
    quoted = ('"' + _BARE_QUOTE.sub(lambda found: found[1] or '\\"', value) + '"' for value in values)
    try:
        return _listed(dict(zip(parts[1::2], map(_DECODER.decode, quoted), strict=True)))
    except ValueError:
        return Refused("malformed")
