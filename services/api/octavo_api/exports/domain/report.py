"""A book's report: how steady its names are, what is in doubt, and what people have reviewed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from octavo_api.pages.domain import doubts
from octavo_segments import plain
from octavo_translation import gate, steadiness
from octavo_translation.steadiness import Paragraph, Rendering


@dataclass(frozen=True)
class Page:
    """A translated one."""

    number: int
    source: list[str]
    translation: list[str]
    flags: list[str]
    by_hand: bool
    hand_segments: list[int]
    edited_segments: int
    doubts: list[dict[str, Any]]


class _Part(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ReportTerm(_Part):
    term: str = Field(examples=["White Rabbit"])
    spelling: str = Field(examples=["Weißes Kaninchen"])
    settled_by: Literal["glossary", "notes", "text"]
    """`text` means that nobody settled it, and the spelling is the one that the translation seems to use most."""
    paragraphs: int
    """Those whose source has it."""
    kept: int = Field(examples=[1])
    """Those of them whose translation has the spelling, with any ending."""
    differing_pages: list[int]


class ReportTerms(_Part):
    steadiness: float | None = Field(examples=[0.96])
    """All `kept` over all `paragraphs`. Null if none occurs."""
    items: list[ReportTerm]
    """Those that differ most often come first."""


class ReportDoubt(_Part):
    page: int
    segment: int
    """The paragraph's index, from 0."""
    kind: Literal["omission", "addition", "meaning"]
    note: str = Field(examples=["The last sentence has no translation."])
    state: Literal["open", "corrected", "dismissed"]
    source: str = Field(examples=["She was tired. She slept."])
    translation: str = Field(examples=["Sie war müde."])
    """Both as plain text, and as they are now."""


class ReportFlag(_Part):
    flag: str = Field(examples=["repaired_tags"])
    meaning: str = Field(examples=[gate.FLAGS["repaired_tags"]])
    pages: list[int]
    """Those that still have it."""


class ReportExtent(_Part):
    pages: list[int]
    paragraphs: int


class Findings(_Part):
    translated_pages: int
    translated_paragraphs: int
    names: ReportTerms
    glossary: ReportTerms
    doubts: list[ReportDoubt]
    flags: list[ReportFlag]
    edited: ReportExtent
    """What the edit step changed."""
    reviewed: ReportExtent
    """The pages that people have approved or corrected, and the paragraphs that they wrote."""


def findings(
    pages: Sequence[Page], language: str, glossary: Mapping[str, str], notes: Mapping[str, str], proposed: Iterable[str]
) -> Findings:
    """`notes` are the spellings that a reading settled. Without any, the names are the `proposed` ones."""
    paragraphs = [
        Paragraph(page.number, plain(source), plain(translation))
        for page in pages
        for source, translation in zip(page.source, page.translation, strict=True)
    ]
    names = set(notes or proposed)
    usual = {} if notes else steadiness.usual_spellings(paragraphs, sorted(names - glossary.keys()))
    renderings = steadiness.measure(paragraphs, {**usual, **notes, **glossary}, language)

    def terms(wanted: Iterable[Rendering]) -> ReportTerms:
        ordered = sorted(wanted, key=lambda it: it.kept - it.paragraphs)
        items = [
            ReportTerm(
                term=it.term,
                spelling=it.spelling,
                settled_by="glossary" if it.term in glossary else "notes" if notes else "text",
                paragraphs=it.paragraphs,
                kept=it.kept,
                differing_pages=it.pages,
            )
            for it in ordered
        ]
        return ReportTerms(steadiness=steadiness.share(ordered), items=items)

    return Findings(
        translated_pages=len(pages),
        translated_paragraphs=len(paragraphs),
        names=terms(it for it in renderings.values() if it.term in names),
        glossary=terms(it for it in renderings.values() if it.term in glossary),
        doubts=[doubt for page in pages for doubt in _doubts(page)],
        flags=_flags(pages),
        edited=ReportExtent(
            pages=[page.number for page in pages if page.edited_segments],
            paragraphs=sum(page.edited_segments for page in pages),
        ),
        reviewed=ReportExtent(
            pages=[page.number for page in pages if page.by_hand],
            paragraphs=sum(len(page.hand_segments) for page in pages),
        ),
    )


def _doubts(page: Page) -> list[ReportDoubt]:
    return [
        ReportDoubt(
            **vars(it),
            page=page.number,
            source=plain(page.source[it.segment]),
            translation=plain(page.translation[it.segment]),
        )
        for it in doubts.of_page(page.doubts, page.hand_segments)
    ]


def _flags(pages: Sequence[Page]) -> list[ReportFlag]:
    flagged = defaultdict(list)
    for page in pages:
        for flag in page.flags:
            flagged[flag].append(page.number)
    return [ReportFlag(flag=it, meaning=gate.FLAGS.get(it, it), pages=flagged[it]) for it in sorted(flagged)]
