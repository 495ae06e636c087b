"""What a book's state means for its user: what happens next, and whether it is up to them."""

from dataclasses import dataclass
from typing import Literal

BlockedOn = Literal["credit", "retry", "notes"]
WaitingOn = Literal["gpu_capacity", "held_credit", "operator"]
NextAction = Literal["wait", "process", "top_up", "retry", "approve_notes", "download", "upload"]
JobState = Literal["waiting", "queued", "running"]


@dataclass(frozen=True)
class Facts:
    state: str
    translated: int = 0
    failed: int = 0
    job_funded: bool = False
    job_running: bool = False
    next_price_micros: int = 0
    balance_micros: int = 0
    endpoint: str = "ok"
    reading: bool = False
    notes_offered: bool = False
    """The job has stopped for the approval of its notes."""


@dataclass(frozen=True)
class Status:
    message: str
    next_action: NextAction | None = "wait"
    blocked_on: BlockedOn | None = None
    waiting_on: WaitingOn | None = None


def job_state(facts: Facts) -> JobState:
    if not facts.job_funded:
        return "waiting"
    return "running" if facts.job_running and facts.state == "processing" else "queued"


def status(facts: Facts) -> Status:
    if facts.notes_offered:
        message = (
            "The book has been read, and waits for you to approve its notes. Until then no page is translated, and its "
            "credit stays reserved."
        )
        return Status(message, "approve_notes", blocked_on="notes")
    if facts.job_funded and facts.endpoint == "misconfigured":
        message = "Translation is held up by a fault on our side. It goes on by itself once that is mended, at no cost to you."
        return Status(message, waiting_on="operator")
    if facts.state == "paused_needs_capacity" or (facts.job_funded and facts.endpoint != "ok"):
        return Status("No GPU is free just now. The book goes on by itself when one is.", waiting_on="gpu_capacity")
    match facts.state:
        case "importing":
            return Status("The book is being read and priced.")
        case "ready":
            return Status("The book is ready to translate. You pay only for pages that are delivered.", "process")
        case "paused_needs_credit" if facts.balance_micros >= facts.next_price_micros:
            message = (
                "Your credit is reserved for other books. This one goes on by itself if any is freed, or if you top up."
            )
            return Status(message, waiting_on="held_credit")
        case "paused_needs_credit":
            return Status(
                "Your credit has run out. Top up, and the book goes on by itself.", "top_up", blocked_on="credit"
            )
        case "processing" if facts.reading:
            return Status("The book is being read for its people and terms.")
        case "processing":
            return Status("The book is being translated." if facts.job_running else "The book is waiting for its turn.")
        case "complete":
            return Status("The translation is ready to download.", "download")
        case "failed":
            pages = "1 page" if facts.failed == 1 else f"{facts.failed} pages"
            message = f"{pages} could not be translated, and cost nothing. Retry with attempts reset, correct by hand, or exclude."
            return Status(message, "retry", blocked_on="retry")
        case "cancelling":
            return Status("The book is being cancelled.")
        case "cancelled" if facts.translated:
            return Status("The book was cancelled. The pages that you paid for can be downloaded.", "download")
        case "cancelled":
            return Status("The book was cancelled, and nothing was charged.", None)
        case "rejected":
            return Status("This file cannot be translated.", "upload")
    return Status("The book is deleted.", None)
