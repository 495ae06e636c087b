"""CoinPayments invoices, over its REST API."""

import base64
import hmac
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx

from octavo_payments.model import BadWebhook, Evidence, Notice, Order, Status, Terms, recovered, webhook_url
from octavo_payments.money import CENT, dollars_and_cents
from octavo_payments.provider import CLOCK_SKEW, MALFORMED, Provider, ProviderError
from octavo_payments.settings import PaymentSettings

Json = dict[str, Any]
_USD = "5057"
_TIME = "%Y-%m-%dT%H:%M:%S"
_INVOICES = "/api/v1/merchant/invoices"  # the shape of version 2's answers is not published
_EVENTS = ["invoicePending", "invoicePaid", "invoiceCompleted", "invoiceCancelled", "invoiceTimedOut"]
_PAGE = 100
_FUNDED = ("detected", "pending", "confirmed", "scheduledforpayout", "completed", "refunded")
_PAID = ("paid", "scheduledforpayout", "completed")
# It is free, and pays a real invoice if the account accepts it. Where a payment names its coin differs between answers.
_TEST_COIN = re.compile(r'"LTCT"|"(id|\w*currencyId)": "?1002["},]', re.IGNORECASE)


class CoinPayments(Provider):
    name = "coinpayments"
    close_refused = Status.IN_FLIGHT  # it cannot cancel an invoice once the buyer has begun to pay

    def __init__(self, settings: PaymentSettings) -> None:
        super().__init__(settings, settings.coinpayments_requests_per_second)
        self._id = settings.coinpayments_client_id or ""
        self._secret = secret.get_secret_value() if (secret := settings.coinpayments_client_secret) else ""

    @property
    def missing(self) -> list[str]:
        needed = {"OCTAVO_COINPAYMENTS_CLIENT_ID": self._id, "OCTAVO_COINPAYMENTS_CLIENT_SECRET": self._secret}
        return [name for name, value in needed.items() if not value]

    def notice(self, body: bytes, headers: Mapping[str, str], url: str, sender: str | None) -> Notice:
        if self.missing:
            raise BadWebhook(f"The signature cannot be checked without {' and '.join(self.missing)}.")
        if (senders := self.settings.coinpayments_senders) and sender not in [*map(str, senders)]:
            raise BadWebhook("The sender is not in OCTAVO_COINPAYMENTS_SENDERS.")
        stamp, signature = headers.get("x-coinpayments-timestamp", ""), headers.get("x-coinpayments-signature", "")
        if not hmac.compare_digest(signature.encode(), self._sign("POST", url, stamp, body).encode()):
            raise BadWebhook(
                "The signature is wrong. It covers the URL, so check OCTAVO_PUBLIC_URL as well as the secret."
            )
        try:
            age = datetime.now(UTC) - datetime.fromisoformat(stamp).replace(tzinfo=UTC)
            if abs(age.total_seconds()) > self.settings.webhook_tolerance_seconds:
                raise BadWebhook("The signature is stale. Check the server's clock.")
            event = json.loads(body)
            if not (invoice := event.get("invoice")):
                return Notice()
            return Notice(invoice.get("invoiceId"), str(invoice["id"]), evidence=_if_paid(invoice))
        except MALFORMED:
            raise BadWebhook("This is not a notification of the CoinPayments invoice API.") from None

    def orders_since(self, since: datetime) -> Iterator[Order | None]:
        for it in self._listing(since, datetime.now(UTC) + CLOCK_SKEW):
            if it.get("customData"):
                yield recovered(self.name, it["customData"], datetime.now(UTC), _invoice_evidence(it))

    def _create(self, order: Order) -> Evidence:
        total = dollars_and_cents(order.due_micros)
        request = {
            "currency": _USD,
            "invoiceId": order.id,
            "customData": order.labels,
            "items": [{"name": order.item, "quantity": {"value": 1, "type": "quantity"}, "amount": total}],
            "amount": {"breakdown": {"subtotal": total}, "total": total},
            "webhooks": [{"notificationsUrl": webhook_url(order.public_url, self.name), "notifications": _EVENTS}],
            "successUrl": order.return_url,
            "cancelUrl": order.return_url,
        }
        invoice = self._call("POST", "/api/v2/merchant/invoices", body=request)["invoices"][0]
        link = invoice.get("checkoutLink") or invoice["link"]
        return Evidence(Status.OPEN, "unpaid", reference=invoice["id"], checkout_url=link)

    def _retrieve(self, order: Order) -> Evidence:
        return _invoice_evidence(self._call("GET", f"{_INVOICES}/{quote(order.reference or '', safe='')}"))

    def _find(self, order: Order) -> Evidence | None:
        """There are no idempotency keys, so a slow request and its retry can both make an invoice."""
        listed = self._listing(order.created_at - CLOCK_SKEW, order.deadline + CLOCK_SKEW)
        found = [_invoice_evidence(invoice) for invoice in listed if invoice.get("invoiceId") == order.id]
        found.sort(key=lambda it: (it.status in (Status.OPEN, Status.CLOSED), it.status is Status.CLOSED))
        if sum(evidence.status is Status.PAID for evidence in found) > 1:
            return replace(found[0], status=Status.CONFLICT, detail="two paid invoices")
        for stray in found[1:]:
            if stray.status is Status.OPEN:
                self._cancel(replace(order, reference=stray.reference))
        return found[0] if found else None

    def _cancel(self, order: Order) -> None:
        self._call("POST", f"{_INVOICES}/{quote(order.reference or '', safe='')}/cancel")

    def _listing(self, start: datetime, end: datetime) -> Iterator[Json]:
        query = {
            "from": start.astimezone(UTC).strftime(_TIME + "Z"),
            "to": end.astimezone(UTC).strftime(_TIME + "Z"),
            "limit": str(_PAGE),
        }
        while True:
            page = self._call("GET", _INVOICES, query=query)
            yield from page["items"]
            paging = page.get("paging") or {}
            after = (paging.get("cursors") or paging.get("cursor") or {}).get("after")  # the docs spell it both ways
            if not after and len(page["items"]) >= _PAGE:
                raise ValueError("A listing that may be cut short proves nothing.")
            if not page["items"] or not after or after == query.get("after"):
                return
            query["after"] = after

    def _call(self, method: str, path: str, *, query: dict[str, str] | None = None, body: object = None) -> Any:
        url = httpx.URL(self.settings.coinpayments_url.rstrip("/") + path, params=query)
        content = b"" if body is None else json.dumps(body).encode()

        def request() -> Any:
            stamp = datetime.now(UTC).strftime(_TIME)
            headers = {
                "Content-Type": "application/json",
                "X-CoinPayments-Client": self._id,
                "X-CoinPayments-Timestamp": stamp,
                "X-CoinPayments-Signature": self._sign(method, str(url), stamp, content),
            }
            try:
                answer = self._client.request(method, url, content=content, headers=headers)
                if not answer.is_success:
                    raise ProviderError(answer.status_code)
                return answer.json() if answer.content else None
            except (httpx.HTTPError, ValueError):
                raise ProviderError(None) from None

        return self._paced(request)

    def _sign(self, method: str, url: str, stamp: str, body: bytes) -> str:
        message = f"\ufeff{method}{url}{self._id}{stamp}".encode() + body
        return base64.b64encode(hmac.digest(self._secret.encode(), message, "sha256")).decode()

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(timeout=self.settings.provider_timeout_seconds)


