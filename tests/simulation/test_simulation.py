import inspect
import textwrap

import pytest

from octavo_billing.domain import adjustment, top_up
from octavo_billing.domain.wallet import Wallet
from octavo_messaging import ordering
from octavo_notifier.domain import attempts, notifications
from octavo_payments.stripe_provider import Stripe
from octavo_pipeline.domain import decide, reports, user_commands
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.decision import Decision
from octavo_reconciler.domain import findings
from tests.simulation.run import simulate

SEEDS = 8000

GUARDS = {
    "the cursor": (
        ordering.in_order,
        "if event.sequence > last:",
        "last = min(last, event.sequence - 1)\n        if True:",
    ),
    "filling a gap": (ordering.in_order, "if event.sequence == last + 1", "if True"),
    "the fence on a dispatch's turn": (reports.report_page, " and page.turn == report.turn", ""),
    "the fence on a superseded dispatch": (reports.report_page, " and page.dispatched", ""),
    "a grant names its job": (reports._open_job, " and job.id == job_id", ""),
    "a job is funded once": (reports._open_job, " and bool(job.funded_at) == funded", ""),
    "the release on cancel": (user_commands.cancel, 'd.close_job("cancelled")', "pass"),
    "the release on deletion": (user_commands.delete, 'd.close_job("deleted")', "pass"),
    "a cancelled book stays so": (user_commands._require_open, "in _CLOSED:", "== State.IMPORTING:"),
    "a late start is refused": (
        user_commands._require_start,
        '_require_later(asked, d.book.paused_at, "pause")',
        "pass",
    ),
    "a correction is kept": (user_commands.redo, "if page.by_hand and", "if False and"),
    "a stale request is withdrawn": (
        Decision.carry_on,
        "if job and job.funded_at and job.remaining:",
        "if job and (job.remaining or not job.funded_at):",
    ),
    "a job's last report sees every page": (decide.pages_needed, "len(numbers) >=", "len(numbers) >"),
    "a deletion withdraws its dispatches": (Change.dispatches_ended, "if self.deleted:", "if False:"),
    "a hold stays within the balance": (Wallet._fund, "total <= budget", "total <= budget + 5000"),
    "auto-resume": (Wallet.post, "if freed > 0:", "if False:"),
    "a closed job's hold is released": (Wallet._release, "if rest:", "if False:"),
    "a top-up is credited once": (top_up.settle, "if after.state != before.state:", "if True:"),
    "evidence must match what was frozen": (top_up._mismatch, "terms.amount_micros != top_up.amount_micros", "False"),
    "no expiry without the provider's word": (
        top_up._unpaid,
        'state="needs_review", reason="provider_unreachable"',
        'state="expired"',
    ),
    "a refund leaves what is held": (Wallet.refundable_micros.fget, "self.available_micros, ", "self.balance_micros, "),
    "a refund leaves what was granted": (Wallet.refundable_micros.fget, " - self.granted_micros", ""),
    "refunds stay within their top-up": (adjustment.request_refund, "in earlier)", "in ())"),
    "a refund is in whole cents": (adjustment.request_refund, " or amount % CENT", ""),
    "the credit leaves before the money": (adjustment.request_refund, "_move(wallet, ", "("),
    "a refund is looked up before it is sent": (Stripe.refund, "in self._refunds(order.payment)", "in ()"),
    "a refund keeps its key": (Stripe.refund, '{"idempotency_key": adjustment_id}', "{}"),
    "a lost answer is not a refusal": (Stripe.refund, "if not error.refusal:", "if False:"),
    "our own refund is recognised": (adjustment._match, " or next(ours, None)", ""),
    "an older answer is dropped": (adjustment.follow, "asked_at < before.seen_at", "False"),
    "a dispute can turn again": (adjustment._overtaken, 'before.kind != "dispute" and ', ""),
    "a refund never goes back a step": (
        adjustment._overtaken,
        "_STEPS.index(state) < _STEPS.index(before.state)",
        "False",
    ),
    "a late refusal does not undo a refund": (adjustment._overtaken, "reversal.reference is None", "False"),
    "a failed refund returns its credit": (adjustment._move, 'adjustment.state == "failed"', "False"),
    "each move has its own entry": (adjustment._move, "adjustment.moves + 1", "0"),
    "only what was credited is reversed": (top_up.TopUp.credited_by, "return self.state", "return True or self.state"),
    "each turn of a dispute is told": (
        notifications._of_wallet,
        'REVERSED, f"{event.key}/{event.sequence}"',
        "REVERSED, body.adjustment_id",
    ),
    "each outcome is told": (notifications._of_book, 'f"{event.key}/{event.sequence}"', "event.key"),
    "a failed delivery is tried again": (attempts.next_step, "if age >= patience:", "if attempts > 2:"),
    "a scan cut short closes nothing": (findings.review, "for subject in examined", "for subject in on_file"),
}
RARE = ("a refund never goes back a step", "a late refusal does not undo a refund")
"""Each needs two stalls to cross, which takes thousands of seeds."""


def test_every_promise_holds_whatever_the_seed():
    for seed in range(SEEDS):
        assert simulate(seed) > 0


def test_a_seed_replays_exactly():
    first, second = [], []

    simulate(7, lambda *line: first.append(line))
    simulate(7, lambda *line: second.append(line))

    assert first == second and len(first) > 20


@pytest.mark.parametrize("guard", [pytest.param(it, marks=pytest.mark.slow) if it in RARE else it for it in GUARDS])
def test_the_simulation_fails_without(guard, monkeypatch):
    function, present, absent = GUARDS[guard]
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(present) == 1, "the guard has been rewritten: update its entry"
    namespace = dict(function.__globals__)
    exec(source.replace(present, absent), namespace)
    mutant = namespace[function.__name__]
    monkeypatch.setattr(function, "__code__", getattr(mutant, "fget", mutant).__code__)

    with pytest.raises((AssertionError, KeyError)):
        for seed in range(SEEDS * 10 if guard in RARE else SEEDS):
            simulate(seed)
