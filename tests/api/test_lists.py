"""Lists that are paged by time."""

from tests.support.waiting import eventually


def test_pages_of_a_list_meet_with_no_gap_and_no_repeat(customer):
    for amount in (1, 2, 3, 4):
        customer.credit(amount)
    eventually(lambda: customer.wallet["balance"] == 110, "the credits")

    entries = customer.items("/v1/wallet/entries", limit=2)

    assert len(entries) == 5
    assert entries == customer.get("/v1/wallet/entries").json()["items"]
    assert entries[-1]["amount"] == "100.000000"
