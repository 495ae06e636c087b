from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, field_validator

from octavo_runtime.settings import Settings
from octavo_translation.languages import Pairs, normalise

SMALL_MODEL_PAIRS = [("en", "de"), ("en", "fr"), ("en", "ro")]
_URL = r"^https?://[^/\s]+\S*$"


class LanguageSettings(Settings):
    """Languages on offer"""

    language_pairs: str | None = None
    """The pairs that the engine translates, as in `en:de,de:en`, or `any`. Unset: English to German, French and
    Romanian with the small model, and any pair with another engine."""
    runpod_url: str | None = Field(None, pattern=_URL, repr=False)
    """The RunPod endpoint's base URL, ending in `/v2/ENDPOINT_ID`. Unset: the local worker."""
    llm_url: str | None = Field(None, pattern=_URL, repr=False)
    """An OpenAI-compatible server to translate with. Unset: the small model."""

    @field_validator("language_pairs")
    @classmethod
    def _readable(cls, text: str | None) -> str | None:
        if text is not None:
            read_pairs(text)
        return text

    def pairs(self) -> Pairs | None:
        """None means any pair."""
        if self.language_pairs is not None:
            return read_pairs(self.language_pairs)
        return None if self.runpod_url or self.llm_url else list(SMALL_MODEL_PAIRS)


class CatalogueSettings(Settings):
    """Engines and tiers"""

    catalogue: Path | None = None
    """A TOML file of engines and tiers. With it, the settings that describe one engine and one price are not used."""
    worker_url: str | None = Field(None, pattern=_URL)
    """The worker that engines of the kind `local` use, as in `http://worker:8000/v2/local`. `octavo up` sets it."""
    price_per_million_characters: Decimal = Field(Decimal(10), ge=0, le=100_000)
    """In USD, for source text. A book keeps the price at which it was uploaded."""
    gpu_hour_price: Decimal = Field(Decimal("0.69"), ge=0, le=1_000_000, decimal_places=6)
    """What an hour of the engine's work costs you, in USD. A change applies to the calls that follow."""
    runpod_worker: Literal["octavo", "vllm"] = "octavo"
    """Which worker the RunPod endpoint runs: ours, or RunPod's stock vLLM worker."""
    runpod_window: int | None = Field(None, ge=1, le=10_000)
    """The most pages kept open at the endpoint, by all replicas together. Unset: 64, or 8 at the local worker."""
    vllm_characters: int = Field(3000, ge=200)
    """The most source text in one job for the vLLM worker; a longer page goes in parts. Use 800 for a context of
    4,096 tokens."""


class LlmSettings(Settings):
    """An LLM server"""

    llm_url: str | None = Field(None, pattern=_URL)
    """An OpenAI-compatible server to translate with. Unset: the small model."""
    llm_model: str | None = None
    """The model to ask for. It can be left unset if the server has only one."""
    llm_api_key: SecretStr | None = None
    """The server's key, if it wants one."""
    llm_options: dict[str, Any] = Field(default_factory=dict)
    """JSON that is merged into every request, such as `{"reasoning_effort": "low"}`. A null removes a field."""
    llm_concurrency: int = Field(4, ge=1, le=1024)
    """How many pages are at the server at once."""
    llm_characters: int = Field(3000, ge=200)
    """The most source text in one request. A longer page is split, as is one that the server finds too long."""
    llm_timeout_seconds: float = Field(300, gt=0)
    """How long one answer may take."""
    llm_patience_seconds: float = Field(5, ge=0)
    """How long a page waits out 429s and outages in a worker, before it goes back to the pipeline to wait."""


def read_pairs(text: str) -> Pairs | None:
    if text.strip().lower() == "any":
        return None
    pairs = [pair.split(":") for pair in text.split(",") if pair.strip()]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise ValueError("write pairs as in en:de,en:fr, or write any")
    return [(normalise(source), normalise(target)) for source, target in pairs]
