from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from octavo_billing.domain.top_up import TopUp, judge, resolve, settle
from octavo_billing.domain.wallet import Wallet
from octavo_payments.model import Evidence, Reversal, Status, Terms

START = datetime(2030, 1, 1, tzinfo=UTC)
DEADLINE, GRACE, IN_FLIGHT_WAIT = START + timedelta(hours=1), timedelta(seconds=10), timedelta(days=1)
LATE, MUCH_LATER = DEADLINE + GRACE, DEADLINE + IN_FLIGHT_WAIT
TERMS = Terms("t", 10_000_000, "usd", "w", live=False)
NEW = TopUp(
    id="t",
    workspace_id="w",
    method="stripe",
    provider="stripe",
    flow="checkout",
    amount_micros=10_000_000,
    live=False,
    created_at=START,
    deadline=DEADLINE,
    review_at=LATE,
    step_at=START,
)
CARD = replace(NEW, method="saved_card", flow="card")


def says(status, detail="", **changes):
    silent = status in ("unreachable", "unclear", "absent", "refused")
    usual = {} if silent else {"reference": "cs", "terms": TERMS, "checkout_url": "link", "payment": "pi"}
    return Evidence(Status(status), detail, **usual | changes)


def card_says(status, detail=""):
    return says(status, detail, flow="card", checkout_url=None)


def after(top_up, *evidence, at=START):
    for piece in evidence:
        top_up = judge(top_up, piece, at, IN_FLIGHT_WAIT)
    return top_up


OPEN = after(NEW, says("open"))


def test_an_open_checkout_is_left_alone_until_its_deadline_and_then_closed_rather_than_expired():
    overdue = after(OPEN, says("open"), at=MUCH_LATER)
    assert (OPEN.step_at, overdue.state, overdue.step_at) == (DEADLINE, "pending", MUCH_LATER)


@pytest.mark.parametrize(("at", "state"), [(START, "pending"), (DEADLINE, "pending"), (LATE, "needs_review")])
def test_silence_means_a_review_only_past_the_deadline_and_its_grace(at, state):
    judged = after(OPEN, says("unreachable"), at=at)
    assert (judged.state, judged.reference, judged.evidence) == (state, "cs", OPEN.evidence)


def test_a_payment_in_flight_gets_a_longer_wait_which_no_weaker_answer_cuts_short():
    waiting = after(OPEN, says("in_flight"), says("unreachable"), says("unclear"), at=LATE)
    assert (waiting.state, waiting.step_at) == ("pending", MUCH_LATER)
    assert after(waiting, says("in_flight"), at=MUCH_LATER).reason == "still_in_flight"


def test_a_review_for_an_unclear_answer_ends_when_the_provider_makes_sense_again():
    review = after(OPEN, says("unclear"))
    assert (review.state, after(review, says("open")).state) == ("needs_review", "pending")
    assert after(review, says("closed"), at=LATE).state == "expired"


@pytest.mark.parametrize("field", ["top_up_id", "amount_micros", "currency", "workspace_id", "live", "customer"])
def test_every_frozen_value_must_match(field):
    top_up, terms = replace(OPEN, customer="cus"), replace(TERMS, customer="cus")
    assert after(top_up, says("paid", terms=terms)).state == "confirmed"
    assert after(top_up, says("paid", terms=replace(terms, **{field: 7}))).state == "needs_review"


def test_a_payment_refunded_before_its_credit_is_not_credited_by_its_late_webhook():
    refunded = says("paid", reversals=(Reversal("refund", "taken", 10_000_000, "re"),))
    assert after(OPEN, refunded, says("paid", from_webhook=True)).reason == "reversed_before_credit"


def test_a_second_payment_is_put_to_the_operator_whichever_comes_first():
    ours, second = says("paid"), says("paid", reference="another", payment="pi 2")
    for judged in (after(OPEN, ours, second), after(OPEN, second, ours)):
        assert (judged.state, judged.reason, judged.payment, judged.in_review) == (
            "confirmed",
            "second_payment",
            "pi",
            True,
        )
        assert not after(resolve(judged, confirm=True), second).in_review


def test_a_checkout_that_was_never_made_expires_only_on_a_listing_past_the_deadline():
    assert [after(NEW, says("absent"), at=at).state for at in (START, LATE)] == ["pending", "expired"]
    assert after(OPEN, says("absent"), at=LATE).state == "pending"