def _if_paid(invoice: Json) -> Evidence | None:
    """Of a webhook. Their amounts come in several shapes, and for all but the documented one the poll decides."""
    try:
        evidence = _evidence(invoice, invoice["state"], invoice["amount"]["currency"]["id"], invoice["amount"]["total"])
    except MALFORMED:
        return None
    return replace(evidence, from_webhook=True) if evidence.status is Status.PAID else None


def _invoice_evidence(invoice: Json) -> Evidence:
    return _evidence(invoice, invoice["status"], invoice["currency"]["id"], invoice["amount"]["value"])


def _evidence(invoice: Json, state: str, currency: object, cents: str | int) -> Evidence:
    payments = invoice.get("payments") or []
    amounts = [(_units(it.get("actualAmount")), _units(it.get("expectedAmount"))) for it in payments]
    compared = [actual >= expected for actual, expected in amounts if actual is not None and expected]
    funded = any(actual for actual, _ in amounts) or any(str(it.get("state")).lower() in _FUNDED for it in payments)
    detail = state
    match state.lower():
        case word if word in _PAID and compared and not any(compared):
            status, detail = Status.CONFLICT, f"{state}, but short"
        case word if word in _PAID and _TEST_COIN.search(json.dumps(payments)):
            status, detail = Status.CONFLICT, f"{state}, but in the test coin"
        case word if word in _PAID:
            status = Status.PAID
        case "unpaid":
            status = Status.OPEN
        case "pending" | "cancelling":
            status = Status.IN_FLIGHT
        case "cancelled" | "timedout" | "deleted" if funded:
            status, detail = Status.CONFLICT, f"{state}, with funds seen"
        case "cancelled" | "timedout" | "deleted":
            status = Status.CLOSED
        case _:
            status = Status.UNCLEAR
    terms = Terms(invoice.get("invoiceId"), int(str(cents)) * CENT, "usd" if str(currency) == _USD else str(currency))
    return Evidence(status, detail, reference=invoice["id"], terms=terms, checkout_url=invoice.get("checkoutLink"))


def _units(amount: Json | str | int | None) -> float | None:
    value = amount.get("value") if isinstance(amount, dict) else amount
    return None if value is None else int(value) if str(value).isdigit() else float(value)
