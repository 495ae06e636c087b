"""Billing: the one writer of wallets, holds, top-ups and the ledger."""

from octavo_billing import book_events, wallets
from octavo_billing.commands import FORGETTABLE, Commands
from octavo_billing.orders import Orders
from octavo_billing.provider_calls import ProviderCalls
from octavo_billing.upkeep import Upkeep
from octavo_messaging.commands import consume
from octavo_messaging.follower import follow
from octavo_messaging.node import join
from octavo_payments.providers import from_environment


def main() -> None:
    node, providers = join("billing"), from_environment()
    follow(node, "book.events", book_events.handle)
    orders = Orders(providers, node.service.settings.public_url)
    consume(node, "wallet.commands", Commands(providers, orders).handle, forgettable=FORGETTABLE)
    upkeep = node.service.loop("upkeep", Upkeep(node.database, orders).step, every=node.kafka.resend_seconds)
    node.listener.on(wallets.UPKEEP, upkeep.wake)
    ProviderCalls(node, providers)
    node.service.run()
