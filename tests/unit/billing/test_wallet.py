from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from octavo_billing.domain.ledger import Account, Entry, Kind
from octavo_billing.domain.wallet import Wallet
from octavo_messaging.messages.book_commands import DeferHold, GrantHold
from octavo_messaging.messages.book_events import JobClosed, JobOpened, PageTranslated
from octavo_messaging.messages.wallet_events import HoldReleased

ids = map(str, count())


def paid(amount):
    wallet = Wallet("workspace")
    pay(wallet, amount)
    return wallet


def pay(wallet, amount):
    wallet.post(Entry(Kind.TOP_UP, amount, next(ids)))


def open_job(wallet, job, *prices):
    wallet.follow(JobOpened(job, list(range(1, len(prices) + 1)), list(prices)), f"book {job}", next(ids))


def translate(wallet, job, price):
    wallet.follow(PageTranslated(job, 1, price, 0, 0), f"book {job}", next(ids))


def close(wallet, job):
    wallet.follow(JobClosed(job, "finished", 0, 0), f"book {job}", next(ids))


def answers(wallet):
    return [command for _, command in wallet.commands]


def test_a_balance_equal_to_the_quote_affords_it_and_ends_at_zero():
    wallet = paid(30)
    open_job(wallet, "a", 10, 20)
    translate(wallet, "a", 10)
    translate(wallet, "a", 20)
    close(wallet, "a")
    assert answers(wallet) == [GrantHold("a", 2, 30)]
    assert (wallet.balance_micros, wallet.held_micros) == (0, 0)


def test_only_a_run_of_first_pages_is_held_though_a_later_page_would_fit():
    wallet = paid(29)
    open_job(wallet, "a", 10, 20, 1)
    assert answers(wallet) == [GrantHold("a", 1, 10)]


def test_a_request_is_deferred_once_and_granted_when_its_first_page_is_affordable():
    wallet = paid(1)
    open_job(wallet, "a", 10, 10)
    pay(wallet, 8)
    pay(wallet, 1)
    assert answers(wallet) == [DeferHold("a"), GrantHold("a", 1, 10)]


def test_a_release_goes_to_the_oldest_request_that_it_can_fund():
    wallet = paid(10)
    for job, price in [("a", 10), ("dear", 11), ("b", 10), ("c", 10)]:
        open_job(wallet, job, price)
    close(wallet, "a")
    assert answers(wallet)[4:] == [GrantHold("b", 1, 10)]


def test_a_withdrawn_request_is_not_funded_by_a_later_credit():
    wallet = paid(0)
    open_job(wallet, "a", 10)
    close(wallet, "a")
    pay(wallet, 10)
    assert (answers(wallet), wallet.held_micros, wallet.events) == ([DeferHold("a")], 0, [])


def test_a_wallet_in_debt_affords_free_pages_and_honours_its_earlier_hold():
    wallet = paid(10)
    open_job(wallet, "a", 10)
    wallet.post(Entry(Kind.REVERSAL, 10, next(ids)))
    open_job(wallet, "b", 0, 0, 1)
    translate(wallet, "a", 10)
    assert answers(wallet)[-1] == GrantHold("b", 2, 0)
    assert wallet.balance_micros == -10


def test_a_jobs_charges_are_reported_once_when_it_closes():
    wallet = paid(30)
    open_job(wallet, "a", 10, 20)
    translate(wallet, "a", 10)
    close(wallet, "a")
    assert wallet.events == [HoldReleased("book a", "a", pages=1, charged_micros=10, released_micros=20)]


def test_a_page_never_takes_more_than_its_hold_has_left():
    wallet = paid(30)
    open_job(wallet, "a", 10)
    translate(wallet, "a", 25)
    assert (wallet.available_micros, wallet.held_micros) == (20, 0)


def test_neither_held_nor_granted_credit_is_refundable():
    wallet = paid(10)
    wallet.grant(10, next(ids))
    assert wallet.refundable_micros == 10
    open_job(wallet, "a", 14)
    assert wallet.refundable_micros == 6


def test_a_grant_does_not_make_spent_money_refundable_again():
    wallet = paid(10)
    open_job(wallet, "a", 10)
    translate(wallet, "a", 10)
    wallet.grant(10, next(ids))
    assert wallet.refundable_micros == 0


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["pay", "grant", "open", "page", "close"]), st.integers(0, 20)), max_size=60))
def test_books_that_share_a_wallet_never_overdraw_it_nor_wait_for_credit_that_is_there(steps):
    wallet = Wallet("workspace")
    for step, number in steps:
        jobs = [hold for hold in wallet.holds.values() if hold.state != "closed"]
        hold = jobs[number % len(jobs)] if jobs else None
        if step == "pay":
            pay(wallet, number)
        elif step == "grant":
            wallet.grant(number, next(ids))
        elif step == "open":
            open_job(wallet, next(ids), number, 3, 5)
        elif step == "page" and hold and hold.state == "held":
            translate(wallet, hold.job_id, min(number, hold.remaining_micros))
        elif step == "close" and hold:
            close(wallet, hold.job_id)

        assert 0 <= wallet.available_micros == sum(entry.change(Account.AVAILABLE) for entry in wallet.entries)
        assert wallet.held_micros == sum(hold.remaining_micros for hold in wallet.holds.values())
        assert wallet.granted_micros <= wallet.balance_micros
        assert all(h.prices_micros[0] > wallet.available_micros for h in wallet.holds.values() if h.state == "waiting")
