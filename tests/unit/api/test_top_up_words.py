import pytest

from octavo_api.console.amounts import typed_micros
from octavo_api.wallet.domain.outcomes import Facts, describe
from octavo_api.web.problems import Problem


@pytest.mark.parametrize(
    ("state", "facts", "outcome", "words"),
    [
        ("confirmed", {}, "paid", "Thank you"),
        ("confirmed", {"refunded_micros": 4_000_000}, "partly_refunded", "4.00 USD has left your wallet"),
        ("confirmed", {"refunded_micros": 10_000_000}, "refunded", "10.00 USD has left your wallet"),
        ("confirmed", {"refunded_micros": 1, "disputed_micros": 6_000_000}, "disputed", "6.00 USD was taken"),
        ("expired", {}, "expired", "Nothing was charged"),
        ("expired", {"closed_by_operator": True}, "not_credited", "write to help@example.com, and quote top-up t1"),
        ("failed", {"reason": "insufficient_funds"}, "failed", "lack of funds"),
        ("failed", {"reason": "stolen_card"}, "failed", "The card was declined. Try another card"),
        ("failed", {"reason": "authentication_required"}, "failed", "Your bank wants to confirm"),
    ],
)
def test_a_top_up_says_what_became_of_it_in_a_payers_words(state, facts, outcome, words):
    found, message = describe(Facts("t1", state, 10_000_000, **facts), "help@example.com")

    assert found == outcome and words in message
    assert "_" not in message and "stripe" not in message
    assert ("Nothing was charged" in message) == (outcome in ("expired", "failed"))


@pytest.mark.parametrize(("typed", "dollars"), [("10", 10), ("$ 12.50", 12.5), (".5", 0.5), ("1,000.25", 1000.25)])
def test_an_amount_is_read_as_people_type_it(typed, dollars):
    assert typed_micros(typed) == dollars * 1_000_000


@pytest.mark.parametrize("typed", ["", "$", "0.00", "-5", "1e1", "2,50", "0,500", "NaN", "1.0000001", "9" * 40])
def test_an_amount_that_is_unclear_is_refused_with_an_example(typed):
    with pytest.raises(Problem, match=r"such as 10 or 12\.50"):
        typed_micros(typed)
