"""`octavo wallet`"""

from typing import Any

import click

from octavo.commands.calls import JSON, PERIOD, REPEAT, YES, Call, ask_a_person, group, option
from octavo.errors import OctavoError
from octavo.output import show

AMOUNT = option("--amount", "In dollars. Default: all that can be refunded.")
AUTOMATIC = "/v1/wallet/auto-top-up"
REFUND = "Send this money back?"


@click.command("top-up", params=[REPEAT, YES])
@click.argument("amount")
@click.option("--method", type=click.Choice(["stripe", "coinpayments", "saved_card"]), default="stripe")
@click.option("--save-card", is_flag=True, help="Keep the card for `--method saved_card`.")
@click.option("--card", "card_id", help="Which saved card to charge.")
@JSON
def top_up(as_json: bool, yes: bool, **options: Any) -> None:
    """Add this many dollars. Pay at the checkout_url that is printed."""
    from octavo.client import Client

    if options["method"] == "saved_card":
        ask_a_person(f"Charge {options['amount']} USD to the saved card now?", yes=yes)
    with Client() as client:
        answer = client.top_up(**options)
    show(answer.model_dump(mode="json"), as_json=as_json)
    if answer.state in ("failed", "expired"):
        raise OctavoError(answer.error or f"The top-up is {answer.state}.")


wallet = group(
    "wallet",
    "Credit, payments and the statement.",
    [
        top_up,
        Call(
            "entries",
            "GET /v1/wallet/entries",
            "The statement.",
            *PERIOD,
            columns="time kind amount description language tier",
        ),
        Call(
            "statement",
            "GET /v1/wallet/entries?format=csv",
            "Print the statement as CSV.",
            *PERIOD,
            media_type="text/csv",
        ),
        Call("methods", "GET /v1/wallet/methods", "The ways to pay, and the limits of a top-up."),
        Call(
            "top-ups",
            "GET /v1/top-ups",
            "Past and pending top-ups.",
            columns="id state outcome method amount refundable",
        ),
        Call("show-top-up", "GET /v1/top-ups/{top_up}", "One top-up."),
        Call(
            "refund", "POST /v1/top-ups/{top_up}/refunds", "Take back unspent credit.", AMOUNT, REPEAT, confirm=REFUND
        ),
        Call(
            "refunds",
            "GET /v1/top-ups/{top_up}/refunds",
            "A top-up's refunds and disputes.",
            columns="id created_at kind state amount",
        ),
        Call("show-refund", "GET /v1/refunds/{refund}", "One refund."),
        Call("cards", "GET /v1/wallet/cards", "Saved cards.", columns="id brand last4 expires"),
        Call(
            "invoices",
            "GET /v1/invoices",
            "Invoices and credit notes.",
            columns="id number kind paid_at amount tax total",
        ),
        Call("invoice", "GET /v1/top-ups/{top_up}/invoice", "Save a top-up's invoice as a PDF.", saves=True),
        Call("document", "GET /v1/invoices/{invoice}", "Save any invoice or credit note as a PDF.", saves=True),
        Call("details", "GET /v1/billing-details", "Whom invoices are made out to."),
        Call(
            "set-details",
            "PUT /v1/billing-details",
            "Change that, for the invoices that follow.",
            option("--name", "A person or a company.", required=True),
            option("--address", "It may have several lines.", required=True),
            option("--country", "Two letters, such as DE.", required=True),
            option("--tax-id", "A VAT or other tax number."),
        ),
        group(
            "auto",
            "Automatic top-up from a saved card.",
            [
                Call(
                    "set",
                    f"PUT {AUTOMATIC}",
                    "Turn it on, change it, or start it again.",
                    option("--below", "When a book leaves less than this many dollars available.", required=True),
                    option("--amount", "How many to add.", required=True),
                    option("--monthly-limit", "The most in a calendar month.", required=True),
                    option("--card card_id", "Which saved card. Default: the latest."),
                    ask="Charge {amount} USD whenever less than {below} USD is available, up to {monthly_limit} USD a month?",
                ),
                Call("off", f"DELETE {AUTOMATIC}", "Turn it off."),
            ],
            default=Call("show", f"GET {AUTOMATIC}", "The rule, and what it has bought this month."),
        ),
        Call("forget-card", "DELETE /v1/wallet/cards/{card}", "Remove a saved card."),
    ],
    default=Call("show", "GET /v1/wallet", "The balance, and how much of it is held."),
)
