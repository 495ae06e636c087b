"""Opens a top-up: freezes what is bought, with which card and at what tax, before any provider is called."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from octavo_billing import top_ups
from octavo_billing.domain.top_up import TopUp
from octavo_billing.domain.wallet import Wallet
from octavo_database import Row, Transaction
from octavo_messaging.envelope import Refusal
from octavo_messaging.messages.wallet_commands import OpenTopUp
from octavo_payments import tax
from octavo_payments.model import PROVIDER_OF, Order
from octavo_payments.providers import Providers
from octavo_payments.settings import ShopSettings

NO_CARD = Refusal("no_saved_card", "There is no such saved card. Pay by card once, and choose to keep it.")
CLOSED = Refusal("workspace_erased", "This workspace is erased, so its wallet takes no more credit.")


def saved_card(tx: Transaction, wallet: Wallet, card_id: str | None) -> Row:
    """The latest, if none is named."""
    return tx.first(
        """SELECT id, customer, payment_method FROM cards
           WHERE workspace_id = %(workspace)s AND removed_at IS NULL AND id = coalesce(%(id)s::uuid, id)
           ORDER BY created_at DESC LIMIT 1""",
        workspace=wallet.workspace_id,
        id=card_id,
    )


@dataclass(frozen=True)
class Orders:
    providers: Providers
    public_url: str
    shop: ShopSettings = field(default_factory=ShopSettings.load)

    def open(
        self, tx: Transaction, wallet: Wallet, top_up_id: str, request: OpenTopUp, *, automatic: bool = False
    ) -> Refusal | None:
        if refusal := self._refusal(tx, wallet, request):
            return refusal
        card = None
        if request.method == "saved_card" and not (card := saved_card(tx, wallet, request.card_id)):
            return NO_CARD
        provider, settings = self.providers.by_name[PROVIDER_OF[request.method]], self.providers.settings
        by_stripe = tax.by_stripe(self.shop, provider.name)
        by_table = bool(self.shop.tax_rates) and not by_stripe
        buyer = self._buyer(tx, wallet.workspace_id) if by_table else {}
        rate = tax.Tax() if by_stripe else tax.for_buyer(self.shop, buyer.get("country"), buyer.get("tax_id"))
        if rate is None:
            return Refusal("billing_details_needed", tax.NO_COUNTRY)
        deadline = tx.now + timedelta(seconds=settings.top_up_seconds)
        top_up = TopUp(
            id=top_up_id,
            workspace_id=wallet.workspace_id,
            method=request.method,
            provider=provider.name,
            flow="card" if card else "checkout",
            amount_micros=request.amount_micros,
            live=provider.live,
            public_url=self.public_url.rstrip("/"),
            save_card=request.save_card and request.method == "stripe",
            customer=card and card.customer,
            payment_method=card and card.payment_method,
            created_at=tx.now,
            deadline=deadline,
            review_at=deadline + timedelta(seconds=settings.top_up_grace_seconds),
            step_at=tx.now,
            automatic=automatic,
            stripe_tax=by_stripe,
            tax_micros=rate.on(request.amount_micros),
            tax_percent=rate.percent if by_table else None,
            reverse_charge=rate.reverse_charge,
            buyer=buyer or None,
        )
        top_ups.add(tx, top_up)
        return None

    def recover(self, tx: Transaction, order: Order) -> None:
        """It is pending again, and is then polled, judged and closed like any other."""
        if tx.value("SELECT true FROM top_ups WHERE id = %(id)s", id=order.id):
            return
        settings, buyer = self.providers.settings, self._buyer(tx, order.workspace_id)
        rate = tax.for_buyer(self.shop, buyer.get("country"), buyer.get("tax_id"))
        same = rate and self.shop.tax_rates and rate.on(order.amount_micros) == order.tax_micros
        deadline = max(tx.now, order.created_at + timedelta(seconds=settings.top_up_seconds))
        top_up = TopUp(
            **vars(replace(order, deadline=deadline)),
            method="saved_card" if order.flow == "card" else order.provider,
            review_at=deadline + timedelta(seconds=settings.top_up_grace_seconds),
            step_at=deadline,
            tax_percent=rate.percent if rate and same else None,
            reverse_charge=bool(rate and same and rate.reverse_charge),
        )
        top_ups.add(tx, top_up)
        top_ups.request_poll(tx, top_up.id)

    @staticmethod
    def _buyer(tx: Transaction, workspace_id: str) -> dict[str, Any]:
        query = "SELECT details FROM api.billing_details_view WHERE workspace_id = %(id)s"
        return tx.value(query, id=workspace_id) or {}

    def _refusal(self, tx: Transaction, wallet: Wallet, request: OpenTopUp) -> Refusal | None:
        if wallet.closed:
            return CLOSED
        if problem := self.providers.amount_problem(request.amount_micros):
            return Refusal("bad_amount", problem)
        if problem := self.providers.method_problem(request.method):
            return Refusal("method_not_configured", problem)
        unpaid = "SELECT count(*) FROM top_ups WHERE workspace_id = %(id)s AND state = 'pending'"
        if tx.value(unpaid, id=wallet.workspace_id) >= (most := self.providers.settings.open_top_ups_max):
            detail = f"{most} top-ups are waiting to be paid. Pay one of those, or let it expire."
            return Refusal("too_many_top_ups", detail)
        return None
