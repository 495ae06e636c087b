"""A wallet and its holds. Each method changes it, and leaves the entries and messages for its caller to store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from typing import Literal

from octavo_billing.domain.ledger import Account, Entry, Kind
from octavo_messaging.messages.book_commands import DeferHold, GrantHold
from octavo_messaging.messages.book_events import JobClosed, JobOpened, PageTranslated
from octavo_messaging.messages.wallet_events import CreditGranted, HoldReleased, WalletEvent


@dataclass(slots=True)
class Hold:
    job_id: str
    book_id: str
    prices_micros: Sequence[int]
    """Kept only while it waits."""
    state: Literal["waiting", "held", "closed"] = "waiting"
    remaining_micros: int = 0
    charged_micros: int = 0
    charged_pages: int = 0


@dataclass(slots=True)
class Wallet:
    workspace_id: str
    available_micros: int = 0
    held_micros: int = 0
    granted_micros: int = 0
    """The part of the balance that the operator gave. It is spent first, and never refunded."""
    closed: bool = False
    """Its workspace is erased."""
    tops_up_below_micros: int | None = None
    """While automatic top-up is on."""
    short: bool = False
    """Whether a book has just left less than that available. A refund or dispute never causes a charge."""
    holds: dict[str, Hold] = field(default_factory=dict)
    """By job, oldest first."""
    entries: list[Entry] = field(default_factory=list)
    commands: list[tuple[str, GrantHold | DeferHold]] = field(default_factory=list)
    """Each with the ID of its book."""
    events: list[WalletEvent] = field(default_factory=list)

    @property
    def balance_micros(self) -> int:
        return self.available_micros + self.held_micros

    @property
    def refundable_micros(self) -> int:
        return max(0, min(self.available_micros, self.balance_micros - self.granted_micros))

    def follow(self, event: object, book_id: str, event_id: str) -> None:
        """Apply one of a book's events. Most kinds mean nothing to a wallet."""
        match event:
            case JobOpened():
                self._request(Hold(event.job_id, book_id, event.prices_micros))
            case PageTranslated():
                self._capture(self.holds[event.job_id], event, event_id)
            case JobClosed():
                self._release(self.holds[event.job_id])

    def grant(self, amount_micros: int, command_id: str, reason: str | None = None) -> None:
        self.granted_micros += amount_micros
        self.events.append(CreditGranted(amount_micros))
        self.post(Entry(Kind.GRANT, amount_micros, command_id, reason=reason))

    def lapse(self) -> None:
        """Granted credit ends with its workspace."""
        if (amount := min(self.granted_micros, self.available_micros)) > 0:
            self.granted_micros -= amount
            self.post(Entry(Kind.LAPSE, amount, self.workspace_id))

    def post(self, entry: Entry) -> None:
        """Whatever makes credit available wakes the requests that wait for it, oldest first."""
        freed = entry.change(Account.AVAILABLE)
        self.available_micros += freed
        self.held_micros += entry.change(Account.HELD)
        self.entries.append(entry)
        if freed > 0:
            for hold in self.holds.values():
                if hold.state == "waiting":
                    self._fund(hold)

    def _request(self, hold: Hold) -> None:
        self.holds[hold.job_id] = hold
        self._fund(hold)
        if hold.state == "waiting":
            self.commands.append((hold.book_id, DeferHold(hold.job_id)))
            self._note_shortfall()

    def _fund(self, hold: Hold) -> None:
        budget = max(0, self.available_micros)  # a wallet in debt still affords what is free
        if totals := list(takewhile(lambda total: total <= budget, accumulate(hold.prices_micros))):
            hold.state, hold.remaining_micros, hold.prices_micros = "held", totals[-1], ()
            self.post(Entry(Kind.HOLD, totals[-1], hold.job_id, hold.book_id, hold.job_id))
            self.commands.append((hold.book_id, GrantHold(hold.job_id, pages=len(totals), amount_micros=totals[-1])))
            if totals[-1]:
                self._note_shortfall()

    def _note_shortfall(self) -> None:
        self.short |= self.tops_up_below_micros is not None and self.available_micros < self.tops_up_below_micros

    def _capture(self, hold: Hold, page: PageTranslated, event_id: str) -> None:
        # A page that its hold does not cover is the pipeline's fault, and the reconciler's to report. Refusing the event
        # would stop the book's log here, and keep the hold for ever.
        price = min(page.price_micros, hold.remaining_micros)
        hold.remaining_micros -= price
        hold.charged_micros += price
        hold.charged_pages += 1
        self.granted_micros = max(0, self.granted_micros - price)
        self.post(Entry(Kind.CHARGE, price, event_id, hold.book_id, hold.job_id, page.page))

    def _release(self, hold: Hold) -> None:
        funded, rest = hold.state == "held", hold.remaining_micros
        hold.state, hold.remaining_micros, hold.prices_micros = "closed", 0, ()
        if funded:
            self.events.append(
                HoldReleased(hold.book_id, hold.job_id, hold.charged_pages, hold.charged_micros, released_micros=rest)
            )
        if rest:
            self.post(Entry(Kind.RELEASE, rest, hold.job_id, hold.book_id, hold.job_id))
