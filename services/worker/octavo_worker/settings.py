from pydantic import Field, SecretStr, field_validator

from octavo_runtime.settings import Settings
from octavo_translation.settings import LlmSettings as LlmSettings


class SmallModelSettings(Settings):
    """The worker's own model"""

    model: str = "google-t5/t5-small"
    """A T5-family model: its name on Hugging Face, its folder, or a CTranslate2 folder that holds `spiece.model`."""
    model_prefix: str = "translate {source} to {target}:"
    """What the model expects before a sentence. `{source}` and `{target}` are English names, `{tag}` the target's code."""
    model_beam: int = Field(2, ge=1, le=16)
    """The width of the beam search. Wider is slower and slightly better."""
    model_threads: int | None = Field(None, ge=1, le=256)
    """How many cores the model uses. Unset: all, up to 8."""

    @field_validator("model_prefix")
    @classmethod
    def _fillable(cls, prefix: str) -> str:
        try:
            prefix.format(source="", target="", tag="")
        except (KeyError, IndexError, AttributeError):
            raise ValueError("only {source}, {target} and {tag} can be filled in") from None
        return prefix


class EndpointSettings(Settings):
    """The local endpoint"""

    runpod_api_key: SecretStr | None = None
    """The endpoint's key. The local endpoint demands it too, if it is set."""
    worker_queue: int = Field(10_000, ge=1)
    """The most jobs that may wait at the local endpoint. Further ones get a 429."""
    worker_result_seconds: float = Field(1800, gt=0)
    """How long the local endpoint keeps a job's result."""
