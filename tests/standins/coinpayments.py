"""CoinPayments' invoice API on loopback. It checks signatures, has no idempotency keys, and lists invoices without links."""

import base64
import hmac
import json
import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from aiohttp import web

from tests.standins.payment_provider import PaymentProvider, Webhook

CLIENT_ID, SECRET = "stand-in-client", "stand-in-coin-secret"
_EXPECTED = 1_872_947
_EVENTS = {
    "pending": "Pending",
    "paid": "Paid",
    "completed": "Completed",
    "cancelled": "Cancelled",
    "timedOut": "TimedOut",
}


def _signature(secret, method, url, stamp, body):
    message = b"\xef\xbb\xbf" + f"{method}{url}{CLIENT_ID}{stamp}".encode() + body
    return base64.b64encode(hmac.digest(secret.encode(), message, "sha256")).decode()


class CoinPayments(PaymentProvider):
    """`invoices` may be edited, to make CoinPayments say something else."""

    def __init__(self):
        self.invoices, self._requests_of = {}, {}
        super().__init__()

    def reset(self):
        super().reset()
        self.page_size = 100

    def all(self, top_up_id):
        return [invoice for invoice in list(self.invoices.values()) if invoice["invoiceId"] == top_up_id]

    def pay(self, invoice_id, share=1.0, **fields):
        self.send_coins(invoice_id, share)
        self.invoices[invoice_id]["payments"][0].update(state="confirmed", **fields)
        self.move(invoice_id, "paid")

    def send_coins(self, invoice_id, share=1.0):
        """With a share of 0 the buyer has only chosen a coin, which is enough to stop a cancellation."""
        amounts = {"expectedAmount": {"value": str(_EXPECTED)}, "actualAmount": {"value": str(int(_EXPECTED * share))}}
        self.invoices[invoice_id]["payments"] = [{"state": "detected" if share else "created", **amounts}]
        if share:
            self.move(invoice_id, "pending")

    def move(self, invoice_id, status):
        invoice, (subscription,) = self.invoices[invoice_id], self._requests_of[invoice_id]["webhooks"]
        invoice["status"] = status
        if f"invoice{_EVENTS[status]}" in subscription["notifications"]:
            told = {
                **{name: invoice[name] for name in ("id", "invoiceId")},
                "state": _EVENTS[status],
                "amount": {
                    "currency": {"id": int(invoice["currency"]["id"])},
                    "total": int(invoice["amount"]["value"]),
                },
                "payments": [dict(payment) for payment in invoice["payments"]],
            }
            event = {"type": f"Invoice{_EVENTS[status]}", "timestamp": datetime.now(UTC).isoformat(), "invoice": told}
            self._announce(Webhook(subscription["notificationsUrl"], event, invoice_id))

    def signed(self, webhook, secret=SECRET, age=0):
        body = json.dumps({"id": str(uuid.uuid4()), **webhook.event}).encode()  # the ID differs between deliveries
        stamp = (datetime.now(UTC) - timedelta(seconds=age)).strftime("%Y-%m-%dT%H:%M:%S")
        signature = _signature(secret, "POST", webhook.url, stamp, body)
        names = ("x-coinpayments-client", "x-coinpayments-timestamp", "x-coinpayments-signature")
        return body, dict(zip(names, (CLIENT_ID, stamp, signature), strict=True))

    def _payable(self, invoice_id):
        invoice = self.invoices.get(invoice_id, {})
        return invoice.get("status") == "unpaid" and (
            int(invoice["amount"]["value"]),
            self._requests_of[invoice_id]["successUrl"],
        )

    def _failure(self, status):
        return web.json_response({"title": "Refused by the stand-in.", "status": status}, status=status)

    def _answer(self, request, body):
        client, stamp, signature = (
            request.headers.get(f"X-CoinPayments-{it}") for it in ("Client", "Timestamp", "Signature")
        )
        if (client, signature) != (
            CLIENT_ID,
            _signature(SECRET, request.method, self.url + request.raw_path, stamp, body),
        ):
            return self._failure(401)
        match request.method, request.path.split("/")[1:]:
            case "POST", ["api", "v2", "merchant", "invoices"]:
                return self._create(json.loads(body))
            case "GET", ["api", "v1", "merchant", "invoices"]:
                return self._list(request.query)
            case "GET", ["api", "v1", "merchant", "invoices", invoice_id] if invoice_id in self.invoices:
                return web.json_response(self.invoices[invoice_id])
            case "POST", ["api", "v1", "merchant", "invoices", invoice_id, "cancel"] if invoice_id in self.invoices:
                if self.invoices[invoice_id]["status"] != "unpaid" or self.invoices[invoice_id]["payments"]:
                    return self._failure(400)
                self.move(invoice_id, "cancelled")
                return web.Response()
        return self._failure(404)

    def _create(self, asked):
        total = asked["amount"]["total"]
        if not isinstance(total, str) or {asked["amount"]["breakdown"]["subtotal"], asked["items"][0]["amount"]} != {
            total
        }:
            return self._failure(400)
        invoice_id = str(uuid.uuid4())
        self._requests_of[invoice_id] = asked
        self.invoices[invoice_id] = {
            "id": invoice_id,
            "invoiceId": asked["invoiceId"],
            "customData": asked.get("customData"),
            "created": datetime.now(UTC).isoformat(),
            "status": "unpaid",
            "currency": {"id": asked["currency"]},
            "amount": {"value": str(int(Decimal(total) * 100))},
            "payments": [],
        }
        link = f"{self.url}/pay/{invoice_id}"
        return web.json_response({"invoices": [{"id": invoice_id, "link": link, "checkoutLink": link}]}, status=201)

    def _list(self, query):
        start, end = datetime.fromisoformat(query["from"]), datetime.fromisoformat(query["to"])
        found = [it for it in self.invoices.values() if start <= datetime.fromisoformat(it["created"]) <= end]
        first = int(query.get("after", 0))
        last = first + min(int(query.get("limit", 10)), self.page_size)
        paging = {"cursors": {"after": str(last)}} if last < len(found) else {}
        return web.json_response({"items": found[first:last], "paging": paging})
