"""Stores the rules for automatic top-ups. Every function here needs the wallet's lock held."""

from dataclasses import asdict, fields

from octavo_billing.domain import auto_top_up
from octavo_billing.domain.auto_top_up import Rule
from octavo_billing.domain.wallet import Wallet
from octavo_database import Transaction

_FIELDS = ", ".join(field.name for field in fields(Rule))


def load(tx: Transaction, wallet: Wallet) -> Rule | None:
    row = tx.first(f"SELECT {_FIELDS} FROM auto_top_ups WHERE workspace_id = %(id)s", id=wallet.workspace_id)
    return Rule(*row) if row else None


def store(tx: Transaction, wallet: Wallet, rule: Rule) -> None:
    tx.upsert("auto_top_ups", "workspace_id", [{"workspace_id": wallet.workspace_id, **asdict(rule)}])


def stop(tx: Transaction, wallet: Wallet, reason: str, card_id: str | None = None) -> None:
    """With a `card_id`, only if that is the card which it charges."""
    if (rule := load(tx, wallet)) and card_id in (None, rule.card_id):
        store(tx, wallet, auto_top_up.stop(wallet, rule, reason))


def remove(tx: Transaction, wallet: Wallet) -> None:
    tx.execute("DELETE FROM auto_top_ups WHERE workspace_id = %(id)s", id=wallet.workspace_id)