def test_an_expiry_says_whether_a_review_came_first_and_who_ended_it():
    def reason(before, ended):
        settle(wallet := Wallet("w"), before, ended)
        return wallet.events[0].reason

    review = after(OPEN, says("unreachable"), at=LATE)
    assert reason(OPEN, after(OPEN, says("closed"), at=LATE)) == "unpaid"
    assert reason(review, after(review, says("closed"), at=LATE)) == "unpaid_after_review"
    assert reason(review, resolve(review, confirm=False)) == "closed_by_operator"


def test_what_the_operator_expired_is_closed_at_the_provider_if_it_is_still_open():
    expired = resolve(after(OPEN, says("unreachable"), at=LATE), confirm=False)
    judged = after(expired, says("open"), at=MUCH_LATER)
    assert (judged.state, judged.step_at) == ("expired", MUCH_LATER)


def test_a_checkout_replaces_a_card_only_once_the_card_cannot_be_charged_and_old_news_of_it_is_ignored():
    declined = after(CARD, card_says("declined", "authentication_required"))
    assert (declined.flow, declined.step_at) == ("card", START)
    replaced = after(declined, card_says("closed"))
    assert (replaced.flow, replaced.should_open(START), replaced.step_at) == ("checkout", True, START)
    assert after(replaced, card_says("closed"), card_says("declined")) == replaced


def test_a_declined_card_that_cannot_be_cancelled_goes_to_review_once():
    review = after(CARD, card_says("declined"), card_says("unreachable"), at=LATE)
    assert after(review, card_says("declined"), at=LATE).state == "needs_review"


ODDITIES = [
    {"from_webhook": True},
    {"reference": "stray"},
    {"checkout_url": None},
    {"terms": replace(TERMS, amount_micros=1)},
]


def anything(flows=("checkout", "card")):
    return st.builds(
        lambda status, detail, flow, oddity: says(status, detail, flow=flow, **oddity),
        st.sampled_from(Status),
        st.sampled_from(["", "authentication_required"]),
        st.sampled_from(flows),
        st.sampled_from([{}, {}, {}, *ODDITIES]),
    )


TIMES = st.sampled_from([START, DEADLINE, LATE, MUCH_LATER])


@settings(max_examples=600)
@given(st.sampled_from([NEW, OPEN, CARD]), st.lists(st.tuples(anything() | st.booleans(), TIMES), max_size=10))
def test_whatever_is_said_in_whatever_order_credit_comes_once_and_only_for_cause(top_up, history):
    wallet = Wallet("w")
    for said, at in history:
        before = top_up
        if isinstance(said, bool):
            top_up = resolve(before, confirm=said) if before.in_review else before
        else:
            top_up = after(before, said, at=at)
            if top_up.state == "confirmed" != before.state:
                assert (said.status, said.terms) == (Status.PAID, TERMS)
            if top_up.state in ("expired", "failed") and top_up.state != before.state:
                assert said.status in (Status.CLOSED, Status.ABSENT, Status.REFUSED)
                assert not before.on_file(Status.CONFLICT)
            assert after(top_up, said, at=at).state == top_up.state
        settle(wallet, before, top_up)

        assert wallet.balance_micros == (10_000_000 if top_up.state == "confirmed" else 0)
        assert top_up.state != "pending" or top_up.step_at is not None, "nothing would ever end it"


@settings(max_examples=300)
@given(st.lists(st.tuples(anything(["checkout"]), TIMES), max_size=8), st.integers(0, 8), TIMES)
def test_one_matching_answer_to_a_poll_confirms_it_wherever_it_falls(history, place, at):
    history.insert(place, (says("paid"), at))
    top_up = OPEN
    for said, at in history:
        top_up = after(top_up, said, at=at)
    assert top_up.state == "confirmed"


@given(st.lists(st.tuples(st.sampled_from(["open", "closed", "unclear", "unreachable", "absent", "in_flight"]), TIMES)))
def test_a_conflict_stands_against_every_weaker_answer(history):
    top_up = review = after(OPEN, says("conflict", "short"))
    for status, at in history:
        top_up = after(top_up, says(status), at=at)
    assert (top_up.state, top_up.evidence) == ("needs_review", review.evidence)
