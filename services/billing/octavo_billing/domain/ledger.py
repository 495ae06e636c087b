"""An entry moves one amount from one account to another, so the ledger cannot fail to sum to zero."""

from dataclasses import dataclass
from enum import StrEnum


class Account(StrEnum):
    AVAILABLE = "available"
    HELD = "held"
    REVENUE = "revenue"
    GRANTS = "grants"
    PROVIDER = "provider"


class Kind(StrEnum):
    GRANT = "grant"
    TOP_UP = "top_up"
    HOLD = "hold"
    CHARGE = "charge"
    RELEASE = "release"
    REFUND = "refund"
    REFUND_RETURNED = "refund_returned"
    REVERSAL = "reversal"
    REVERSAL_RETURNED = "reversal_returned"
    LAPSE = "lapse"


ROUTES = {
    Kind.GRANT: (Account.GRANTS, Account.AVAILABLE),
    Kind.TOP_UP: (Account.PROVIDER, Account.AVAILABLE),
    Kind.HOLD: (Account.AVAILABLE, Account.HELD),
    Kind.CHARGE: (Account.HELD, Account.REVENUE),
    Kind.RELEASE: (Account.HELD, Account.AVAILABLE),
    Kind.REFUND: (Account.AVAILABLE, Account.PROVIDER),
    Kind.REFUND_RETURNED: (Account.PROVIDER, Account.AVAILABLE),
    Kind.REVERSAL: (Account.AVAILABLE, Account.PROVIDER),
    Kind.REVERSAL_RETURNED: (Account.PROVIDER, Account.AVAILABLE),
    Kind.LAPSE: (Account.AVAILABLE, Account.GRANTS),
}
"""From which account to which."""


@dataclass(frozen=True, slots=True)
class Entry:
    kind: Kind
    amount_micros: int
    caused_by: str
    """An event, command, job, top-up or step of an adjustment. The ledger takes one entry of a kind for each."""
    book_id: str | None = None
    job_id: str | None = None
    page: int | None = None
    top_up_id: str | None = None
    adjustment_id: str | None = None
    reason: str | None = None

    def change(self, account: Account) -> int:
        source, target = ROUTES[self.kind]
        return self.amount_micros * ((account is target) - (account is source))
