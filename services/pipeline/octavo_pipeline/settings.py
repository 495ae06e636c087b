from datetime import timedelta
from decimal import Decimal
from typing import Literal

from pydantic import Field, SecretStr

from octavo_pipeline.domain.book import Rules
from octavo_runtime.settings import Settings


class BookSettings(Settings):
    """Books"""

    price_per_million_characters: Decimal = Field(Decimal(10), ge=0, le=100_000)
    """In USD, for source text. A book keeps the price at which it was uploaded."""
    attempts: int = Field(3, ge=1)
    """How often a page is tried before it counts as failed."""
    retry_seconds: float = Field(5, ge=0)
    """The wait after a page's first failed attempt. It doubles each time."""
    retention_days: float = Field(90, ge=0, le=36_500)
    """A book is deleted this long after its upload. 0, as in the local stack, keeps it for ever."""
    retention_warning_days: float = Field(7, gt=0)
    """The warning comes this long before."""
    retention_margin_hours: float = Field(1, ge=0)
    """No job starts this close to the end."""
    import_concurrency: int = Field(2, ge=1)
    """How many files one replica reads at once."""
    import_tries: int = Field(10, ge=1)
    """A file that cannot be read for a fault on our side is rejected after this many tries."""
    purge_again_seconds: float = Field(3600, gt=0)
    """A deleted book's files are removed at once, and again after this long, in case an import was still writing."""

    def rules(self) -> Rules:
        return Rules(
            character_price_micros=self.price_per_million_characters,
            attempts=self.attempts,
            retry_seconds=self.retry_seconds,
            retention=timedelta(days=self.retention_days) or None,
            retention_warning=timedelta(days=self.retention_warning_days),
            retention_margin=timedelta(hours=self.retention_margin_hours),
        )


class RunPodSettings(Settings):
    """RunPod"""

    runpod_url: str = Field(pattern=r"^https?://")
    """The endpoint's base URL, ending in `/v2/ENDPOINT_ID`. `octavo up` runs a local worker when this is unset."""
    runpod_api_key: SecretStr = SecretStr("")
    """Its key."""
    runpod_worker: Literal["octavo", "vllm"] = "octavo"
    """Which worker the endpoint runs: ours, or RunPod's stock vLLM worker."""
    vllm_characters: int = Field(3000, ge=200)
    """The most source text in one job for the vLLM worker; a longer page goes in parts. Use 800 for a context of
    4,096 tokens."""
    runpod_window: int = Field(64, ge=1)
    """The most pages kept open at the endpoint, by all replicas together."""
    runpod_request_seconds: float = Field(20, gt=0)
    """The time-out of one call."""
    runpod_poll_seconds: float = Field(5, gt=0)
    """The longest wait between two polls of a job, or two tries of a call."""
    runpod_queue_seconds: float = Field(1200, gt=0)
    """How long a job may wait for a worker, cold start included."""
    runpod_execution_seconds: float = Field(600, ge=5)
    """How long a job may run."""
    runpod_losses: int = Field(3, ge=1)
    """A page spends an attempt when the endpoint has lost it this often."""
    capacity_seconds: float = Field(120, gt=0)
    """How long a throttle lasts before books pause."""
    cancel_seconds: float = Field(15, gt=0)
    """How long to keep trying to cancel a job at the endpoint."""
    canary_seconds: float = Field(30, gt=0)
    """The longest wait between two probes of an endpoint that fails."""
    keep_alive_hours: float = Field(24, gt=0)
    """An endpoint unused for this long gets a one-sentence job, since RunPod scales an idle one down for good."""
