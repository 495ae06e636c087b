"""What the rules know of a book. Its text is not part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from octavo_pipeline.domain.transitions import State
from octavo_translation.catalogue import DEFAULT_TIER, Offer


class PageState(StrEnum):
    """A pending page is shown as `processing` while the dispatcher has it."""

    PENDING = "pending"
    TRANSLATED = "translated"
    EXCLUDED = "excluded"
    FAILED = "failed"


@dataclass(frozen=True)
class ParagraphRedo:
    """While it lasts, its page has the paragraph's characters and price. The page's own are kept here."""

    id: str
    segment: int
    page_characters: int
    page_price_micros: int


class Page(NamedTuple):
    """A tuple, which is quick to make and to copy: a job loads and changes each of its pages three times."""

    number: int
    characters: int
    """Those to be translated: in a revised edition, only what changed."""
    all_characters: int
    price_micros: int = 0
    state: PageState = PageState.PENDING
    attempts: int = 0
    error: str | None = None
    wanted: bool = False
    """Part of the batch under way, funded or not."""
    turn: int = 0
    """Counts its dispatches, so that a late report of an earlier one is recognised."""
    dispatched: bool = False
    """Whether the open job waits for a report on this turn."""
    not_before: datetime | None = None
    text_turn: int | None = None
    """The turn whose translation was accepted last; 0 if it came whole from an earlier edition."""
    correction_id: str | None = None
    """The command whose text replaced that translation."""
    by_hand: bool = False
    edited_at: datetime | None = None
    alternative_turn: int | None = None
    """The turn that last gave an alternative for one of its paragraphs."""
    paragraph: ParagraphRedo | None = None

    @property
    def has_translation(self) -> bool:
        return self.text_turn is not None or self.correction_id is not None


class Job(NamedTuple):
    id: str
    pages: int
    first_price_micros: int
    opened_at: datetime
    funded_at: datetime | None = None
    remaining: int = 0
    """Pages dispatched and not yet settled."""
    translated: int = 0
    failed: int = 0
    closed_at: datetime | None = None
    outcome: str | None = None


@dataclass
class Book:
    id: str
    workspace_id: str
    created_at: datetime
    state: State = State.IMPORTING
    source_language: str | None = None
    target_language: str | None = None
    previous_book_id: str | None = None
    tier: str | None = None
    """None in a book from before there were tiers."""
    steps: list[str] = field(default_factory=lambda: ["translate"])
    character_price_micros: Decimal = Decimal(0)
    """With the steps, as the tier had them when it was chosen."""
    pending: int = 0
    translated: int = 0
    excluded: int = 0
    failed: int = 0
    quote_micros: int = 0
    charged_micros: int = 0
    batch_size: int | None = None
    auto_advance: bool = False
    jobs_opened: int = 0
    expires_at: datetime | None = None
    warned: bool = False
    # Commands can arrive late or twice; these tell which ones the user has since overruled or been granted.
    started_at: datetime | None = None
    paused_at: datetime | None = None
    selected_at: datetime | None = None
    tier_chosen_at: datetime | None = None
    batch_ended_at: datetime | None = None
    trace: str | None = None
    job: Job | None = None
    pages: dict[int, Page] = field(default_factory=dict)
    """All of them, or just those that `decide.pages_needed` names."""


@dataclass(frozen=True)
class Rules:
    character_price_micros: Decimal = Decimal(10)
    """That of the only tier, when there are no `offers`."""
    attempts: int = 3
    retry_seconds: float = 5
    retention: timedelta | None = None
    retention_warning: timedelta = timedelta(days=7)
    retention_margin: timedelta = timedelta(hours=1)
    offers: Sequence[Offer] = ()

    def tiers(self) -> dict[str, Offer]:
        """The first is the default."""
        return {offer.name: offer for offer in self.offers or [Offer(DEFAULT_TIER, self.character_price_micros)]}
