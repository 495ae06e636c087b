"""Billing: the one writer of wallets, holds, top-ups and the ledger."""

from octavo_billing import book_events
from octavo_billing.commands import FORGETTABLE, Commands
from octavo_billing.provider_calls import ProviderCalls
from octavo_messaging.commands import consume
from octavo_messaging.follower import follow
from octavo_messaging.node import join
from octavo_payments.providers import from_environment


def main() -> None:
    node, providers = join("billing"), from_environment()
    follow(node, "book.events", book_events.handle)
    commands = Commands(providers, node.service.settings.public_url)
    consume(node, "wallet.commands", commands.handle, forgettable=FORGETTABLE)
    ProviderCalls(node, providers)
    node.service.run()
