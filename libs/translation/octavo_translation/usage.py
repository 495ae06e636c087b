"""What calls to an engine consumed."""

from dataclasses import dataclass, fields


@dataclass
class Usage:
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    """Part of the input."""
    output_tokens: int = 0
    reasoning_tokens: int = 0
    """Part of the output."""
    milliseconds: int = 0

    def add(self, other: "Usage") -> None:
        for name in _NAMES:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def count_tokens(self, reported: object) -> None:
        """Adds a `usage` object in OpenAI's form, which may be absent or anything."""
        if not reported:
            return
        read, written = _number(reported, "prompt_tokens"), _number(reported, "completion_tokens")
        reasoning = _number(reported, "completion_tokens_details", "reasoning_tokens")
        cached = _number(reported, "prompt_tokens_details", "cached_tokens")
        # Gemini bills its thinking as output, and counts it only in the total.
        unlisted = max(0, _number(reported, "total_tokens") - read - written)
        self.input_tokens += read
        self.cached_tokens += min(read, cached or _number(reported, "prompt_cache_hit_tokens"))
        self.output_tokens += written + unlisted
        self.reasoning_tokens += reasoning or unlisted

    def tokens(self) -> dict[str, object]:
        """In OpenAI's form, which our worker reports too."""
        return {
            "prompt_tokens": self.input_tokens,
            "prompt_tokens_details": {"cached_tokens": self.cached_tokens},
            "completion_tokens": self.output_tokens,
            "completion_tokens_details": {"reasoning_tokens": self.reasoning_tokens},
        }


_NAMES = [field.name for field in fields(Usage)]


def _number(value: object, *path: str) -> int:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, int) and 0 <= value < 10**9 else 0
