"""Billing details, invoices, automatic top-ups, and taking or erasing the whole workspace."""

from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

from octavo.client.editing import Editing
from octavo.client.files import save
from octavo.client.models import Resource

_AUTOMATIC = "/v1/wallet/auto-top-up"


class BillingDetails(Resource):
    name: str | None
    address: str | None
    country: str | None
    tax_id: str | None


class Invoice(Resource):
    id: str
    number: str
    kind: str
    paid_at: datetime
    amount: Decimal
    tax: Decimal
    total: Decimal
    top_up_id: str


class StatementEntry(Resource):
    time: datetime
    kind: str
    amount: Decimal
    description: str
    language: str | None = None
    tier: str | None = None


class AutoTopUp(Resource):
    state: str
    below: Decimal | None
    amount: Decimal | None
    monthly_limit: Decimal | None
    this_month: Decimal
    message: str | None


class Erasure(Resource):
    id: str
    refunded: Decimal
    lapses: Decimal
    not_refundable: Decimal
    message: str


class Account(Editing):
    def estimate(self, *, words: int | None = None, characters: int | None = None) -> dict[str, Decimal]:
        """What a book of this length would cost, by tier."""
        items = self.items("/v1/estimates", {"words": words, "characters": characters})
        return {item["tier"]: Decimal(item["price"]) for item in items}

    def statement(self, since: date | None = None, until: date | None = None) -> Iterator[StatementEntry]:
        return (StatementEntry(**item) for item in self.items("/v1/wallet/entries", {"since": since, "until": until}))

    def billing_details(self) -> BillingDetails:
        return BillingDetails(**self.request("GET", "/v1/billing-details"))

    def set_billing_details(self, name: str, address: str, country: str, tax_id: str | None = None) -> BillingDetails:
        """For the invoices that follow. `country` has two letters."""
        details = {"name": name, "address": address, "country": country, "tax_id": tax_id}
        return BillingDetails(**self.request("PUT", "/v1/billing-details", json=details))

    def invoices(self) -> Iterator[Invoice]:
        """With the credit notes, newest first."""
        return (Invoice(**item) for item in self.items("/v1/invoices"))

    def download_invoice(self, invoice_id: str, to: str | Path) -> Path:
        return self._save(f"/v1/invoices/{quote(invoice_id, safe='')}", to)

    def download_top_up_invoice(self, top_up_id: str, to: str | Path) -> Path:
        return self._save(f"/v1/top-ups/{quote(top_up_id, safe='')}/invoice", to)

    def auto_top_up(self) -> AutoTopUp:
        return AutoTopUp(**self.request("GET", _AUTOMATIC))

    def set_auto_top_up(
        self, below: Decimal | str, amount: Decimal | str, monthly_limit: Decimal | str, *, card_id: str | None = None
    ) -> AutoTopUp:
        """Charges a saved card whenever a book leaves less than `below` available, and at once if there is less now."""
        rule = {"below": str(below), "amount": str(amount), "monthly_limit": str(monthly_limit), "card_id": card_id}
        return AutoTopUp(**self.until_done("PUT", _AUTOMATIC, json=rule))

    def end_auto_top_up(self) -> AutoTopUp:
        return AutoTopUp(**self.until_done("DELETE", _AUTOMATIC))

    def export_workspace(self, to: str | Path) -> Path:
        """A zip of all that the workspace has."""
        return self._save("/v1/workspace/export", to)

    def erasure(self) -> Erasure:
        """What `erase_workspace` would do."""
        return Erasure(**self.request("GET", "/v1/workspace/erasure"))

    def erase_workspace(self, workspace_id: str) -> Erasure:
        """For good. The key stops working at once."""
        return Erasure(**self.request("DELETE", "/v1/workspace", json={"confirm": workspace_id}))

    def _save(self, path: str, to: str | Path) -> Path:
        with closing(self.send("GET", path, stream=True)) as response:
            return save(response, Path(to))
