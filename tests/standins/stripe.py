"""Stripe on loopback: Checkout with a hosted page, saved cards, refunds, disputes, events and idempotency keys.

Every request is checked against the SDK's own parameter types.
"""

import copy
import hmac
import json
import re
import time
import typing
from functools import cache
from urllib.parse import parse_qsl

import pydantic
import stripe
from aiohttp import web

from tests.standins.payment_provider import PaymentProvider, Webhook

KEY, WEBHOOK_SECRET = "sk_test_stand_in_key", "whsec_stand_in_secret"
_KINDS = {
    "checkout/sessions": ("checkout.session", "checkout.Session"),
    "payment_intents": ("payment_intent", "PaymentIntent"),
    "payment_methods": ("payment_method", "PaymentMethod"),
    "refunds": ("refund", "Refund"),
    "disputes": ("dispute", "Dispute"),
    "events": ("event", "Event"),
    "tax/calculations": ("tax.calculation", "tax.Calculation"),
}
_ROUTE = re.compile(rf"/v1/({'|'.join(_KINDS)})(?:/(\w+))?(?:/(expire|cancel|detach))?")


class Refused(Exception):
    def __init__(self, status, kind="invalid_request_error", **error):
        self.answer = status, {"error": {"type": kind, "message": "Refused by the stand-in.", **error}}


