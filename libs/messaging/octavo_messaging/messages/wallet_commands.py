"""Generated from schemas/avro/wallet.commands. Do not edit."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class GrantCredit:
    """The operator gives credit. The reason is attached."""

    amount_micros: int


WalletCommand = GrantCredit
