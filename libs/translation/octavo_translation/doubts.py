"""What a check of a translation's meaning reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Doubt:
    segment: int
    """The paragraph's place on its page, from 1."""
    kind: Literal["omission", "addition", "meaning"]
    note: str
    """The reason, for a proofreader. It may quote the book, so it must reach neither Kafka nor the logs."""
