"""Which events people are told of. The ID follows from what is told, so an outcome that comes twice is told once."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from octavo_messaging.envelope import Message, derived_id
from octavo_messaging.messages import book_events as book
from octavo_messaging.messages import wallet_events as wallet
from octavo_payments.money import dollars


class Kind(StrEnum):
    BOOK_COMPLETE = "book_complete"
    BOOK_FAILED = "book_failed"
    BOOK_REJECTED = "book_rejected"
    BOOK_CANCELLED = "book_cancelled"
    BATCH_FINISHED = "batch_finished"
    NOTES_READY = "notes_ready"
    COMMENT_ADDED = "comment_added"
    NEEDS_CREDIT = "needs_credit"
    NEEDS_CAPACITY = "needs_capacity"
    BOOK_EXPIRING = "book_expiring"
    TOP_UP_CONFIRMED = "top_up_confirmed"
    TOP_UP_IN_REVIEW = "top_up_in_review"
    TOP_UP_FAILED = "top_up_failed"
    TOP_UP_NOT_CREDITED = "top_up_not_credited"
    AUTO_TOP_UP_STOPPED = "auto_top_up_stopped"
    REFUND_SUCCEEDED = "refund_succeeded"
    REFUND_FAILED = "refund_failed"
    PAYMENT_REVERSED = "payment_reversed"
    PAYMENT_RESTORED = "payment_restored"
    TEST = "test"
    FINDING = "finding"


@dataclass(frozen=True, slots=True)
class Notification:
    workspace_id: str | None
    """None is the operator."""
    kind: Kind
    subject: str
    """A job, top-up, refund or finding; or, for an outcome that can come about again, its event as `key/sequence`."""
    book_id: str | None
    time: datetime
    data: Mapping[str, object]
    """Figures and IDs, never a book's text."""

    @property
    def id(self) -> str:
        return derived_id("notification", self.workspace_id, self.kind, self.subject)


def notification_for(event: Message[object]) -> Notification | None:
    if isinstance(event.body, book.PageTranslated):  # nearly all events are
        return None
    return _of_book(event) or _of_wallet(event)


def _of_book(event: Message[object]) -> Notification | None:
    def tell(kind: Kind, subject: str = f"{event.key}/{event.sequence}", **data: object) -> Notification:
        return Notification(event.workspace_id, kind, subject, event.key, event.time, data)

    match body := event.body:
        case book.BookCompleted():
            return tell(Kind.BOOK_COMPLETE, pages=body.pages, charged=dollars(body.charged_micros))
        case book.BookFailed():
            return tell(Kind.BOOK_FAILED, failed_pages=body.failed_pages)
        case book.BookRejected():
            return tell(Kind.BOOK_REJECTED, code=body.code)
        case book.BookCancelled():
            return tell(Kind.BOOK_CANCELLED)
        case book.BookReady(reason="batch_finished"):
            return tell(Kind.BATCH_FINISHED)
        case book.NotesReady():
            return tell(Kind.NOTES_READY, body.job_id, job_id=body.job_id)
        case book.CommentAdded():
            place = {"comment_id": body.comment_id, "page": body.page, "segment": body.segment}
            return Notification(event.workspace_id, Kind.COMMENT_ADDED, body.comment_id, event.key, event.time, place)
        case book.BookPaused(reason="credit"):
            return tell(Kind.NEEDS_CREDIT, body.job_id, job_id=body.job_id)
        case book.BookPaused(reason="capacity"):  # once for a job, however often capacity comes and goes
            return tell(Kind.NEEDS_CAPACITY, body.job_id, job_id=body.job_id)
        case book.BookExpiring():
            return tell(Kind.BOOK_EXPIRING, expires_at=body.expires_at.isoformat())
    return None


def _of_wallet(event: Message[object]) -> Notification | None:
    match body := event.body:
        case wallet.AutoTopUpStopped():
            why = {"amount": dollars(body.amount_micros), "reason": body.reason}
            return Notification(
                event.workspace_id, Kind.AUTO_TOP_UP_STOPPED, f"{event.key}/{event.sequence}", None, event.time, why
            )
        case wallet.TopUpConfirmed():
            kind, subject = Kind.TOP_UP_CONFIRMED, body.top_up_id
        case wallet.TopUpInReview():
            kind, subject = Kind.TOP_UP_IN_REVIEW, body.top_up_id
        case wallet.TopUpFailed() | wallet.TopUpExpired(reason="unpaid_after_review"):  # they were told to wait
            kind, subject = Kind.TOP_UP_FAILED, body.top_up_id
        case wallet.TopUpExpired(reason="closed_by_operator"):
            kind, subject = Kind.TOP_UP_NOT_CREDITED, body.top_up_id
        case wallet.RefundSucceeded():
            kind, subject = Kind.REFUND_SUCCEEDED, body.adjustment_id
        case wallet.RefundFailed():
            kind, subject = Kind.REFUND_FAILED, body.adjustment_id
        case wallet.PaymentReversed():  # a dispute can be lost, won and lost again
            kind, subject = Kind.PAYMENT_REVERSED, f"{event.key}/{event.sequence}"
        case wallet.PaymentRestored():
            kind, subject = Kind.PAYMENT_RESTORED, f"{event.key}/{event.sequence}"
        case _:
            return None
    data = {"top_up_id": body.top_up_id, "amount": dollars(body.amount_micros)}
    return Notification(event.workspace_id, kind, subject, None, event.time, data)
