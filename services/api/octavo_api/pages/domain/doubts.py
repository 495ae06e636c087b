"""The doubts that a check left on a page, and what people have done about them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

KINDS = {"omission": "Text may be missing", "addition": "Text may be invented", "meaning": "The meaning may differ"}


@dataclass(frozen=True)
class Doubt:
    segment: Annotated[int, Field(description="The paragraph's index, from 0.")]
    kind: Literal["omission", "addition", "meaning"]
    note: Annotated[str, Field(examples=["The last sentence has no translation."])]
    state: Annotated[
        Literal["open", "corrected", "dismissed"],
        Field(description="A person closes it by writing the paragraph, or by saying that it is right."),
    ]


def of_page(stored: Iterable[Mapping[str, Any]], hand_segments: Collection[int]) -> list[Doubt]:
    """The pipeline stores them with paragraphs counted from 1."""
    return [
        Doubt(
            it["segment"] - 1,
            it["kind"],
            it["note"],
            "corrected" if it["segment"] - 1 in hand_segments else "dismissed" if it.get("dismissed") else "open",
        )
        for it in stored
    ]
