"""What the handler needs of an engine."""

from typing import Protocol

from octavo_translation.gate import Refused
from octavo_translation.page import PageInput
from octavo_translation.protocol import Failure


class EngineError(Exception):
    """The message never quotes the book."""

    def __init__(self, kind: Failure, reason: str) -> None:
        super().__init__(reason)
        self.kind: Failure = kind


class Engine(Protocol):
    concurrency: int

    async def translate(self, page: PageInput) -> list[str] | Refused: ...
