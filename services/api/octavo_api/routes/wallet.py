"""The balance, the statement, saved cards, and the ways to pay."""

import csv
import io
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Response

from octavo_api import commands
from octavo_api.auth import Workspace
from octavo_api.context import Context
from octavo_api.problems import not_found
from octavo_api.shapes import Listing, Money, Paging, Resource, identifier
from octavo_database import Row, Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.wallet_commands import RemoveCard
from octavo_payments.money import micros
from octavo_payments.providers import from_environment
from octavo_segments.cells import guard

router = APIRouter(prefix="/v1/wallet", tags=["Wallet"])
_DESCRIPTIONS = {
    "top_up": "Top-up",
    "grant": "Credit",
    "charge": "A deleted book",
    "refund": "Refund",
    "refund_returned": "Credit back from a refund that failed",
    "reversal": "Payment refunded or disputed at the provider",
    "reversal_returned": "Credit back from a refund or dispute that was undone",
}
_STATEMENT = """
    SELECT s.*, (SELECT coalesce(title, file_name) FROM pipeline.books_view b WHERE b.id = s.book_id) AS title
    FROM billing.statement_view s WHERE workspace_id = %(id)s"""


class Wallet(Resource):
    balance: Money
    held: Money
    """Reserved for open jobs."""
    available: Money


def show_wallet(row: Row) -> Wallet:
    balance, held = (row.balance_micros or 0, row.held_micros or 0) if row else (0, 0)
    return Wallet(balance=balance, held=held, available=balance - held)


def read_wallet(tx: Transaction, workspace_id: str) -> Wallet:
    return show_wallet(tx.first("SELECT * FROM billing.wallets_view WHERE workspace_id = %(id)s", id=workspace_id))


@router.get("")
async def get_wallet(api: Context, workspace_id: Workspace) -> Wallet:
    """What the workspace has, and how much of it is reserved."""
    return await api.run(read_wallet, workspace_id)


class StatementEntry(Resource):
    id: str
    time: datetime
    kind: Literal["top_up", "grant", "charge", "refund", "refund_returned", "reversal", "reversal_returned"]
    amount: Money
    """Below zero if it left the wallet. The amounts sum to the balance."""
    description: str
    pages: int | None
    book_id: str | None
    top_up_id: str | None
    refund_id: str | None


def _entry(row: Row) -> StatementEntry:
    return StatementEntry(
        **row._mapping,
        time=row.created_at,
        amount=row.amount_micros,
        description=row.title or row.reason or _DESCRIPTIONS[row.kind],
        refund_id=row.adjustment_id,
    )


def _as_csv(tx: Transaction, workspace_id: str) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(StatementEntry.model_fields), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for row in tx.all(f"{_STATEMENT} ORDER BY created_at DESC, id DESC", id=workspace_id):
        cells = _entry(row).model_dump(mode="json")
        writer.writerow(cells | {"description": guard(cells["description"])})
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses another encoding


@router.get("/entries", response_model=Listing[StatementEntry], responses={200: {"content": {"text/csv": {}}}})
async def list_entries(
    api: Context,
    workspace_id: Workspace,
    window: Paging,
    format: Literal["json", "csv"] | None = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Listing[StatementEntry] | Response:
    """The statement, newest first. All of a book's charges are one entry, dated by its first job. CSV is not paged."""
    if format == "csv" or (format is None and accept.startswith("text/csv")):
        headers = {"Content-Disposition": 'attachment; filename="statement.csv"'}
        return Response(await api.run(_as_csv, workspace_id), headers=headers, media_type="text/csv; charset=utf-8")
    return await api.run(window.by_time, _STATEMENT, _entry, id=workspace_id)


class PaymentMethods(Resource):
    methods: list[str]
    minimum: Money
    maximum: Money


@router.get("/methods")
async def get_payment_methods(_: Workspace) -> PaymentMethods:
    """The ways to top up that the operator has set up, and the range of amounts."""
    providers = from_environment()
    least, most = providers.settings.top_up_min, providers.settings.top_up_max
    return PaymentMethods(methods=providers.methods, minimum=micros(least), maximum=micros(most))


class Card(Resource):
    id: str
    brand: str
    last4: str
    expires: str
    """Year and month."""


def read_cards(tx: Transaction, workspace_id: str) -> list[Card]:
    query = "SELECT * FROM billing.cards_view WHERE workspace_id = %(id)s ORDER BY created_at DESC"
    return [Card(**row._mapping) for row in tx.all(query, id=workspace_id)]


@router.get("/cards")
async def list_cards(api: Context, workspace_id: Workspace) -> Listing[Card]:
    """The cards saved with `save_card`, newest first. Their numbers are kept by Stripe, never here."""
    return Listing(items=await api.run(read_cards, workspace_id), next_cursor=None)


@router.delete("/cards/{card_id}", responses={202: {"model": Card, "description": "Accepted."}})
async def remove_card(api: Context, workspace_id: Workspace, card_id: str, response: Response) -> Card:
    """Stop using it, and remove it at Stripe."""
    wanted = identifier(card_id, "card")
    card = next((card for card in await api.run(read_cards, workspace_id) if card.id == wanted), None)
    if card is None:
        raise not_found("card")
    if not await commands.ask(api, RemoveCard(card.id), workspace_id, workspace_id, derived_id(card.id, "remove")):
        response.status_code = 202
    return card
