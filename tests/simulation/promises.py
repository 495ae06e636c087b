"""The promises, stated apart from the rules that keep them. The message of each begins with its number."""

from collections import Counter, defaultdict

from octavo_analytics.domain.figures import of_wallets
from octavo_billing.domain.ledger import Account, Kind
from octavo_messaging.messages import book_commands as c
from octavo_messaging.messages import book_events as e
from octavo_messaging.messages import wallet_events as w
from octavo_payments.model import Status
from octavo_payments.money import CENT
from tests.simulation.engines import PRICES

FINAL = {"rejected": {"deleted"}, "cancelling": {"cancelled", "deleted"}, "cancelled": {"deleted"}, "deleted": set()}
AFTER_THE_END = (e.BookCancelled, e.BookExpiring, e.BookDeleted)
WORKING = ("processing", "paused_needs_credit", "paused_needs_capacity")
OUTCOMES = {
    e.BookCompleted: "book_complete",
    e.BookFailed: "book_failed",
    w.TopUpConfirmed: "top_up_confirmed",
    w.AutoTopUpStopped: "auto_top_up_stopped",
    w.RefundSucceeded: "refund_succeeded",
    w.RefundFailed: "refund_failed",
    w.PaymentReversed: "payment_reversed",
    w.PaymentRestored: "payment_restored",
}


class Witness:
    """Watches every decision, and every book as it is stored."""

    def __init__(self):
        self._open_job, self._funded, self._paused_at, self._corrections = {}, set(), {}, {}
        self._bought, self._redone, self._reported = Counter(), Counter(), set()

    def saw(self, message, before, decision):
        key, command, book = message.key, message.body, decision.book
        if before.state in FINAL:
            assert book.state in {before.state, *FINAL[before.state]}, "P5: a finished book was revived"
            assert all(isinstance(it, AFTER_THE_END) for it in decision.events), "P5: a finished book was changed"
        match command:
            case c.PauseBook():
                self._paused_at[key] = max(message.time, self._paused_at.get(key, message.time))
            case c.ProcessBook() if decision.events:
                assert message.time >= self._paused_at.get(key, message.time), "P5: a late start overruled a pause"
            case c.RedoPage() if decision.events:
                self._redone[key, command.page] += 1
                if command.discard_correction:
                    self._corrections.pop((key, command.page), None)
            case c.RedoPages() if decision.events:
                for page in decision.events[0].pages:
                    self._redone[key, page] += 1
                    if command.discard_corrections:
                        self._corrections.pop((key, page), None)
            case c.CorrectPages() | c.EditPages():
                self._corrections.update({(key, page): message.id for page in command.pages})
            case c.GrantHold() if decision.events:
                assert command.job_id == before.job.id, "P3: a job took up another's hold"
            case c.ReportPages() if decision.events:
                (report,) = command.reports
                assert (key, report.page, report.turn) not in self._reported, "P2: one dispatch was counted twice"
                self._reported.add((key, report.page, report.turn))
        for event in decision.events:
            self._saw_event(key, event, book)

    def _saw_event(self, key, event, book):
        match event:
            case e.JobOpened():
                assert key not in self._open_job, "P5: two open jobs"
                self._open_job[key] = event.job_id
            case e.JobFunded():
                assert event.job_id not in self._funded, "P3: a job was funded twice"
                self._funded.add(event.job_id)
            case e.JobClosed():
                assert self._open_job.pop(key, None) == event.job_id, "P5: a job was closed that was not open"
            case e.PageTranslated():
                assert event.job_id == self._open_job.get(key) and event.job_id in self._funded, (
                    "P2: accepted outside a job"
                )
                price = PRICES[book.tier] * book.pages[event.page].characters
                assert event.price_micros == price, "P2: not the quoted price"
                self._bought[key, event.page] += 1
                assert self._bought[key, event.page] <= 1 + self._redone[key, event.page], "P2: charged twice"
            case e.TierChanged():
                assert key not in self._open_job, "P2: the price changed under an open job"
            case e.BookDeleted():
                assert key not in self._open_job, "P3: a deleted book keeps its job"

    def stored(self, book, texts, dispatches):
        assert book.job or all(key != book.id for key, _, _ in dispatches), "P5: work goes on without a job"
        if book.state == "deleted":
            assert not any(key == book.id for key, _ in texts), "P7: deleted text came back"
            return
        states = Counter(page.state for page in book.pages.values())
        assert all(
            getattr(book, state) == states[state] for state in ("pending", "translated", "failed", "excluded")
        ), "P1: the totals are not the pages"
        assert book.quote_micros == sum(
            p.price_micros for p in book.pages.values() if p.state in ("pending", "failed")
        ), "P2: the quote is not the pages' prices"
        assert (book.state in WORKING) == (book.job is not None), "P1: the state does not match the job"
        for number, page in book.pages.items():
            assert page.state != "translated" or texts.get((book.id, number)), "P2: a translated page has no text"
            if correction := self._corrections.get((book.id, number)):
                assert texts[book.id, number] == correction, "P5: a correction was overwritten"


