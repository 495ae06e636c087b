"""Tax on refunds, automatic top-ups and closed wallets."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from octavo_billing.domain import auto_top_up
from octavo_billing.domain.adjustment import follow, pay_back, request_refund
from octavo_billing.domain.auto_top_up import Rule
from octavo_billing.domain.top_up import judge, settle
from octavo_billing.domain.wallet import Wallet
from octavo_messaging.messages.book_events import JobOpened
from octavo_payments import tax
from octavo_payments.model import Reversal
from octavo_payments.money import CENT
from octavo_payments.settings import ShopSettings
from tests.unit.billing.test_top_up import CARD, IN_FLIGHT_WAIT, OPEN, START, TERMS, after, card_says, says

DOLLAR = 1_000_000
RULE = Rule(5 * DOLLAR, 10 * DOLLAR, 25 * DOLLAR, "card", due_at=START)


def paid_with(tax_micros):
    wallet, top_up = Wallet("w"), after(OPEN, says("paid", terms=replace(TERMS, added_tax_micros=tax_micros)))
    settle(wallet, OPEN, top_up)
    return wallet, top_up


@pytest.mark.parametrize(
    ("country", "tax_id", "cents"),
    [("DE", None, 190), ("DE", "DE1", 190), ("FR", None, 55), ("FR", "FR1", 0), ("US", "12", 10)],
)
def test_the_table_taxes_by_country_except_a_business_abroad(country, tax_id, cents):
    shop = ShopSettings(tax_rates="de:19, FR:5.5,*:1", reverse_charge_countries="DE,FR", shop_country="DE")
    assert tax.for_buyer(shop, country, tax_id).on(9_990_000) == cents * CENT
    assert tax.for_buyer(shop, None, None) is None


def test_tax_is_never_credit_and_a_payment_without_the_tables_tax_is_reviewed():
    assert paid_with(1_900_000)[0].balance_micros == 10 * DOLLAR
    assert after(replace(OPEN, tax_micros=1_900_000), says("paid")).reason == "amount_differs"


@given(st.integers(0, 300), st.lists(st.tuples(st.booleans(), st.integers(1, 400)), max_size=6))
def test_refunds_in_any_parts_from_either_side_return_exactly_the_credit_and_the_tax(tax_cents, parts):
    (wallet, top_up), made = paid_with(tax_cents * CENT), []
    for number, (ours, cents) in enumerate([*parts, (True, None)]):
        if ours or sum(it.total_micros for it in made) + cents * CENT > 10 * DOLLAR:
            refund = request_refund(wallet, top_up, made, f"refund {number}", cents and cents * CENT, START)
        else:
            refund = follow(wallet, top_up, made, Reversal("refund", "taken", cents * CENT, f"re_{number}"), START)
        made += [refund] * hasattr(refund, "id")
    assert (wallet.balance_micros, sum(it.tax_micros for it in made)) == (0, tax_cents * CENT)


def test_only_a_book_makes_a_shortfall():
    wallet, top_up = paid_with(0)
    wallet.tops_up_below_micros = 5 * DOLLAR
    request_refund(wallet, top_up, [], "refund", 7 * DOLLAR, START)
    assert not wallet.short
    wallet.follow(JobOpened("job", [1], [DOLLAR]), "book", "event")
    assert wallet.short


def test_a_request_to_authenticate_ends_an_automatic_charge_and_stops_the_rule():
    wallet, asked = Wallet("w"), card_says("declined", "authentication_required")
    last = after(replace(CARD, automatic=True), asked, card_says("closed"))
    rule, charge = auto_top_up.decide(wallet, replace(RULE, top_up_id=last.id), last, 0, START)
    assert (last.state, rule.stopped, charge) == ("failed", "authentication_required", False)
    assert auto_top_up.decide(wallet, rule, None, 0, START) == (rule, False) and len(wallet.events) == 1


def test_the_monthly_limit_is_told_once_and_ends_with_the_month():
    wallet, december = Wallet("w"), datetime(2030, 12, 31, 23, tzinfo=UTC)
    rule, charge = auto_top_up.decide(wallet, RULE, None, 20 * DOLLAR, december)
    assert (rule.due_at, charge) == (datetime(2031, 1, 1, tzinfo=UTC), False)
    assert auto_top_up.decide(wallet, rule, None, 20 * DOLLAR, december) == (rule, False)
    assert auto_top_up.decide(wallet, rule, None, 0, rule.due_at)[1] and len(wallet.events) == 1


def test_a_closed_wallet_pays_back_what_was_paid_and_credits_nothing_more():
    wallet, top_up = paid_with(1_900_000)
    wallet.grant(3 * DOLLAR, "gift")
    (refund,) = pay_back(wallet, [(top_up, [])], START)
    assert (refund.total_micros, wallet.balance_micros) == (11_900_000, 0)
    late = judge(OPEN, says("paid"), START, IN_FLIGHT_WAIT, erased=True)
    assert (late.state, late.reason) == ("needs_review", "workspace_erased")
    disputed = says("paid", reversals=(Reversal("dispute", "taken", DOLLAR, "dp"),))
    assert judge(late, disputed, START, IN_FLIGHT_WAIT, erased=True).reason == "workspace_erased"