class Stripe(PaymentProvider):
    """`objects` may be edited, to make Stripe say something else. `cards` decides the next charge of a payment method:
    "ok", "processing", or a decline's code."""

    def __init__(self):
        self.objects, self.cards, self.keys, self.webhook_url = {}, {}, {}, None
        super().__init__()

    def reset(self):
        super().reset()
        self.refund_status, self.page_size = "succeeded", 100
        # The account is one whose defaults are against us.
        self.managed_payments, self.automatic_tax, self.tax_percent, self.refusal = True, True, 21, None

    def all(self, kind, **fields):
        """Oldest first. A field may also be one of the metadata."""
        objects = [it for it in list(self.objects.values()) if it["object"] == kind]
        return [it for it in objects if fields.items() <= (it.get("metadata", {}) | it).items()]

    def pay(self, session_id, *, delayed=False):
        session = self.objects[session_id]
        assert session["status"] == "open"
        data = session["_params"].get("payment_intent_data", {})
        if session["_params"].get("customer_creation") == "always":
            session["customer"] = self._id("cus_")
        card = {"brand": "visa", "last4": "4242", "exp_month": 4, "exp_year": 2034}
        saved_for = session["customer"] if data.get("setup_future_usage") else None
        method = self._new("payment_method", "pm_", card=card, customer=saved_for)
        if session["automatic_tax"]:  # the buyer has given an address by now
            session["total_details"] = {"amount_tax": session["amount_subtotal"] * self.tax_percent // 100}
            session["amount_total"] += session["total_details"]["amount_tax"]
        intent = self._intent(session["amount_total"], session["currency"], session["customer"], method["id"], data)
        session.update(status="complete", payment_intent=intent["id"], url=None)
        if not delayed:
            self.succeed(intent["id"])
            session["payment_status"] = "paid"
        self._emit("checkout.session.completed", session)
        return intent["id"]

    def succeed(self, intent_id):
        intent = self.objects[intent_id]
        charge = self._new("charge", "ch_", amount_refunded=0, disputed=False, payment_intent=intent_id)
        intent.update(status="succeeded", amount_received=intent["amount"], latest_charge=charge["id"])
        self._emit("payment_intent.succeeded", intent)

    def refund(self, intent_id, amount, metadata=None):
        """Also what the operator does in the dashboard."""
        intent = self.objects[intent_id]
        charge = self.objects[intent["latest_charge"]]
        if charge["disputed"] or charge["amount_refunded"] + amount > intent["amount"]:
            raise Refused(400, code="charge_disputed" if charge["disputed"] else "charge_already_refunded")
        charge["amount_refunded"] += amount
        fields = {
            "amount": amount,
            "payment_intent": intent_id,
            "status": self.refund_status,
            "metadata": metadata or {},
        }
        return self._emit("refund.created", self._new("refund", "re_", **fields))

    def end_refund(self, refund, status):
        refund["status"] = status
        if status == "failed":
            self.objects[self.objects[refund["payment_intent"]]["latest_charge"]]["amount_refunded"] -= refund["amount"]
        self._emit("refund.failed" if status == "failed" else "refund.updated", refund)

    def dispute(self, intent_id, status="needs_response"):
        intent = self.objects[intent_id]
        self.objects[intent["latest_charge"]]["disputed"] = True
        dispute = self._new("dispute", "du_", amount=intent["amount"], payment_intent=intent_id, status=status)
        return self._emit("charge.dispute.created", dispute)

    def end_dispute(self, dispute, status):
        dispute["status"] = status
        self._emit("charge.dispute.closed", dispute)

    def signed(self, webhook, secret=WEBHOOK_SECRET, age=0):
        body, stamp = json.dumps(webhook.event, indent=2).encode(), int(time.time() - age)
        signature = hmac.new(secret.encode(), f"{stamp}.".encode() + body, "sha256").hexdigest()
        return body, {"stripe-signature": f"t={stamp},v1={signature}", "content-type": "application/json"}

    def _payable(self, session_id):
        session = self.objects.get(session_id, {})
        return session.get("status") == "open" and (session["amount_total"], session["_params"]["success_url"])

    def _new(self, kind, prefix, **fields):
        made = {"id": self._id(prefix), "object": kind, "created": int(time.time()), "livemode": False, **fields}
        self.objects[made["id"]] = made
        return made

    def _emit(self, kind, subject):
        event = self._new("event", "evt_", type=kind, data={"object": self._shown(subject)})
        self._announce(Webhook(self.webhook_url, event, subject["id"]))
        return subject

    def _intent(self, amount, currency, customer, method, params):
        fields = {
            "amount": amount,
            "amount_received": 0,
            "currency": currency,
            "customer": customer,
            "status": "processing",
        }
        return self._new("payment_intent", "pi_", payment_method=method, metadata=params.get("metadata", {}), **fields)

    def _shown(self, subject, expand=()):
        shown = copy.deepcopy({name: value for name, value in subject.items() if name != "_params"})
        for field in {path.partition(".")[0] for path in expand}:
            if shown.get(field):
                deeper = [path.partition(".")[2] for path in expand if path.startswith(f"{field}.")]
                shown[field] = self._shown(self.objects[shown[field]], deeper)
        return shown

    def _failure(self, status):
        return web.json_response(Refused(status, "api_error").answer[1], status=status)

    def _answer(self, request, body):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return self._failure(401)
        key, asked = request.headers.get("Idempotency-Key"), (request.path, body)
        if key in self.keys:
            first, answer = self.keys[key]
            status, answer = answer if first == asked else Refused(400, "idempotency_error").answer
            return web.json_response(answer, status=status)
        try:
            status, answer = 200, self._carry_out(request, _nested(body.decode() or request.rel_url.raw_query_string))
        except Refused as refusal:
            status, answer = refusal.answer
        if key and status in (200, 402):
            self.keys[key] = asked, (status, answer)
        return web.json_response(answer, status=status)

    def _carry_out(self, request, params):
        if not (route := _ROUTE.fullmatch(request.path)):
            raise Refused(404)
        resource, subject_id, action = route.groups()
        kind, sdk_name = _KINDS[resource]
        action = action or ("retrieve" if subject_id else "create" if request.method == "POST" else "list")
        try:
            _parameters(f"{sdk_name}{action.title()}Params")(params=params)
        except pydantic.ValidationError as error:
            raise Refused(400, code="parameter_unknown", param=str(error)) from None
        if action == "list":
            return self._list(kind, params)
        if action == "create":
            return self._shown(getattr(self, f"_create_{kind.replace('.', '_')}")(params))
        subject = self.objects.get(subject_id)
        if subject is None or subject["object"] != kind:
            raise Refused(404, code="resource_missing")
        match action:
            case "expire" if subject["status"] == "open":
                subject.update(status="expired", url=None)
                self._emit("checkout.session.expired", subject)
            case "cancel" if subject["status"].startswith("requires_"):
                subject.update(status="canceled", last_payment_error=None)
                self._emit("payment_intent.canceled", subject)
            case "detach" if subject["customer"]:
                subject["customer"] = None
            case "expire" | "cancel" | "detach":
                raise Refused(400)
        return self._shown(subject, params.get("expand", ()))

    def _list(self, kind, params):
        filters = {name: params[name] for name in ("customer", "payment_intent") if name in params}
        start, end = (int(params.get("created", {}).get(name, usual)) for name, usual in (("gte", 0), ("lte", 2**40)))
        found = [it for it in reversed(self.all(kind, **filters)) if start <= it["created"] <= end]
        if "types" in params:
            found = [event for event in found if event["type"] in params["types"]]
        if after := params.get("starting_after"):
            found = found[[it["id"] for it in found].index(after) + 1 :]
        limit = min(int(params.get("limit", 10)), self.page_size)
        return {"object": "list", "data": [*map(self._shown, found[:limit])], "has_more": len(found) > limit}

    def _create_checkout_session(self, params):
        (item,) = params["line_items"]
        total, lasts = (
            int(item["price_data"]["unit_amount"]) * int(item["quantity"]),
            int(params["expires_at"]) - time.time(),
        )
        if params["mode"] != "payment" or not 50 <= total < 10**8 or not 1800 <= lasts <= 86400:
            raise Refused(400, code="parameter_invalid")
        if self.refusal or (self.managed_payments and params.get("managed_payments") != {"enabled": "false"}):
            raise Refused(400, message=self.refusal or "Unsupported parameter with Managed Payments.")
        session = self._new(
            "checkout.session",
            "cs_test_",
            **{name: params.get(name) for name in ("mode", "client_reference_id", "customer")},
            status="open",
            payment_status="unpaid",
            payment_intent=None,
            metadata=params.get("metadata", {}),
            amount_total=total,
            amount_subtotal=total,
            total_details={"amount_tax": 0},
            automatic_tax=params.get("automatic_tax", {}).get("enabled", str(self.automatic_tax).lower()) == "true",
            currency=item["price_data"]["currency"],
            _params=params,
        )
        session["url"] = f"{self.url}/pay/{session['id']}"
        return session

    def _create_tax_calculation(self, params):
        (item,) = params["line_items"]
        tax = int(item["amount"]) * self.tax_percent // 100
        return self._new(
            "tax.calculation", "taxcalc_", amount_total=int(item["amount"]) + tax, tax_amount_exclusive=tax
        )

    def _create_payment_intent(self, params):
        method = self.objects.get(params["payment_method"], {})
        if method.get("customer") != params["customer"] or (params["off_session"], params["confirm"]) != (
            "true",
            "true",
        ):
            raise Refused(400, code="payment_method_unexpected_state")
        intent = self._intent(int(params["amount"]), params["currency"], params["customer"], method["id"], params)
        outcome = self.cards.get(method["id"], "ok")
        if outcome == "ok":
            self.succeed(intent["id"])
        elif outcome != "processing":
            error = {
                "code": outcome if outcome == "authentication_required" else "card_declined",
                "decline_code": outcome,
            }
            intent.update(status="requires_payment_method", last_payment_error=error)
            self._emit("payment_intent.payment_failed", intent)
            raise Refused(402, "card_error", **error, payment_intent=self._shown(intent))
        return intent

    def _create_refund(self, params):
        return self.refund(params["payment_intent"], int(params["amount"]), params.get("metadata"))


def _nested(form):
    """`a[0][b]=c` as `{"a": [{"b": "c"}]}`."""
    root = {}
    for name, value in parse_qsl(form, keep_blank_values=True):
        *path, last = re.findall(r"[^\[\]]+", name)
        node = root
        for part in path:
            node = node.setdefault(part, {})
        node[last] = value

    def listed(node):
        if not isinstance(node, dict):
            return node
        values = {name: listed(value) for name, value in node.items()}
        return list(values.values()) if "0" in values else values

    return listed(root)


@cache
def _parameters(name):
    package, _, name = name.rpartition(".")
    params = getattr(getattr(stripe.params, package) if package else stripe.params, name)
    config = pydantic.ConfigDict(extra="forbid", arbitrary_types_allowed=True, defer_build=True)
    model = pydantic.create_model("Request", __config__=config, params=params)
    model.model_rebuild(_types_namespace={**vars(typing), **vars(stripe._request_options), "StripeContext": object})
    return model