def _paid_in(wallet, **fields):
    """What the ledger has had from the provider, less what it gave back, in the entries with these fields."""
    entries = (it for it in wallet.entries if it.top_up_id)
    return -sum(it.change(Account.PROVIDER) for it in entries if all(getattr(it, k) == v for k, v in fields.items()))


def wallet_stored(wallet):
    assert wallet.held_micros == sum(hold.remaining_micros for hold in wallet.holds.values()), (
        "P3: held is not the holds"
    )
    if wallet.available_micros < 0:
        available = 0
        for entry in wallet.entries:
            available += (change := entry.change(Account.AVAILABLE))
            assert available >= 0 or change >= 0 or entry.adjustment_id, "P3: overdrawn, and not by the provider"


def refund_accepted(wallet, top_up, refund):
    assert refund.amount_micros % CENT == 0, "P3: the provider cannot pay a part of a cent"
    assert wallet.available_micros >= 0, "P3: credit that was held or spent was refunded"
    granted = 0
    for entry in wallet.entries:  # it is spent first
        granted = max(0, granted - entry.change(Account.GRANTS) - entry.change(Account.REVENUE))
    assert wallet.balance_micros >= granted, "P3: granted credit was refunded"
    assert _paid_in(wallet, top_up_id=top_up.id) >= 0, "P3: more was refunded than was paid"
    adjusted(wallet, top_up, refund)


def adjusted(wallet, top_up, adjustment):
    assert top_up.state == "confirmed", "P3: credit was taken that was never given"
    out = 0 if adjustment.state == "failed" else adjustment.amount_micros
    assert _paid_in(wallet, adjustment_id=adjustment.id) == -out, "P3: credit is not out just while the money is"


def may_charge(wallet, rule, earlier):
    assert not any(it.state in ("pending", "needs_review") for it in earlier), "P4: one shortfall made two charges"
    assert all(it.state == "confirmed" for it in earlier), "P4: a card was charged again after it failed"
    assert wallet.available_micros < rule.below_micros, "P4: a card was charged with no shortfall"
    assert rule.amount_micros * (len(earlier) + 1) <= rule.monthly_limit_micros, "P4: the monthly limit was passed"
    spent = [it.kind for it in wallet.entries].count(Kind.HOLD) + len(wallet.holds)
    assert len(earlier) <= spent, "P4: a card was charged again, and no book had asked for credit"


def emptied(wallet, top_ups):
    assert wallet.granted_micros == 0 or wallet.available_micros <= 0, "P3: granted credit outlived its workspace"
    left = sum(
        it.amount_micros - sum(taken.debited_micros for taken in adjustments)
        for it, adjustments in top_ups
        if it.state == "confirmed"
    )
    assert wallet.available_micros < CENT or left <= 0, "P3: an erased workspace was not paid back"


def not_given_up(before, after, checkout):
    if after.state == "failed" and after.reference is None:
        assert after.id in checkout.refused and not before.reference, "P3: the credit came back, and the money may not"


