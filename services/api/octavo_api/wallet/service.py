"""The balance, the statement, saved cards, and the ways to pay."""

import csv
import io
from typing import Annotated, Literal

from fastapi import Header, Response

from octavo_api import commands
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.wallet.schemas import Card, PaymentMethods, StatementEntry, Wallet
from octavo_api.web.context import Context
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.wallet_commands import RemoveCard
from octavo_payments.money import micros
from octavo_payments.providers import from_environment
from octavo_segments.cells import guard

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


def show_wallet(row: Row) -> Wallet:
    balance, held = (row.balance_micros or 0, row.held_micros or 0) if row else (0, 0)
    return Wallet(balance=balance, held=held, available=balance - held)


def read_wallet(tx: Transaction, workspace_id: str) -> Wallet:
    return show_wallet(tx.first("SELECT * FROM billing.wallets_view WHERE workspace_id = %(id)s", id=workspace_id))


@requires(Permission.SPEND)
async def get_wallet(api: Context, actor: Caller) -> Wallet:
    """What the workspace has, and how much of it is reserved."""
    return await api.run(read_wallet, actor.workspace_id)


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


@requires(Permission.TOP_UP)
async def list_entries(
    api: Context,
    actor: Caller,
    window: Paging,
    format: Literal["json", "csv"] | None = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Listing[StatementEntry] | Response:
    """The statement, newest first. All of a book's charges are one entry, dated by its first job. CSV is not paged."""
    if format == "csv" or (format is None and accept.startswith("text/csv")):
        headers = {"Content-Disposition": 'attachment; filename="statement.csv"'}
        return Response(
            await api.run(_as_csv, actor.workspace_id), headers=headers, media_type="text/csv; charset=utf-8"
        )
    return await api.run(window.by_time, _STATEMENT, _entry, id=actor.workspace_id)


@requires(Permission.TOP_UP)
async def get_payment_methods(actor: Caller) -> PaymentMethods:
    """The ways to top up that the operator has set up, and the range of amounts."""
    providers = from_environment()
    least, most = providers.settings.top_up_min, providers.settings.top_up_max
    return PaymentMethods(methods=providers.methods, minimum=micros(least), maximum=micros(most))


def read_cards(tx: Transaction, workspace_id: str) -> list[Card]:
    query = "SELECT * FROM billing.cards_view WHERE workspace_id = %(id)s ORDER BY created_at DESC"
    return [Card(**row._mapping) for row in tx.all(query, id=workspace_id)]


@requires(Permission.WITHDRAW)
async def list_cards(api: Context, actor: Caller) -> Listing[Card]:
    """The cards saved with `save_card`, newest first. Their numbers are kept by Stripe, never here."""
    return Listing(items=await api.run(read_cards, actor.workspace_id), next_cursor=None)


@requires(Permission.WITHDRAW)
async def remove_card(api: Context, actor: Caller, card_id: str, response: Response) -> Card:
    """Stop using it, and remove it at Stripe."""
    wanted = identifier(card_id, "card")
    card = next((card for card in await api.run(read_cards, actor.workspace_id) if card.id == wanted), None)
    if card is None:
        raise not_found("card")
    if not await commands.ask(
        api, RemoveCard(card.id), actor.workspace_id, actor.workspace_id, derived_id(card.id, "remove")
    ):
        response.status_code = 202
    return card
