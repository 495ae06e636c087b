"""The notifier's pure rules. No socket is opened here: addresses are only values."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network
from typing import get_args

import pytest

from octavo_api.notifications.schemas import Kind as ApiKind
from octavo_messaging.envelope import Message
from octavo_messaging.messages import book_events as book
from octavo_messaging.messages import wallet_events as wallet
from octavo_notifier.domain.addresses import reachable
from octavo_notifier.domain.attempts import next_step, of_status
from octavo_notifier.domain.notifications import Kind, notification_for
from octavo_notifier.domain.wording import letter
from octavo_reconciler.checks.notifications import OUTCOMES

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
TOLD = {
    "book_complete": book.BookCompleted(3, 1_500_000),
    "book_failed": book.BookFailed(1),
    "book_rejected": book.BookRejected("empty"),
    "book_cancelled": book.BookCancelled(),
    "batch_finished": book.BookReady("batch_finished"),
    "notes_ready": book.NotesReady("job"),
    "comment_added": book.CommentAdded("comment", 12, 0),
    "needs_credit": book.BookPaused("job", "credit"),
    "needs_capacity": book.BookPaused("job", "capacity"),
    "book_expiring": book.BookExpiring(NOON),
    "top_up_confirmed": wallet.TopUpConfirmed("top-up", "stripe", 10_000_000),
    "top_up_in_review": wallet.TopUpInReview("top-up", "stripe", 10_000_000, "no_answer"),
    "top_up_failed": wallet.TopUpFailed("top-up", "stripe", 10_000_000, "declined"),
    "top_up_not_credited": wallet.TopUpExpired("top-up", "stripe", 10_000_000, "closed_by_operator"),
    "auto_top_up_stopped": wallet.AutoTopUpStopped(10_000_000, "declined"),
    "refund_succeeded": wallet.RefundSucceeded("refund", "top-up", 1_000_000),
    "refund_failed": wallet.RefundFailed("refund", "top-up", 1_000_000, after_success=False),
    "payment_reversed": wallet.PaymentReversed("dispute", "top-up", "dispute", 1_000_000),
    "payment_restored": wallet.PaymentRestored("dispute", "top-up", "dispute", 1_000_000),
}


def told(body, sequence=1, workspace="workspace"):
    return notification_for(Message(body, "key", workspace, NOON, sequence=sequence))


@pytest.mark.parametrize("kind", TOLD)
def test_each_outcome_is_told_in_words_with_a_link(kind):
    it = told(TOLD[kind])
    words = letter(it.kind, it.data, it.book_id, "Emma", "https://octavo.example/")

    assert it.kind == kind
    place = "/review?page=12&segment=0" * (kind == "comment_added") + "/top-ups/top-up" * (kind == "top_up_confirmed")
    assert words.link == "https://octavo.example/" + ("books/key" if it.book_id else "wallet") + place
    assert ("“Emma”" if it.book_id else ".00 USD") in words.subject


def test_the_api_the_notifier_and_the_audit_know_the_same_kinds():
    assert set(TOLD) == set(get_args(ApiKind)) == set(Kind) - {"test", "finding"}
    assert all(f"'{type(event).__name__}'" in OUTCOMES and f"'{kind}'" in OUTCOMES for kind, event in TOLD.items())


@pytest.mark.parametrize(
    "event",
    [
        book.BookReady("paused"),
        book.BookStarted(),
        wallet.CreditGranted(1),
        wallet.TopUpExpired("t", "stripe", 1),
        None,
    ],
)
def test_other_events_are_not_told(event):
    assert told(event) is None


def test_an_outcome_that_comes_twice_has_one_id_and_a_second_completion_has_its_own():
    done = TOLD["book_complete"]
    assert told(done).id == told(done).id
    assert len({told(done).id, told(done, sequence=9).id, told(done, workspace="other").id}) == 3


def test_a_job_whose_capacity_comes_and_goes_is_told_of_once():
    assert told(TOLD["needs_capacity"], sequence=4).id == told(TOLD["needs_capacity"], sequence=9).id


def step(status, attempts=1, days=0, retry_after=""):
    limits = {"first": 5, "most": 3600, "patience": timedelta(days=5)}
    return next_step(of_status(status, retry_after), attempts, timedelta(days=days), **limits)


def test_the_wait_doubles_up_to_a_limit_and_ends_after_days():
    assert [step(500, attempts)[1] for attempts in (1, 2, 3, 999)] == [5, 10, 20, 3600]
    assert step(500, days=5) == ("failed", None)
    assert step(200, days=5) == ("delivered", None)


def test_only_a_2xx_is_delivered_and_only_a_410_is_final():
    assert [step(status)[0] for status in (204, 302, 404, 410)] == ["delivered", "pending", "pending", "failed"]


@pytest.mark.parametrize(("header", "wait"), [("120", 120), ("1", 5), ("999999", 3600), ("soon", 5), ("9" * 5000, 5)])
def test_a_subscriber_may_ask_for_a_longer_wait(header, wait):
    assert step(429, retry_after=header) == ("pending", wait)


NOT_PUBLIC = """127.0.0.1 127.8.8.8 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 192.0.0.99 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: 2001::1"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not reachable(ip_address(address))


@pytest.mark.parametrize("address", ["11.0.0.1", "172.32.0.1", "2a00::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"])
def test_a_public_address_is_reachable(address):
    assert reachable(ip_address(address))


def test_the_operator_may_allow_one_network_and_no_other():
    addresses = map(ip_address, ["10.1.2.3", "::ffff:10.1.2.3", "10.2.0.1", "::1"])
    assert [reachable(it, [ip_network("10.1.0.0/16")]) for it in addresses] == [True, True, False, False]


def test_a_payer_who_was_told_to_wait_hears_that_the_top_up_proved_unpaid():
    assert told(wallet.TopUpExpired("top-up", "stripe", 1, "unpaid_after_review")).kind == "top_up_failed"
