"""What the handler needs of an engine."""

from typing import Any, Protocol

from octavo_translation.llm.replies import EngineError
from octavo_translation.page import PageInput

__all__ = ["Engine", "EngineError"]


class Engine(Protocol):
    concurrency: int

    async def run(self, page: PageInput) -> dict[str, Any]:
        """The job's output for the page's step. Raises `EngineError` when there is none."""
