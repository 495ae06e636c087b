"""Stripe's objects as evidence. Its sets of states are open, so one that is not named here is unclear."""

from dataclasses import replace
from typing import Any

from octavo_payments.model import AUTHENTICATION_REQUIRED, Card, Evidence, Notice, Reversal, Status, Terms
from octavo_payments.money import CENT

Json = dict[str, Any]


def session_evidence(session: Json) -> Evidence:
    intent = expanded(session.get("payment_intent"))
    tax = expanded(session.get("total_details")).get("amount_tax") or 0
    match session["status"], session["payment_status"], intent.get("status"):
        case "complete", "paid", _:
            status = Status.PAID if session["mode"] == "payment" else Status.CONFLICT
        case "open", "unpaid", _:
            status = Status.OPEN
        case "complete", "unpaid", "processing" | "requires_action" | None:
            status = Status.IN_FLIGHT
        case ("complete", "unpaid", "requires_payment_method" | "canceled") | ("expired", "unpaid", _):
            status = Status.CLOSED
        case _:
            status = Status.UNCLEAR
    return Evidence(
        status,
        f"{session['status']}, {session['payment_status']}",
        reference=session["id"],
        terms=_terms(session, session.get("client_reference_id"), session.get("amount_total"), tax),
        checkout_url=session.get("url"),
        payment=_id(session.get("payment_intent")),
        card=_card(session, expanded(intent.get("payment_method"))),
    )


def intent_evidence(intent: Json, error_code: str | None = None) -> Evidence:
    detail, amount = intent["status"], intent["amount"]
    match intent["status"]:
        case "succeeded" if intent["amount_received"] != amount:
            status, detail = Status.CONFLICT, "short payment"
        case "succeeded":
            status = Status.PAID
        case "processing":
            status = Status.IN_FLIGHT
        case "requires_action":
            status, detail = Status.DECLINED, AUTHENTICATION_REQUIRED
        case "requires_payment_method" | "requires_confirmation":
            status, detail = Status.DECLINED, decline_code(intent.get("last_payment_error")) or error_code or detail
        case "canceled":
            status = Status.CLOSED
        case _:
            status = Status.UNCLEAR
    terms = _terms(intent, metadata(intent, "top_up_id"), amount, int(metadata(intent, "tax_cents") or 0))
    return Evidence(status, detail, "card", intent["id"], terms, payment=intent["id"])


def decline_code(error: Json | None) -> str | None:
    codes = [code for name in ("decline_code", "code") if (code := (error or {}).get(name))]
    return AUTHENTICATION_REQUIRED if AUTHENTICATION_REQUIRED in codes else next(iter(codes), None)


def refund_reversal(refund: Json) -> Reversal:
    pending = Reversal("refund", "pending", refund["amount"] * CENT, refund["id"], metadata(refund, "adjustment_id"))
    if refund["status"] == "succeeded":
        return replace(pending, status="taken")
    return replace(pending, status="returned") if refund["status"] in ("failed", "canceled") else pending


def dispute_reversal(dispute: Json) -> Reversal:
    # An inquiry, or a dispute that was prevented, takes no money unless the balance shows that it did.
    moved = sum(move["amount"] for move in dispute.get("balance_transactions") or ())
    harmless = dispute["status"].startswith("warning_") or dispute["status"] == "prevented"
    kept = dispute["status"] == "won" or (harmless and moved >= 0)
    return Reversal("dispute", "returned" if kept else "taken", dispute["amount"] * CENT, dispute["id"])


def event_notice(event: Json) -> Notice:
    subject = event["data"]["object"]
    if event["type"].startswith("checkout.session."):
        evidence, top_up_id = session_evidence(subject), subject.get("client_reference_id")
    elif event["type"].startswith("payment_intent.") and metadata(subject, "flow") == "card":
        evidence, top_up_id = intent_evidence(subject), metadata(subject, "top_up_id")
    else:
        return Notice(metadata(subject, "top_up_id"), payment=_id(subject.get("payment_intent")))
    paid = replace(evidence, from_webhook=True) if evidence.status is Status.PAID else None
    return Notice(top_up_id, evidence.reference, evidence.payment, paid)


def metadata(subject: Json, key: str) -> str | None:
    value: str | None = (subject.get("metadata") or {}).get(key)
    return value


def expanded(field: object) -> Json:
    return field if isinstance(field, dict) else {}


def _id(field: Json | str | None) -> str | None:
    return str(field["id"]) if isinstance(field, dict) else field


def _terms(subject: Json, top_up_id: str | None, cents: int | None, tax_cents: int) -> Terms:
    return Terms(
        top_up_id,
        None if cents is None else (cents - tax_cents) * CENT,
        subject.get("currency"),
        metadata(subject, "workspace_id"),
        subject["livemode"],
        _id(subject.get("customer")),
        tax_cents * CENT,
    )


def _card(session: Json, method: Json) -> Card | None:
    if (customer := _id(session.get("customer"))) and (card := method.get("card")):
        expires = f"{card['exp_year']}-{card['exp_month']:02}"
        return Card(customer, method["id"], card["brand"], card["last4"], expires)
    return None
