"""The wallet's commands."""

from typing import Any

from octavo_billing import wallets
from octavo_database import Transaction
from octavo_messaging import outbox
from octavo_messaging.commands import UnknownCommand
from octavo_messaging.envelope import Message, Refusal
from octavo_messaging.messages.wallet_commands import GrantCredit


def handle(tx: Transaction, commands: list[Message[Any]]) -> dict[str, Refusal]:
    refusals = {}
    with wallets.locked(tx, (c.key for c in commands), traces={c.key: c.trace for c in commands}) as locked:
        for command in commands:
            if not isinstance(command.body, GrantCredit):
                raise UnknownCommand
            if command.body.amount_micros <= 0:
                refusals[command.id] = Refusal("bad_amount", "A credit must be more than zero.")
            else:
                reason = outbox.attachment(tx, "api", command).get("reason")
                locked[command.key].grant(command.body.amount_micros, command.id, reason)
    return refusals
