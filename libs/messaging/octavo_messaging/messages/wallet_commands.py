"""Generated from schemas/avro/wallet.commands. Do not edit."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CloseWallet:
    """The workspace is being erased. Pay back what can be, and credit nothing more."""


@dataclass(frozen=True, slots=True)
class EndAutoTopUp:
    """Make no more automatic top-ups."""


@dataclass(frozen=True, slots=True)
class GrantCredit:
    """The operator gives credit. The reason is attached."""

    amount_micros: int


@dataclass(frozen=True, slots=True)
class OpenTopUp:
    """A customer wants to pay in. The command's ID becomes the top-up's."""

    amount_micros: int
    method: str
    """stripe, coinpayments or saved_card."""
    save_card: bool
    """Whether the customer agreed that the card be kept."""
    card_id: str | None = None
    """The saved card to charge; the latest if none is named."""


@dataclass(frozen=True, slots=True)
class RecoverTopUp:
    """A provider has a top-up that a restored database lacks. Its order is attached."""

    top_up_id: str
    workspace_known: bool
    """If it is not, a payment goes to review."""


@dataclass(frozen=True, slots=True)
class RefundTopUp:
    """Pay unspent credit back. The command's ID becomes the adjustment's."""

    top_up_id: str
    amount_micros: int | None = None
    """As much as can be refunded, if none is named."""


@dataclass(frozen=True, slots=True)
class RemoveCard:
    """Stop using a saved card, and remove it at the provider."""

    card_id: str


@dataclass(frozen=True, slots=True)
class ReportTopUp:
    """What a provider said of a top-up. The evidence is attached."""

    top_up_id: str
    sender: str
    """The service that holds the attachment."""


@dataclass(frozen=True, slots=True)
class RequestPoll:
    """Something may have changed at the provider, so ask it again now."""

    top_up_id: str


@dataclass(frozen=True, slots=True)
class ResolveTopUp:
    """The operator decides a review. Who and why are attached."""

    top_up_id: str
    confirm: bool
    """Credit the frozen amount, or else expire it."""


@dataclass(frozen=True, slots=True)
class ResumeAdjustment:
    """Take up an adjustment now, with its retained key."""

    adjustment_id: str


@dataclass(frozen=True, slots=True)
class SetAutoTopUp:
    """Charge a saved card whenever books leave too little credit."""

    below_micros: int
    amount_micros: int
    monthly_limit_micros: int
    card_id: str | None = None
    """The latest card if none is named."""


WalletCommand = (
    CloseWallet
    | EndAutoTopUp
    | GrantCredit
    | OpenTopUp
    | RecoverTopUp
    | RefundTopUp
    | RemoveCard
    | ReportTopUp
    | RequestPoll
    | ResolveTopUp
    | ResumeAdjustment
    | SetAutoTopUp
)
