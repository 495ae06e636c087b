"""What the dispatcher needs of an engine of any kind."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

from octavo_pipeline.domain.answers import Ending
from octavo_pipeline.domain.health import Shortage
from octavo_translation.page import PageInput
from octavo_translation.usage import Usage


@dataclass
class RemoteJob:
    """One piece of work, as the engine has it."""

    id: str | None = None
    """Set while the engine holds a job that another process could follow or cancel."""
    running: bool = False
    running_since: float | None = None
    usage: Usage = field(default_factory=Usage)
    changed: Callable[[], None] = lambda: None
    """Called when `id` or `running` has changed."""
    completed_id: str | None = None
    """Its ID once it has completed, by which another process could fetch the output again."""

    def began(self) -> None:
        if not self.running:
            self.running = True
            self.changed()

    def count_call(self, seconds: float) -> None:
        self.usage.calls += 1
        self.usage.milliseconds += round(1000 * seconds)

    def count_unfinished_call(self) -> None:
        """The engine bills the time of a job that is given up, and does not report it."""
        if self.running_since is not None:
            self.count_call(time.monotonic() - self.running_since)
            self.running_since = None

    def forget(self) -> None:
        self.id, self.completed_id, self.running = None, None, False
        self.changed()


class Client(ABC):
    def __init__(self) -> None:
        self.observe: Callable[[Shortage, bool], None] = lambda shortage, holds: None
        """Told whether a shortage holds, whenever a call shows it."""

    @abstractmethod
    async def run(self, page: PageInput, job: RemoteJob) -> Ending:
        """Submits the page, or follows the job that has an ID already. What completes has the output of our worker."""

    @abstractmethod
    async def cancel(self, job: RemoteJob) -> None: ...

    @abstractmethod
    async def check_health(self, seconds: float) -> None:
        """Asks for a sign of life, waits so long at most, and tells `observe`."""

    @abstractmethod
    async def close(self) -> None: ...

    @property
    @abstractmethod
    def window(self) -> int:
        """How much work it can have open at present."""

    @property
    @abstractmethod
    def usual_seconds(self) -> float:
        """How long its jobs have been taking."""
