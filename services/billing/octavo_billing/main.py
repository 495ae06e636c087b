"""Billing: the one writer of wallets, holds and the ledger."""

from octavo_billing import book_events, commands
from octavo_messaging.commands import consume
from octavo_messaging.follower import follow
from octavo_messaging.node import join


def main() -> None:
    node = join("billing")
    follow(node, "book.events", book_events.handle)
    consume(node, "wallet.commands", commands.handle)
    node.service.run()
