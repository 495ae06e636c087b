"""Stripe, through its SDK: hosted Checkout, saved cards, refunds and disputes."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from octavo_payments import stripe_objects as objects
from octavo_payments.model import BadWebhook, Evidence, Notice, Order, Reversal, Status, recovered
from octavo_payments.money import CENT
from octavo_payments.provider import CLOCK_SKEW, MALFORMED, Provider, ProviderError
from octavo_payments.settings import PaymentSettings
from octavo_payments.stripe_objects import Json

if TYPE_CHECKING:
    import stripe

# Stripe wants a Session to last 30 minutes or more, and the last try to create one may come just before our deadline.
_SESSION_MARGIN = timedelta(minutes=30) + CLOCK_SKEW
_REVERSAL_EVENTS = [
    *("refund.created", "refund.updated", "refund.failed"),
    *(f"charge.dispute.{name}" for name in ("created", "updated", "closed", "funds_withdrawn", "funds_reinstated")),
]


class Stripe(Provider):
    name = "stripe"
    close_refused = Status.UNREACHABLE

    def __init__(self, settings: PaymentSettings) -> None:
        super().__init__(settings, settings.stripe_requests_per_second)
        self._key = settings.stripe_api_key.get_secret_value() if settings.stripe_api_key else ""

    @property
    def missing(self) -> list[str]:
        return [] if self._key else ["OCTAVO_STRIPE_API_KEY"]

    @property
    def live(self) -> bool:
        return self._key.startswith(("sk_live_", "rk_live_"))

    def notice(self, body: bytes, headers: Mapping[str, str], url: str, sender: str | None) -> Notice:
        import stripe

        if self.settings.stripe_webhook_secret is None:
            raise BadWebhook("The signature cannot be checked until OCTAVO_STRIPE_WEBHOOK_SECRET is set.")
        secret, tolerance = (
            self.settings.stripe_webhook_secret.get_secret_value(),
            self.settings.webhook_tolerance_seconds,
        )
        try:
            stripe.WebhookSignature.verify_header(body, headers.get("stripe-signature"), secret, tolerance)
        except (stripe.SignatureVerificationError, *MALFORMED):
            raise BadWebhook(
                "The signature is wrong or stale. Check OCTAVO_STRIPE_WEBHOOK_SECRET and the server's clock."
            ) from None
        try:
            return objects.event_notice(json.loads(body))
        except MALFORMED:
            raise BadWebhook("This is not a snapshot event. Check the endpoint's payload style at Stripe.") from None

    def refund(self, order: Order, adjustment_id: str, amount_micros: int) -> Reversal:
        """Make this refund unless Stripe has it: it forgets a key after a day. Raises if the outcome is not known."""
        for refund in self._refunds(order.payment):
            if refund.adjustment_id == adjustment_id:
                return refund
        params: stripe.params.RefundCreateParams = {
            "payment_intent": order.payment or "",
            "amount": amount_micros // CENT,
            "metadata": {"adjustment_id": adjustment_id, "top_up_id": order.id},
        }
        try:
            made = self._call(lambda: self._client.v1.refunds.create(params, {"idempotency_key": adjustment_id}))
        except ProviderError as error:
            if not error.refusal:
                raise
            return Reversal("refund", "returned", amount_micros, None, adjustment_id)
        return objects.refund_reversal(made)

    def remove_card(self, payment_method: str) -> None:
        try:
            self._call(lambda: self._client.v1.payment_methods.detach(payment_method))
        except ProviderError as error:
            if error.http_status not in (400, 404):  # it is gone already
                raise

    def reversed_payments(self, since: datetime) -> dict[str, datetime]:
        """The payments whose refunds or disputes have changed since then, with the time of the last change."""
        changes: dict[str, datetime] = {}
        filters = {"types": _REVERSAL_EVENTS, "created": {"gte": int(since.timestamp())}}
        for event in self._list(lambda: self._client.v1.events, filters):
            if payment := objects.event_notice(event).payment:
                changes.setdefault(payment, datetime.fromtimestamp(event["created"], UTC))  # newest first
        return changes

    def orders_since(self, since: datetime) -> Iterator[Order | None]:
        """Charges first, so that the checkout which took the place of one comes after it."""
        filters = {"created": {"gte": int(since.timestamp())}}
        for service, read in (
            (lambda: self._client.v1.payment_intents, objects.intent_evidence),
            (lambda: self._client.v1.checkout.sessions, objects.session_evidence),
        ):
            for it in self._list(service, filters):
                if objects.metadata(it, "top_up_id"):
                    yield recovered(self.name, it["metadata"], datetime.fromtimestamp(it["created"], UTC), read(it))

    def try_checkout(self, order: Order) -> None:
        """Makes a Session as for a customer, and closes it. Raises if Stripe would refuse theirs."""
        self._cancel(replace(order, reference=self._create(order).reference))

    def _create(self, order: Order) -> Evidence:
        key: stripe.RequestOptions = {"idempotency_key": f"{order.id}:{order.flow}"}
        if order.flow == "checkout":
            params = _session_params(order)
            return objects.session_evidence(self._call(lambda: self._client.v1.checkout.sessions.create(params, key)))
        try:
            charge = _intent_params(order, self._tax_calculation(order) if order.stripe_tax else None)
            return objects.intent_evidence(self._call(lambda: self._client.v1.payment_intents.create(charge, key)))
        except ProviderError as error:
            failure = objects.expanded(objects.expanded(error.body).get("error"))
            if intent := failure.get("payment_intent"):
                return objects.intent_evidence(intent, objects.decline_code(failure))
            raise

    def _tax_calculation(self, order: Order) -> Json:
        """From the address that Checkout saved with the card. Its key makes a second try charge the same."""
        params: stripe.params.tax.CalculationCreateParams = {
            "currency": order.currency,
            "customer": order.customer or "",
            "line_items": [{"amount": order.amount_micros // CENT, "reference": order.id, "tax_behavior": "exclusive"}],
        }
        key: stripe.RequestOptions = {"idempotency_key": f"{order.id}:tax"}
        return self._call(lambda: self._client.v1.tax.calculations.create(params, key))

    def _retrieve(self, order: Order) -> Evidence:
        reference = order.reference or ""
        if order.flow == "checkout":
            expand = ["payment_intent.latest_charge", "payment_intent.payment_method"]
            session = self._call(lambda: self._client.v1.checkout.sessions.retrieve(reference, {"expand": expand}))
            evidence, intent = objects.session_evidence(session), objects.expanded(session.get("payment_intent"))
        else:
            intent = self._call(
                lambda: self._client.v1.payment_intents.retrieve(reference, {"expand": ["latest_charge"]})
            )
            evidence = objects.intent_evidence(intent)
        # The charge tells whether there is anything to list before the credit. After it, it would hide a failed refund.
        charge = objects.expanded(intent.get("latest_charge"))
        suspect = order.payment or charge.get("amount_refunded") or charge.get("disputed")
        if evidence.status is not Status.PAID or not evidence.payment or not suspect:
            return evidence
        disputes = self._list(lambda: self._client.v1.disputes, {"payment_intent": evidence.payment})
        return replace(evidence, reversals=(*self._refunds(evidence.payment), *map(objects.dispute_reversal, disputes)))

    def _find(self, order: Order) -> Evidence | None:
        # Search lags by up to an hour; a list does not.
        start, end = order.created_at - CLOCK_SKEW, order.deadline + CLOCK_SKEW
        filters: Json = {"created": {"gte": int(start.timestamp()), "lte": int(end.timestamp())}}
        if order.flow == "checkout":
            sessions = self._list(lambda: self._client.v1.checkout.sessions, filters)
            ours = (session for session in sessions if session.get("client_reference_id") == order.id)
        else:
            intents = self._list(lambda: self._client.v1.payment_intents, filters | {"customer": order.customer})
            ours = (intent for intent in intents if objects.metadata(intent, "top_up_id") == order.id)
        found = next(ours, None)
        return self._retrieve(replace(order, reference=found["id"])) if found else None

    def _cancel(self, order: Order) -> None:
        if order.flow == "checkout":
            self._call(lambda: self._client.v1.checkout.sessions.expire(order.reference or ""))
        else:
            self._call(lambda: self._client.v1.payment_intents.cancel(order.reference or ""))

    def _refunds(self, payment: str | None) -> list[Reversal]:
        assert payment, "without this filter Stripe lists the refunds of every customer"
        return [*map(objects.refund_reversal, self._list(lambda: self._client.v1.refunds, {"payment_intent": payment}))]

    def _list(self, service: Callable[[], Any], filters: Json) -> Iterator[Json]:
        """The SDK can page by itself, but not at our pace."""
        params = filters | {"limit": 100}
        while True:
            page = self._call(lambda: service().list(params))
            yield from page["data"]
            if not page["has_more"]:
                return
            params["starting_after"] = page["data"][-1]["id"]

    def _call(self, request: "Callable[[], stripe.StripeObject]") -> Json:
        def translated() -> Json:
            import stripe

            try:
                return request().to_dict()
            except stripe.IdempotencyError as error:
                raise ProviderError(error.http_status, "idempotency_error") from None
            except stripe.StripeError as error:
                status = None if (error.http_status or 0) < 400 else error.http_status  # below that it was unreadable
                message = objects.expanded(objects.expanded(error.json_body).get("error")).get("message")
                raise ProviderError(status, error.code, error.json_body, message) from None

        return self._paced(translated)

    @cached_property
    def _client(self) -> "stripe.StripeClient":
        import stripe  # only now: it is large, and many installations never take a card

        stripe.enable_telemetry = False
        return stripe.StripeClient(
            self._key,
            base_addresses={"api": self.settings.stripe_url.rstrip("/")},
            max_network_retries=0,  # retries are leased rows, which outlive the process
            http_client=stripe.HTTPXClient(timeout=self.settings.provider_timeout_seconds, allow_sync_methods=True),
        )


def _session_params(order: Order) -> "stripe.params.checkout.SessionCreateParams":
    """From frozen values alone: Stripe refuses a key that comes back with other parameters."""
    params: stripe.params.checkout.SessionCreateParams = {
        "mode": "payment",
        "client_reference_id": order.id,
        "line_items": [
            {
                "quantity": 1,
                "price_data": {
                    "currency": order.currency,
                    "unit_amount": order.due_micros // CENT,
                    "tax_behavior": "exclusive",
                    "product_data": {"name": order.item},
                },
            }
        ],
        # An account's defaults can turn each of these on.
        "automatic_tax": {"enabled": order.stripe_tax},
        "managed_payments": {"enabled": False},
        "allowed_payment_method_types": ["card"],
        "adaptive_pricing": {"enabled": False},
        "expires_at": int((order.deadline + _SESSION_MARGIN).timestamp()),
        "success_url": order.return_url,
        "cancel_url": order.return_url,
        "metadata": order.labels,
        "payment_intent_data": {"metadata": order.labels},
    }
    if order.customer:
        params["customer"] = order.customer
    elif order.save_card:
        params["customer_creation"] = "always"
    if order.stripe_tax:
        params["tax_id_collection"] = {"enabled": True}
        if order.customer:
            params["customer_update"] = {"address": "auto", "name": "auto"}
    if order.save_card:
        params["payment_intent_data"]["setup_future_usage"] = "off_session"
    return params


def _intent_params(order: Order, calculation: Json | None) -> "stripe.params.PaymentIntentCreateParams":
    params: stripe.params.PaymentIntentCreateParams = {
        "amount": order.due_micros // CENT,
        "currency": order.currency,
        "customer": order.customer or "",
        "payment_method": order.payment_method or "",
        "allowed_payment_method_types": ["card"],
        "off_session": True,
        "confirm": True,
        "metadata": order.labels,
    }
    if calculation:  # with the hook, Stripe books the tax, and takes it back with a refund
        params["amount"] = calculation["amount_total"]
        params["hooks"] = {"inputs": {"tax": {"calculation": calculation["id"]}}}
        params["metadata"] = order.labels | {"tax_cents": str(calculation["tax_amount_exclusive"])}
    return params
