"""Generated from schemas/avro/book.events. Do not edit."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class AttemptFailed:
    """A page spent an attempt, and was not charged."""

    job_id: str
    page: int
    attempt: int
    code: str
    gpu_milliseconds: int


@dataclass(frozen=True, slots=True)
class BookCancelled:
    """The book has stopped for good. What was paid for can be downloaded."""


@dataclass(frozen=True, slots=True)
class BookCompleted:
    """Every included page is translated."""

    pages: int
    charged_micros: int


@dataclass(frozen=True, slots=True)
class BookCreated:
    """A file was uploaded."""

    target_language: str


@dataclass(frozen=True, slots=True)
class BookDeleted:
    """The book's text and files are gone."""

    reason: str
    """user or retention."""


@dataclass(frozen=True, slots=True)
class BookExpiring:
    """Retention ends soon."""

    expires_at: datetime


@dataclass(frozen=True, slots=True)
class BookFailed:
    """Nothing is left but pages that have spent their attempts."""

    failed_pages: int


@dataclass(frozen=True, slots=True)
class BookImported:
    """The file was read and priced."""

    source_language: str
    target_language: str
    pages: int
    characters: int
    price_micros: int


@dataclass(frozen=True, slots=True)
class BookPaused:
    """The book waits, and will go on by itself."""

    job_id: str
    reason: str
    """credit or capacity."""


@dataclass(frozen=True, slots=True)
class BookReady:
    """Pages are left, and wait for the user to start them."""

    reason: str
    """batch_finished, paused or reopened."""


@dataclass(frozen=True, slots=True)
class BookRejected:
    """The file cannot be translated. Nothing was charged."""

    code: str


@dataclass(frozen=True, slots=True)
class BookStarted:
    """The book is processing, for the first time or again."""


@dataclass(frozen=True, slots=True)
class CancelRequested:
    """No more pages are accepted, and the endpoint's jobs are being cancelled."""


@dataclass(frozen=True, slots=True)
class CommentAdded:
    """A person commented on a paragraph, or replied to a comment."""

    comment_id: str
    page: int
    segment: int
    """The paragraph's index, from 0."""


@dataclass(frozen=True, slots=True)
class JobClosed:
    """The job is over, and what is left of its hold is free."""

    job_id: str
    outcome: str
    """finished, failed, superseded, paused, cancelled or deleted."""
    translated: int
    failed: int


@dataclass(frozen=True, slots=True)
class JobFunded:
    """The job keeps the first pages, which are paid for, and work begins."""

    job_id: str
    pages: int
    amount_micros: int


@dataclass(frozen=True, slots=True)
class JobOpened:
    """A batch of pages asks for a hold."""

    job_id: str
    pages: list[int]
    prices_micros: list[int]
    """One for each page, in the same order."""


@dataclass(frozen=True, slots=True)
class NotesReady:
    """The book is read, and its pages wait for the user to approve the notes."""

    job_id: str


@dataclass(frozen=True, slots=True)
class PageCorrected:
    """The user wrote a page's translation, which is free."""

    page: int


@dataclass(frozen=True, slots=True)
class PageFailed:
    """A page has spent its last attempt."""

    job_id: str
    page: int
    code: str


@dataclass(frozen=True, slots=True)
class PageTranslated:
    """A translation is stored and can be downloaded. Its price is due."""

    job_id: str
    page: int
    price_micros: int
    characters: int
    gpu_milliseconds: int


@dataclass(frozen=True, slots=True)
class PagesRetried:
    """The user asked for these pages to be tried again."""

    pages: list[int]


@dataclass(frozen=True, slots=True)
class SelectionChanged:
    """The user chose which pages to translate."""

    excluded: int
    quote_micros: int


@dataclass(frozen=True, slots=True)
class TierChanged:
    """The user chose another tier for the pages that are not translated yet."""

    tier: str
    quote_micros: int


BookEvent = (
    AttemptFailed
    | BookCancelled
    | BookCompleted
    | BookCreated
    | BookDeleted
    | BookExpiring
    | BookFailed
    | BookImported
    | BookPaused
    | BookReady
    | BookRejected
    | BookStarted
    | CancelRequested
    | CommentAdded
    | JobClosed
    | JobFunded
    | JobOpened
    | NotesReady
    | PageCorrected
    | PageFailed
    | PageTranslated
    | PagesRetried
    | SelectionChanged
    | TierChanged
)
