"""Invoices, credit notes, tax and statements."""

import csv
import io
import zipfile
from datetime import date, timedelta
from decimal import Decimal

import pytest

from octavo.client import Client
from tests.e2e.test_cli import octavo  # noqa: F401
from tests.support.payments import TopUp, balance_becomes, once
from tests.support.racing import at_once
from tests.support.waiting import eventually
from tests.unit.documents.desk import pdf_text

BUYER = {"name": "=Müller #strong[&] Söhne", "address": "Kai 2\r\n20457 Hamburg", "country": "de", "tax_id": "DE999"}


def documents(customer, count):
    return eventually(lambda: len(found := customer.items("/v1/invoices")) == count and found[::-1], "the invoices")


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_numbers_have_no_gap_or_repeat_through_a_crash_and_replayed_webhooks(payer, stripe):
    top_ups = [TopUp(payer, amount=f"{dollars}.00") for dollars in (1, 2, 3)]
    assert payer.http.get(f"/v1/top-ups/{top_ups[0].id}/invoice").json()["code"] == "not_paid"
    payer.stack.arm("billing.invoice.before_commit")
    for it in top_ups:
        stripe.pay(it.reference)
    payer.stack.reached("billing.invoice.before_commit")
    at_once(*[lambda it=it: stripe.deliver(stripe.webhooks_of(it.reference)[0]) for it in top_ups * 2])

    assert sorted(it["total"] for it in documents(payer, 3)) == ["1.000000", "2.000000", "3.000000"]
    issued = [row.number for row in payer.stack.sql("SELECT number FROM billing.invoices WHERE kind = 'invoice'")]
    assert sorted(issued) == [f"INV-{number:06}" for number in range(1, len(issued) + 1)]


def test_an_invoice_never_changes_and_is_only_its_workspaces(octavo, customer, stripe, tmp_path):  # noqa: F811
    octavo("wallet", "set-details", *(f"--{name.replace('_', '-')}={value}" for name, value in BUYER.items()))
    stripe.pay((top_up := TopUp(customer)).reference)
    top_up.wait_for("confirmed")
    first = tmp_path / octavo("wallet", "invoice", top_up.id)[0].strip()
    assert all(part in pdf_text(first) for part in (BUYER["name"], "Germany", "DE999", "10.00 USD", first.stem))

    with Client() as client:
        client.set_billing_details("Somebody else", "Elsewhere", "FR")
        (invoice,) = client.invoices()
        assert client.download_invoice(invoice.id, tmp_path / "again.pdf").read_bytes() == first.read_bytes()
    with pytest.raises(Exception, match="append-only"):
        customer.stack.sql("UPDATE billing.invoices SET amount_micros = 1")
    other = customer.stack.customer("0").http
    assert {other.get(it).status_code for it in (f"/v1/invoices/{invoice.id}", f"/v1/top-ups/{top_up.id}/invoice")} == {
        404
    }


def test_tax_is_charged_on_top_goes_back_with_refunds_and_the_accounts_equal_the_ledger(shop, stripe):
    payer, abroad = shop.stack.customer("0"), shop.stack.customer("0")
    refused = once(payer.http, "/v1/top-ups", amount="10.00", method="stripe")
    assert refused.json()["code"] == "billing_details_needed"
    payer.http.put("/v1/billing-details", json=BUYER).raise_for_status()
    abroad.http.put("/v1/billing-details", json=BUYER | {"country": "FR"}).raise_for_status()
    top_up, untaxed = TopUp(payer), TopUp(abroad)
    payment, _ = stripe.pay(top_up.reference), stripe.pay(untaxed.reference)
    top_up.poll(), untaxed.poll()
    assert (stripe.objects[payment]["amount"], payer.wallet["balance"]) == (1190, 10)

    top_up.refund(amount="3.33").raise_for_status()
    eventually(lambda: [it["amount"] for it in stripe.all("refund", payment_intent=payment)] == [396], "the refund")
    stripe.refund(payment, 119)
    top_up.poll()
    balance_becomes(payer, "5.67")

    invoice, ours, theirs = documents(payer, 3)
    assert [(Decimal(it["amount"]), Decimal(it["tax"])) for it in (invoice, ours, theirs)] == [
        (10, Decimal("1.90")),
        (Decimal("-3.33"), Decimal("-0.63")),
        (-1, Decimal("-0.19")),
    ]
    assert (ours["kind"], ours["corrects"]) == ("credit_note", invoice["number"])
    assert documents(abroad, 1)[0]["reverse_charge"]
    accounts = shop.stack.admin.get("/v1/admin/accounts").json()
    *changes, closing = map(Decimal, accounts["ledger"].values())
    ((balances,),) = shop.stack.sql("SELECT sum(balance_micros) / 1e6 FROM billing.wallets_view")
    assert accounts["amount"] == accounts["ledger"]["paid_in"] and sum(changes) == closing == balances
    archive = zipfile.ZipFile(io.BytesIO(shop.stack.admin.get("/v1/admin/accounts?format=zip").content))
    listed = rows(archive.read("invoices.csv"))
    assert sum(Decimal(it["total"]) for it in listed) == Decimal(accounts["total"])
    assert "'=Müller #strong[&] Söhne" in {it["buyer_name"] for it in listed}
    note = pdf_text(archive.read(f"{ours['number']}.pdf"))
    assert all(part in note for part in ("Credit note", "Harbour & Sons GmbH", "Tax at 19%", "−3.96 USD"))
    total = shop.stack.admin.get("/v1/admin/takings?by=month").json()["total"]
    assert (total["net"], Decimal(total["refunded"])) == (accounts["amount"], Decimal("4.33"))


def test_a_statement_names_language_and_tier_and_a_period_has_only_its_own_pages(customer):
    book = customer.book(3, target_language="fr")
    book.translate()
    balance_becomes(customer, 100 - sum(book.prices))
    today = date.fromisoformat(book.status["created_at"][:10])
    before = today - timedelta(days=40)
    with customer.stack.connect() as connection:
        connection.execute("SET LOCAL session_replication_role = replica")  # the ledger refuses changes
        connection.execute(
            "UPDATE billing.entries SET created_at = %s WHERE book_id = %s AND page = 1", (before, book.id)
        )

    (charge, _), (earlier,) = customer.items("/v1/wallet/entries"), customer.items("/v1/wallet/entries", until=before)
    assert (charge["language"], charge["tier"], charge["pages"]) == ("fr", "standard", 3)
    assert (earlier["pages"], Decimal(earlier["amount"])) == (1, -book.prices[0])
    later = rows(customer.get("/v1/wallet/entries", since=before + timedelta(days=1), format="csv").content)
    assert [(it["kind"], it["pages"], it["language"]) for it in later] == [("charge", "2", "fr"), ("grant", "", "")]
