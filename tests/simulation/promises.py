"""The promises, stated apart from the rules that keep them."""

from collections import Counter, defaultdict

from octavo_billing.domain.ledger import Account, Kind
from octavo_messaging.messages import book_commands as c
from octavo_messaging.messages import book_events as e
from octavo_messaging.messages.wallet_events import TopUpConfirmed
from octavo_payments.model import Status

FINAL = {"rejected": {"deleted"}, "cancelling": {"cancelled", "deleted"}, "cancelled": {"deleted"}, "deleted": set()}
WORKING = ("processing", "paused_needs_credit", "paused_needs_capacity")
OUTCOMES = {e.BookCompleted: "book_complete", e.BookFailed: "book_failed", TopUpConfirmed: "top_up_confirmed"}


class Witness:
    """Watches every decision, and every book as it is stored."""

    def __init__(self):
        self._open_job, self._funded, self._paused_at, self._corrections = {}, set(), {}, {}
        self._bought, self._redone, self._reported = Counter(), Counter(), set()

    def saw(self, message, before, decision):
        key, command, book = message.key, message.body, decision.book
        if before.state in FINAL and book.state != before.state:
            assert book.state in FINAL[before.state], "P5: a finished book was revived"
        match command:
            case c.PauseBook():
                self._paused_at[key] = max(message.time, self._paused_at.get(key, message.time))
            case c.ProcessBook() if decision.events:
                assert message.time >= self._paused_at.get(key, message.time), "P5: a late start overruled a pause"
            case c.RedoPage() if decision.events:
                self._redone[key, command.page] += 1
                if command.discard_correction:
                    self._corrections.pop((key, command.page), None)
            case c.CorrectPages():
                self._corrections.update({(key, page): message.id for page in command.pages})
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
                assert self._open_job.pop(key) == event.job_id
            case e.PageTranslated():
                assert event.job_id == self._open_job.get(key) and event.job_id in self._funded, (
                    "P2: accepted outside a job"
                )
                assert event.price_micros == 10 * book.pages[event.page].characters, "P2: not the quoted price"
                self._bought[key, event.page] += 1
                assert self._bought[key, event.page] <= 1 + self._redone[key, event.page], "P2: charged twice"
            case e.BookDeleted():
                assert key not in self._open_job, "P3: a deleted book keeps its job"

    def stored(self, book, texts):
        if book.state == "deleted":
            assert not any(key == book.id for key, _ in texts), "P7: deleted text came back"
            return
        states = Counter(page.state for page in book.pages.values())
        assert all(getattr(book, state) == states[state] for state in ("pending", "translated", "failed", "excluded"))
        assert book.quote_micros == sum(p.price_micros for p in book.pages.values() if p.state in ("pending", "failed"))
        assert (book.state in WORKING) == (book.job is not None), "P1: the state does not match the job"
        for number, page in book.pages.items():
            assert page.state != "translated" or texts.get((book.id, number)), "P2: a translated page has no text"
            if correction := self._corrections.get((book.id, number)):
                assert texts[book.id, number] == correction, "a correction was overwritten"


def at_rest(pipeline, billing):
    assert not pipeline.dispatches, "P1: work was left behind"
    charged = defaultdict(int)
    for wallet in billing.wallets.values():
        assert max(Counter((entry.kind, entry.caused_by) for entry in wallet.entries).values(), default=1) == 1, (
            "P3: doubled"
        )
        assert wallet.available_micros == sum(entry.change(Account.AVAILABLE) for entry in wallet.entries)
        assert wallet.held_micros == 0, "P3: a hold outlived its job"
        for entry in wallet.entries:
            charged[entry.book_id] += entry.amount_micros * (entry.kind is Kind.CHARGE)
        waiting = {hold.job_id for hold in wallet.holds.values() if hold.state != "closed"}
        assert waiting == {b.job.id for b in pipeline.books.values() if b.job and b.workspace_id == wallet.workspace_id}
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
        paid = checkout.status is Status.PAID and checkout.asks_for == top_up.amount_micros
        credits = sum(entry.top_up_id == top_up.id for entry in billing.wallets[top_up.workspace_id].entries)
        assert credits == paid and top_up.state != "pending", "P4: paid is not credited, once"


def all_told(world, billing, notifier, reconciler):
    outcomes = Counter(
        OUTCOMES[type(it.body)] for log in world.logs.values() for it in log if type(it.body) in OUTCOMES
    )
    assert outcomes == Counter(it.kind for it in notifier.inbox.values() if it.kind in OUTCOMES.values()), "P6"
    assert notifier.received == set(notifier.inbox), "P6: a notification never arrived"
    in_review = {it.id for it in billing.top_ups.values() if it.state == "needs_review"}
    assert {subject for subject, it in reconciler.findings.items() if not it.closed_at} == in_review
