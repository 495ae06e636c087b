"""Generated from schemas/avro/book.commands. Do not edit."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class AnnounceComment:
    """Put in the book's log that a comment was written. Its text stays with the API."""

    comment_id: str
    page: int
    segment: int
    """The paragraph's index, from 0."""


@dataclass(frozen=True, slots=True)
class CancelBook:
    """Stop for good."""


@dataclass(frozen=True, slots=True)
class CheckRetention:
    """Warn that the book will expire, or delete it, if the time has come."""


@dataclass(frozen=True, slots=True)
class ChooseTier:
    """Price the pages that are not translated yet at this tier, and translate them by its steps."""

    tier: str


@dataclass(frozen=True, slots=True)
class CorrectPages:
    """Store translations written by hand, which are attached."""

    pages: list[int]


@dataclass(frozen=True, slots=True)
class DeferHold:
    """The wallet cannot afford the job's first page, and the request waits."""

    job_id: str


@dataclass(frozen=True, slots=True)
class DeleteBook:
    """Stop all work and remove the text and files."""


@dataclass(frozen=True, slots=True)
class EditPages:
    """Merge corrections into pages, or refuse all of them on a conflict. Each is attached with its base text."""

    pages: list[int]


@dataclass(frozen=True, slots=True)
class FinishCancel:
    """The endpoint's jobs are cancelled, or have had time enough."""


@dataclass(frozen=True, slots=True)
class FinishImport:
    """The importer has staged the book's pages."""

    source_language: str


@dataclass(frozen=True, slots=True)
class GrantHold:
    """Billing holds the price of the job's first pages."""

    job_id: str
    pages: int
    """How many of them."""
    amount_micros: int


@dataclass(frozen=True, slots=True)
class ImportBook:
    """Take in an uploaded file. Its name is attached."""

    target_language: str
    source_language: str | None = None
    """Detected when absent."""
    previous_book_id: str | None = None
    """An earlier edition, whose translations are kept where the text is the same."""
    tier: str | None = None
    """When absent, the first that has the book's languages."""


@dataclass(frozen=True, slots=True)
class PauseBook:
    """Close the job and free its hold."""


@dataclass(frozen=True, slots=True)
class ProcessBook:
    """Start translating."""

    auto_advance: bool
    """Whether the next batch follows by itself."""
    batch_size: int | None = None
    """All that is left when absent."""


@dataclass(frozen=True, slots=True)
class RedoPage:
    """Translate a page again at its quoted price. A note to the model may be attached."""

    page: int
    discard_correction: bool


@dataclass(frozen=True, slots=True)
class RedoPages:
    """Translate these pages again in one job, each at its quoted price, or refuse all of them."""

    pages: list[int]
    discard_corrections: bool


@dataclass(frozen=True, slots=True)
class RedoParagraph:
    """Translate one paragraph again at its own price, as an alternative. A note to the model may be attached."""

    page: int
    segment: int
    """The paragraph's index, from 0."""
    characters: int
    """Of its source."""


@dataclass(frozen=True, slots=True)
class RejectImport:
    """The importer cannot take the file."""

    code: str


@dataclass(frozen=True, slots=True)
class ReplaceSegments:
    """Store new text in each paragraph that still has its old text, and skip the others. Both texts are attached."""

    page_count: int


@dataclass(frozen=True, slots=True)
class ReportCapacity:
    """The endpoint has had no GPU for long, or runs this job again."""

    job_id: str
    available: bool


@dataclass(frozen=True, slots=True)
class ReportNotes:
    """The job's part of the book is read, and its pages wait for the customer to approve the notes."""

    job_id: str


@dataclass(frozen=True, slots=True)
class PageReport:
    """The outcome of one dispatch."""

    page: int
    turn: int
    """With the book and the page, it names a dispatch and is never reused."""
    gpu_milliseconds: int
    error: str | None = None
    """A code; absent when a translation is staged."""


@dataclass(frozen=True, slots=True)
class ReportPages:
    """The dispatcher has outcomes for these pages."""

    reports: list[PageReport]


@dataclass(frozen=True, slots=True)
class RetryBook:
    """Try now the pages that are backing off."""

    reset_attempts: bool
    """Also those that have spent their attempts."""


@dataclass(frozen=True, slots=True)
class SelectPages:
    """Translate these pages and exclude the rest."""

    pages: list[int]


@dataclass(frozen=True, slots=True)
class TypesetBook:
    """Set the punctuation of the pages translated so far in the book's present style."""


BookCommand = (
    AnnounceComment
    | CancelBook
    | CheckRetention
    | ChooseTier
    | CorrectPages
    | DeferHold
    | DeleteBook
    | EditPages
    | FinishCancel
    | FinishImport
    | GrantHold
    | ImportBook
    | PauseBook
    | ProcessBook
    | RedoPage
    | RedoPages
    | RedoParagraph
    | RejectImport
    | ReplaceSegments
    | ReportCapacity
    | ReportNotes
    | ReportPages
    | RetryBook
    | SelectPages
    | TypesetBook
)
