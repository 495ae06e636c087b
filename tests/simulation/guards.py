"""Guards in the rules: for each its function, its source text, and what stands there once it is removed."""

from octavo_billing.domain import adjustment, top_up
from octavo_billing.domain.wallet import Wallet
from octavo_messaging import ordering
from octavo_notifier.domain import attempts, notifications
from octavo_payments.stripe_provider import Stripe
from octavo_pipeline.dispatch import results
from octavo_pipeline.dispatch.tasks import Task
from octavo_pipeline.domain import blame, decide, editing, reports, routing, settling, steps, stretches, user_commands
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.decision import Decision
from octavo_pipeline.domain.health import Health
from octavo_reconciler.domain import findings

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
    "a correction is kept": (user_commands._redo_page, "if page.by_hand and", "if False and"),
    "a stale request is withdrawn": (
        Decision.advance,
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
    "no tier changes under an open job": (user_commands.choose_tier, "if book.job:", "if False:"),
    "a new tier prices the pages again": (user_commands.choose_tier, "!= PageState.TRANSLATED", "is None"),
    "new work avoids an engine that is down": (routing.in_use, 'state == "up"', 'state != "misconfigured"'),
    "open work moves to another engine": (routing.must_move, "return any(", "return False and any("),
    "work on an unreachable engine is given up": (routing.must_move, " and not statuses[engine].unreachable", ""),
    "a declined page is offered to the next": (routing.engines, " if name not in route.declined", ""),
    "a page that all decline fails": (routing.after_declining, "None if set(", "None if False and set("),
    "a lasting shortage takes an engine out": (Health.status, "if not brief:", "if True:"),
    "a fault takes an engine out": (Health.status, "if self.fault:", "if False:"),
    "a lost canary excuses lost jobs": (Health.recover, " or self._lost_canary", ""),
    "a failure waits for the canary": (blame._of_ending, "Refused(code), if_sound=True", "Refused(code)"),
    "an unchanged page waits for the canary": (blame._of_ending, "verdict.segments == run.page.segments", "False"),
    "losses are limited": (blame._of_ending, "if last_loss else", "if False else"),
    "the last loss waits for the canary": (blame._of_ending, ", if_sound=last_loss", ""),
    "a job that was taken over blames nobody": (blame.of_page, "if run.resumed and", "if False and"),
    "only a later job proves an engine sound": (blame._of_ending, "None if run.resumed else run.began", "run.ended"),
    "a fault meanwhile excuses the page": (blame.was_sound, "health.faulty_at <= run.began", "True"),
    "a stretch is read once": (stretches.readers, "not stretch.read and ", ""),
    "a stretch's tries are limited": (stretches.readers, " and stretch.failures < TRIES", ""),
    "pages wait for their notes": (stretches.overdue, " and cannot_read", ""),
    "pages do not wait for ever": (stretches.overdue, "bool(reading)", "False"),
    "an engine that declined cannot read": (stretches.overdue, "catalogue, route),", 'catalogue, route.at("read")),'),
    "a page without notes is flagged": (results.of, ", *work.flags", ""),
    "a settled name stays": (settling.merge, "in settled.people}, settled.spellings()", "in ()}, {}"),
    "a draft is stored": (results._with_draft, "draft.step, key, draft)", "draft.step, key)"),
    "a new turn skips the finished steps": (Task.request, " and self.work.step == self.route.step", ""),
    "a draft is for one tier": (steps.basis, "{tier} ", ""),
    "a draft is not for a later redo": (steps.basis, " {edited_at}", ""),
    "an edit loses no text": (editing.safe_edit, "if edited != first and", "if False and"),
    "a page with no edit is not charged": (steps._advance, 'if draft.step == "edit" and', "if False and"),
    "a check fails no page": (steps._advance, 'if draft.step == "edit" and', "if True and"),
    "a step's tries are limited": (steps._advance, "draft.failures + 1 < _TRIES", "True"),
    "a doubt that stays is flagged": (steps.advance, ', "doubtful_meaning"]', "]"),
    "a second try must pass the check": (steps._with_second_try, " if place not in second.doubted", ""),
}
