"""The balance, saved cards, and the ways to pay."""

from fastapi import Response

from octavo_api import commands
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.invoices.schemas import BillingDetails
from octavo_api.invoices.service import read_details
from octavo_api.wallet.schemas import Card, PaymentMethods, Wallet
from octavo_api.web.context import Context
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, identifier
from octavo_database import Row, Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.wallet_commands import RemoveCard
from octavo_payments import tax
from octavo_payments.money import micros
from octavo_payments.providers import from_environment


def show_wallet(row: Row) -> Wallet:
    balance, held = (row.balance_micros or 0, row.held_micros or 0) if row else (0, 0)
    return Wallet(balance=balance, held=held, available=balance - held)


def read_wallet(tx: Transaction, workspace_id: str) -> Wallet:
    return show_wallet(tx.first("SELECT * FROM billing.wallets_view WHERE workspace_id = %(id)s", id=workspace_id))


@requires(Permission.SPEND)
async def get_wallet(api: Context, actor: Caller) -> Wallet:
    """What the workspace has, and how much of it is reserved."""
    return await api.run(read_wallet, actor.workspace_id)


@requires(Permission.TOP_UP)
async def get_payment_methods(api: Context, actor: Caller) -> PaymentMethods:
    """The ways to top up that the operator has set up, the range of amounts, and the tax."""
    providers = from_environment()
    least, most = providers.settings.top_up_min, providers.settings.top_up_max
    shop = api.shop.settings
    buyer = await api.run(read_details, actor.workspace_id) if shop.tax_rates else BillingDetails()
    rate = tax.for_buyer(shop, buyer.country, buyer.tax_id)
    return PaymentMethods(
        methods=providers.methods,
        minimum=micros(least),
        maximum=micros(most),
        tax_percent=f"{rate.percent.normalize():f}" if rate and shop.tax_rates else None,
        needs_billing_details=rate is None,
        stripe_tax=shop.stripe_tax,
    )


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
