"""The form of request that a server accepts. They differ, and few say how, so it is learnt from their refusals."""

import re
from dataclasses import dataclass, replace
from typing import Any

_FORMAT = re.compile(r"response_format|json_schema|json_object|grammar|structured", re.I)
_CAP = re.compile(r"max_(?:completion_|output_)?tokens")
_A_LIMIT = re.compile(r"too large|less than|at most|maximum|exceed|range|<=", re.I)
_FORMATS = ("json_schema", "json_object", None)
_LEAST_CAP = 256


@dataclass(frozen=True)
class Dialect:
    cap_name: str = "max_tokens"
    most_tokens: int = 131_072
    temperature: bool = True
    response_format: str | None = "json_schema"

    def body(self, request: dict[str, Any], cap: int, options: dict[str, Any]) -> dict[str, Any]:
        """The operator's options come last, and a null among them removes a field."""
        body = request | {"max_tokens": min(cap, self.most_tokens)}
        if "response_format" in body and self.response_format != "json_schema":
            body["response_format"] = self.response_format and {"type": self.response_format}
        body |= options
        if "max_completion_tokens" in options or self.cap_name != "max_tokens":
            body.setdefault("max_completion_tokens", body.pop("max_tokens"))
        if not self.temperature:
            body["temperature"] = None
        return {key: value for key, value in body.items() if value is not None}

    def after_refusal(self, complaint: str, *, guess: bool) -> "Dialect | None":
        """The next form to try. With `guess`, also when the server does not say what it minds."""
        if _CAP.search(complaint) and self.cap_name == "max_tokens":
            return replace(self, cap_name="max_completion_tokens")
        if "temperature" in complaint and self.temperature:
            return replace(self, temperature=False)
        if self.response_format and (guess or _FORMAT.search(complaint)):
            return replace(self, response_format=_FORMATS[_FORMATS.index(self.response_format) + 1])
        return None


def cap_too_high(complaint: str) -> bool:
    """Whether it names a limit of the model's answers, which holds for every request."""
    return bool(_CAP.search(complaint) and _A_LIMIT.search(complaint)) and "context" not in complaint


def lower_cap(cap: int, complaint: str) -> int | None:
    """The limit that the server names, or else half."""
    named = [number for number in map(int, re.findall(r"\b\d{3,7}\b", complaint)) if _LEAST_CAP <= number < cap]
    lower = max(named) if named and cap_too_high(complaint) else cap // 2
    return lower if lower >= _LEAST_CAP else None
