from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from octavo_analytics.domain.figures import Book, Cell, Figures, of_books, of_wallets
from octavo_messaging.envelope import Message
from octavo_messaging.messages import book_events as book
from octavo_messaging.messages import wallet_events as wallet

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
GERMAN = Cell(NOON.date(), "w", "en", "de")
IMPORTED = [book.BookCreated("de"), book.BookImported("en", "de", 2, 3000, 30_000)]
PAGE = book.PageTranslated("job", 1, price_micros=15_000, characters=1500, gpu_milliseconds=900)


def at(time, *bodies, key="book"):
    return [Message(body, key, "w", time) for body in bodies]


def counted(events):
    return of_books(defaultdict(Book), events)


def test_a_failed_attempt_costs_gpu_time_and_earns_nothing():
    failure = [book.AttemptFailed("job", 2, 3, "failed", 400), book.PageFailed("job", 2, "failed"), book.BookFailed(1)]
    assert counted(at(NOON, *IMPORTED, PAGE, *failure)) == {
        GERMAN: Figures(1, 1500, 15_000, gpu_milliseconds=1300, failed_attempts=1, failed_pages=1, failed_books=1)
    }


def test_a_page_counts_on_its_day_in_utc():
    evening_in_lima = datetime(2026, 3, 1, 20, tzinfo=timezone(timedelta(hours=-5)))
    cells = counted(at(NOON, *IMPORTED, PAGE) + at(evening_in_lima, PAGE, PAGE))
    assert {cell.day: figures.pages for cell, figures in cells.items()} == {date(2026, 3, 1): 1, date(2026, 3, 2): 2}


def test_a_book_finishes_once_and_is_timed_from_its_first_start():
    start, done = book.BookStarted(), book.BookCompleted(2, 30_000)
    events = at(NOON, *IMPORTED)
    for minute, body in enumerate([start, book.BookPaused("job", "credit"), start, done, start, done], 10):
        events += at(NOON + timedelta(minutes=minute), body)
    assert counted(events) == {GERMAN: Figures(completed_books=1, finish_milliseconds=180_000)}


def test_a_book_that_needed_no_translating_took_no_time():
    assert counted(at(NOON, *IMPORTED, book.BookCompleted(2, 0))) == {GERMAN: Figures(completed_books=1)}


def test_a_rejected_book_has_only_its_target_language():
    assert counted(at(NOON, book.BookCreated("fr"), book.BookRejected("drm"))) == {
        Cell(NOON.date(), "w", "", "fr"): Figures(rejected_books=1)
    }


def test_only_money_that_moved_counts():
    events = [
        wallet.CreditGranted(5),
        wallet.TopUpConfirmed("t", "stripe", 100),
        wallet.TopUpExpired("u", "stripe", 1000),
        wallet.RefundSucceeded("a", "t", 20),
        wallet.RefundFailed("b", "t", 1000, after_success=False),
        wallet.RefundSucceeded("d", "t", 7),
        wallet.RefundFailed("d", "t", 7, after_success=True),
        wallet.PaymentReversed("c", "t", "dispute", 80),
        wallet.PaymentRestored("c", "t", "dispute", 80),
    ]
    assert of_wallets(at(NOON, *events)) == {
        Cell(NOON.date(), "w"): Figures(paid_micros=100, refunded_micros=20, granted_micros=5)
    }


def summed(batches):
    books, total = defaultdict(Book), Counter()
    for batch in batches:
        for cell, figures in of_books(books, batch).items():
            total.update({(cell, name): value for name, value in vars(figures).items()})
    return total


@given(st.lists(st.sampled_from([*IMPORTED, PAGE, book.BookStarted(), book.BookCompleted(1, 1), book.BookFailed(1)])))
def test_the_figures_do_not_depend_on_how_events_are_batched(bodies):
    events = [Message(body, "ab"[n % 2], "w", NOON + timedelta(hours=5 * n)) for n, body in enumerate(bodies)]
    assert summed([events]) == summed([event] for event in events)
