"""What each event adds to the day on which it happened. Every figure is a sum, so batches can be cut anywhere."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from octavo_messaging.envelope import Message
from octavo_messaging.messages import book_events, wallet_events


class Cell(NamedTuple):
    day: date
    workspace_id: str
    source_language: str = ""
    target_language: str = ""


@dataclass
class Book:
    source_language: str = ""
    target_language: str = ""
    started_at: datetime | None = None
    completed: bool = False


@dataclass
class Figures:
    pages: int = 0
    characters: int = 0
    revenue_micros: int = 0
    gpu_milliseconds: int = 0
    failed_attempts: int = 0
    failed_pages: int = 0
    completed_books: int = 0
    failed_books: int = 0
    rejected_books: int = 0
    finish_milliseconds: int = 0
    paid_micros: int = 0
    refunded_micros: int = 0
    granted_micros: int = 0


def of_books(books: Mapping[str, Book], events: Iterable[Message[object]]) -> dict[Cell, Figures]:
    """Takes each book's events once and in order, and brings `books` up to date with them."""
    cells: dict[Cell, Figures] = defaultdict(Figures)
    for event in events:
        book = books[event.key]
        figures = cells[Cell(_day(event), event.workspace_id, book.source_language, book.target_language)]
        match body := event.body:
            case book_events.PageTranslated():
                figures.pages += 1
                figures.characters += body.characters
                figures.revenue_micros += body.price_micros
                figures.gpu_milliseconds += body.gpu_milliseconds
            case book_events.AttemptFailed():
                figures.failed_attempts += 1
                figures.gpu_milliseconds += body.gpu_milliseconds
            case book_events.PageFailed():
                figures.failed_pages += 1
            case book_events.BookCreated():
                book.target_language = body.target_language
            case book_events.BookImported():
                book.source_language = body.source_language
            case book_events.BookRejected():
                figures.rejected_books += 1
            case book_events.BookStarted():
                book.started_at = book.started_at or event.time
            case book_events.BookFailed():
                figures.failed_books += 1
            case book_events.BookCompleted() if not book.completed:  # a page done again does not make a second book
                book.completed = True
                figures.completed_books += 1
                figures.finish_milliseconds += (event.time - (book.started_at or event.time)) // _MILLISECOND
    return _changed(cells)


def of_wallets(events: Iterable[Message[object]]) -> dict[Cell, Figures]:
    cells: dict[Cell, Figures] = defaultdict(Figures)
    for event in events:
        figures = cells[Cell(_day(event), event.workspace_id)]
        match body := event.body:
            case wallet_events.TopUpConfirmed():
                figures.paid_micros += body.amount_micros
            case wallet_events.CreditGranted():
                figures.granted_micros += body.amount_micros
            case wallet_events.RefundSucceeded() | wallet_events.PaymentReversed():
                figures.refunded_micros += body.amount_micros
            case wallet_events.PaymentRestored() | wallet_events.RefundFailed(after_success=True):
                figures.refunded_micros -= body.amount_micros
    return _changed(cells)


_MILLISECOND = timedelta(milliseconds=1)


def _day(event: Message[object]) -> date:
    return event.time.astimezone(UTC).date()


def _changed(cells: Mapping[Cell, Figures]) -> dict[Cell, Figures]:
    return {cell: figures for cell, figures in cells.items() if figures != Figures()}
