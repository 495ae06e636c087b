from pydantic import Field, field_validator

from octavo_runtime.settings import Settings
from octavo_translation.languages import Pairs, normalise

SMALL_MODEL_PAIRS = [("en", "de"), ("en", "fr"), ("en", "ro")]


class LanguageSettings(Settings):
    """Languages on offer"""

    language_pairs: str | None = None
    """The pairs that the engine translates, as in `en:de,de:en`, or `any`. Unset: English to German, French and
    Romanian with the small model, and any pair with another engine."""
    runpod_url: str | None = Field(None, repr=False)
    """The RunPod endpoint's base URL, ending in `/v2/ENDPOINT_ID`. Unset: the local worker."""
    llm_url: str | None = Field(None, repr=False)
    """The OpenAI-compatible server that the worker translates with. Unset: the small model."""

    @field_validator("language_pairs")
    @classmethod
    def _readable(cls, text: str | None) -> str | None:
        if text is not None:
            _read_pairs(text)
        return text

    def pairs(self) -> Pairs | None:
        """None means any pair."""
        if self.language_pairs is not None:
            return _read_pairs(self.language_pairs)
        return None if self.runpod_url or self.llm_url else list(SMALL_MODEL_PAIRS)


def _read_pairs(text: str) -> Pairs | None:
    if text.strip().lower() == "any":
        return None
    pairs = [pair.split(":") for pair in text.split(",") if pair.strip()]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise ValueError("write pairs as in en:de,en:fr, or write any")
    return [(normalise(source), normalise(target)) for source, target in pairs]
