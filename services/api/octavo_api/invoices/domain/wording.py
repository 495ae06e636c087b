"""The words on an invoice or credit note."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, Protocol

from octavo_payments.invoices import Content, Party

_ITEMS = {
    ("invoice", "top_up"): "Translation credit",
    ("credit_note", "refund"): "Refund of translation credit",
    ("credit_note", "provider_refund"): "Refund of translation credit",
    ("credit_note", "dispute"): "Translation credit taken back by a dispute",
    ("invoice", "refund"): "Translation credit, restored after a refund that failed",
    ("invoice", "provider_refund"): "Translation credit, restored after a refund that failed",
    ("invoice", "dispute"): "Translation credit, restored after a dispute",
}


class Issued(Protocol):
    kind: str
    cause: str
    number: str
    top_up_id: str
    paid_at: datetime
    issued_at: datetime
    amount_micros: int
    tax_micros: int
    content: dict[str, Any]


def _money(micros: int) -> str:
    return f"{'−' * (micros < 0)}{Decimal(abs(micros)).scaleb(-6):,.2f} USD"


def _day(time: datetime) -> str:
    return f"{time.day} {time:%B %Y}"


def _lines(party: Party, countries: Mapping[str, str]) -> list[str]:
    country = countries.get(party.country or "", party.country)
    address = party.address.splitlines()
    rest = (country not in address and country, party.tax_id and f"Tax ID: {party.tax_id}", party.email)
    return [party.name, *(line for line in address if line != party.name), *(line for line in rest if line)]


def wording(it: Issued, countries: Mapping[str, str]) -> dict[str, object]:
    content, is_invoice = Content.model_validate(it.content), it.kind == "invoice"
    means = "in cryptocurrency" if content.method == "coinpayments" else "by card"
    facts = [
        ("Number", it.number),
        ("Issued", _day(it.issued_at)),
        ("Paid" if is_invoice else "Booked", _day(it.paid_at)),
    ]
    rate = "" if content.tax_percent is None else f" at {content.tax_percent.normalize():f}%"
    notes = [
        f"Paid {means}. Nothing is due." if is_invoice else "This amount goes back to the card that paid.",
        content.reverse_charge and "Reverse charge: the customer accounts for the tax.",
        content.test_mode and "Test mode: no real money moved.",
    ]
    return {
        "title": "Invoice" if is_invoice else "Credit note",
        "number": it.number,
        "time": it.issued_at.timestamp(),
        "seller": _lines(content.seller, countries),
        "buyer": _lines(content.buyer, countries),
        "facts": facts + [("Concerns", content.corrects)] * bool(content.corrects),
        "lines": [(_ITEMS[it.kind, it.cause], _money(it.amount_micros)), (f"Tax{rate}", _money(it.tax_micros))],
        "total": _money(it.amount_micros + it.tax_micros),
        "notes": [note for note in notes if note],
        "reference": f"Top-up {it.top_up_id}",
    }