def at_rest(pipeline, billing):
    assert billing.emptied == {key for key, it in billing.wallets.items() if it.closed}, "P1: an erasure never ended"
    for rule in billing.rules.values():
        last = billing.top_ups.get(rule.top_up_id)
        waits = rule.stopped or (last and last.state == "needs_review") or (rule.due_at and rule.due_at.month == 2)
        assert waits or not rule.due_at, "P1: a shortfall was never answered"
    assert not pipeline.dispatcher.dispatches, "P1: work was left behind"
    charged = defaultdict(int)
    for wallet in billing.wallets.values():
        assert max(Counter((entry.kind, entry.caused_by) for entry in wallet.entries).values(), default=1) == 1, (
            "P3: doubled"
        )
        assert wallet.available_micros == sum(entry.change(Account.AVAILABLE) for entry in wallet.entries), (
            "P3: the balance is not the ledger"
        )
        assert wallet.held_micros == 0, "P3: a hold outlived its job"
        for entry in wallet.entries:
            charged[entry.book_id] += entry.amount_micros * (entry.kind is Kind.CHARGE)
        waiting = {hold.job_id for hold in wallet.holds.values() if hold.state != "closed"}
        assert waiting == {
            b.job.id for b in pipeline.books.values() if b.job and b.workspace_id == wallet.workspace_id
        }, "P3: the holds are not the open jobs"
    for book in pipeline.books.values():
        assert charged[book.id] == book.charged_micros, "P2: the charges are not the pages delivered"
        assert book.state not in ("importing", "processing", "paused_needs_capacity", "cancelling"), (
            f"P1: stuck {book.state}"
        )
        if book.state == "paused_needs_credit":
            following = min((page for page in book.pages.values() if page.wanted), key=lambda page: page.number)
            assert following.price_micros > billing.wallets[book.workspace_id].available_micros, "P1: it could go on"
    for top_up in billing.top_ups.values():
        checkout = billing.checkouts[top_up.id]
        paid = checkout.status is Status.PAID and checkout.asks_for == top_up.due_micros
        taken_back_first = top_up.reason == "reversed_before_credit" and checkout.taken_back_micros > 0
        taken_back_first |= top_up.reason == "workspace_erased" and top_up.state == "needs_review"
        credit = _paid_in(billing.wallets[top_up.workspace_id], top_up_id=top_up.id, kind=Kind.TOP_UP)
        assert credit == top_up.amount_micros * (paid and not taken_back_first), "P4: paid is not credited, once"
        assert top_up.state != "pending", "P1: a top-up never ended"


def all_paid_back(world, billing):
    """The provider, the ledger and the events agree on what each payment has left us."""
    for top_up in billing.top_ups.values():
        checkout, wallet = billing.checkouts[top_up.id], billing.wallets[top_up.workspace_id]
        kept = checkout.asks_for - checkout.taken_back_micros if top_up.state == "confirmed" else 0
        tax = top_up.tax_micros * (top_up.state == "confirmed")
        tax -= sum(it.tax_micros for it in billing.adjustments[top_up.id].values() if it.debited_micros)
        assert _paid_in(wallet, top_up_id=top_up.id) + tax == kept, "P3: the ledger is not what the provider kept"
        assert all(it.state in ("succeeded", "failed") for it in billing.adjustments[top_up.id].values()), (
            "P1: a refund never ended"
        )
    for workspace in {top_up.workspace_id for top_up in billing.top_ups.values()}:
        told = sum(day.paid_micros - day.refunded_micros for day in of_wallets(world.logs[workspace]).values())
        assert told == _paid_in(billing.wallets[workspace]), "P3: the events do not add up to the ledger"


def all_told(world, billing, notifier, reconciler):
    events = [it for log in world.logs.values() for it in log if type(it.body) in OUTCOMES]
    # A refund's failure is one outcome, though it can be refused, be paid by an earlier try, and fail again.
    once = {it.body.adjustment_id if isinstance(it.body, w.RefundFailed) else it.id: it.body for it in events}
    outcomes = Counter(OUTCOMES[type(body)] for body in once.values())
    assert outcomes == Counter(it.kind for it in notifier.inbox.values() if it.kind in OUTCOMES.values()), (
        "P6: not one notification for each outcome"
    )
    assert notifier.received == set(notifier.inbox), "P6: a notification never arrived"
    in_review = {it.id for it in billing.top_ups.values() if it.state == "needs_review"}
    assert {subject for subject, it in reconciler.findings.items() if not it.closed_at} == in_review, (
        "P4: the findings are not the top-ups in review"
    )
