from collections.abc import Sequence
from datetime import timedelta

from pydantic import Field, field_validator

from octavo_pipeline.domain.book import Rules
from octavo_runtime import cores
from octavo_runtime.settings import Settings
from octavo_translation.catalogue import Offer


class BookSettings(Settings):
    """Books"""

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

    def rules(self, offers: Sequence[Offer]) -> Rules:
        return Rules(
            offers=offers,
            attempts=self.attempts,
            retry_seconds=self.retry_seconds,
            retention=timedelta(days=self.retention_days) or None,
            retention_warning=timedelta(days=self.retention_warning_days),
            retention_margin=timedelta(hours=self.retention_margin_hours),
        )


class DispatchSettings(Settings):
    """Calling the engines"""

    failover_seconds: float = Field(5, gt=0)
    """How long an engine is down or without capacity before its work goes to the tier's next one."""
    read_seconds: float = Field(600, gt=0)
    """How long pages wait for the book's notes while no engine can read. Then they go with what there is, and are flagged."""
    runpod_request_seconds: float = Field(20, gt=0)
    """The time-out of one call to RunPod."""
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
    """The longest wait between two probes of an engine that fails."""
    keep_alive_hours: float = Field(24, gt=0)
    """An endpoint unused for this long gets a one-sentence job, since RunPod scales an idle one down for good."""
    pipeline_core: int | None = None
    """On Linux, the CPU core for the pipeline's busiest threads, which adds a tenth to its top speed. Give each replica on a
    machine its own, as `octavo up` does."""

    @field_validator("pipeline_core")
    @classmethod
    def _is_bindable(cls, core: int | None) -> int | None:
        if core is not None and core not in cores.bindable():
            raise ValueError(f"this process can be bound only to {cores.bindable()}. Choose one of those, or unset it")
        return core
