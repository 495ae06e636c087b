"""Each check finds its fault, planted in data that the real services made.

A fault lives in one transaction, which the check shares and which is then undone. So no service can heal it first.
"""

import pytest

from octavo_reconciler import clock
from octavo_reconciler.checks import CHECKS
from octavo_reconciler.registry import Page
from octavo_reconciler.settings import ReconcilerSettings
from tests.support import invariants
from tests.support.payments import TopUp, balance_becomes
from tests.support.waiting import eventually

LONG_AGO = "now() - interval '30 days'"
_CHARGE = "billing.entries WHERE book_id = %(done)s AND page = 2"
_LAG = """DELETE FROM billing.cursors WHERE key = %(done)s;
          UPDATE pipeline.events SET time = now() - interval '6 minutes' WHERE key = %(done)s"""


def top_up(name, change):
    return f"UPDATE billing.top_ups SET {change} WHERE id = %({name})s"


def refund(change):
    return f"UPDATE billing.adjustments SET {change} WHERE id = %(refund)s"


def book(name, change):
    return f"UPDATE pipeline.books SET {change} WHERE id = %({name})s"


def wallet(name, change):
    return f"UPDATE billing.wallets SET {change} WHERE workspace_id = %({name})s"


def auto_top_up(name):
    return f"INSERT INTO billing.auto_top_ups VALUES (%({name})s, 1, 1, 1, gen_random_uuid(), {LONG_AGO})"


def waits_at(step):
    return f"""INSERT INTO pipeline.dispatches (book_id, page, turn, workspace_id, rank, due_at, step, route)
               VALUES (%(waiting)s, 1, 1, %(poor)s, 1, {LONG_AGO}, '{step}', 'publish en de')"""


def poll(name, paid, reversed):
    """An answer that billing has heard, and has done nothing about."""
    return f"""UPDATE polls SET paid_micros = {paid}, reversed_micros = {reversed}, answered_at = now() + interval '1h'
               WHERE id = %({name})s;
               WITH heard AS (DELETE FROM outbox WHERE key IN (%(rich)s, %(poor)s)) SELECT 1"""


# The check, its subject, what it must say, and the fault.
FAULTS = [
    (
        "page_not_billed",
        "done",
        "The price of 1 translated page was not charged, from page 2",
        f"DELETE FROM {_CHARGE}",
    ),
    ("page_not_billed", "done", "from page 1", "UPDATE billing.entries SET amount_micros = 1 WHERE book_id = %(done)s"),
    (
        "page_not_billed",
        "ready",
        "3 translated",
        "UPDATE pipeline.pages SET state = 'translated' WHERE book_id = %(ready)s",
    ),
    (
        "charge_without_page",
        "done",
        "for 1 charge,",
        f"""INSERT INTO billing.entries
                (workspace_id, kind, from_account, to_account, amount_micros, caused_by, book_id, job_id, page)
            SELECT workspace_id, kind, from_account, to_account, amount_micros, gen_random_uuid(), book_id, job_id, page
            FROM {_CHARGE}""",
    ),
    (
        "charge_without_page",
        "done",
        "for 3 charges,",
        "DELETE FROM pipeline.events WHERE key = %(done)s AND type = 'PageTranslated'",
    ),
    (
        "hold_without_job",
        "job",
        "0.000005 USD is held",
        "UPDATE billing.holds SET state = 'held', remaining_micros = 5 WHERE job_id = %(job)s",
    ),
    ("balance_drift", "rich", "The balance is", wallet("rich", "available_micros = available_micros + 1")),
    (
        "balance_drift",
        "rich",
        "by the holds",
        wallet("rich", "available_micros = available_micros - 1, held_micros = 1"),
    ),
    (
        "balance_drift",
        "poor",
        "overdrawn by 0.000007",
        f"""{wallet("poor", "available_micros = -7")};
            INSERT INTO billing.entries (workspace_id, kind, from_account, to_account, amount_micros, caused_by)
            VALUES (%(poor)s, 'refund', 'available', 'provider', 7, gen_random_uuid())""",
    ),
    ("book_stuck", "ready", "it has no job", book("ready", "state = 'paused_needs_credit'")),
    ("book_stuck", "waiting", "it still has a job", book("waiting", "state = 'ready'")),
    ("book_stuck", "waiting", "can afford", wallet("poor", "available_micros = 10000000")),
    ("book_stuck", "waiting", "no hold", "DELETE FROM billing.holds WHERE book_id = %(waiting)s"),
    (
        "book_stuck",
        "waiting",
        "none of its pages",
        "UPDATE pipeline.jobs SET funded_at = now() WHERE book_id = %(waiting)s",
    ),
    (
        "book_stuck",
        "ready",
        "nothing has happened",
        f"""{book("ready", f"state = 'importing', created_at = {LONG_AGO}")};
            UPDATE pipeline.streams SET changed_at = {LONG_AGO} WHERE key = %(ready)s""",
    ),
    ("step_stuck", "waiting", "nothing is being read", waits_at("notes")),
    ("step_stuck", "waiting", "the step `edit`", waits_at("edit")),
    (
        "drafts_left_behind",
        "done",
        "still has 1 unused draft.",
        "INSERT INTO pipeline.drafts SELECT %(done)s, 1, turn, '', '{}', '[]', '[]' FROM generate_series(1, 2) turn",
    ),
    (
        "dispatch_without_job",
        "ready",
        "no funded job",
        "INSERT INTO pipeline.dispatches VALUES (%(ready)s, 1, 1, %(rich)s, 'waiting', 1, now())",
    ),
    (
        "page_without_text",
        "done",
        "from page 3",
        "DELETE FROM pipeline.translations WHERE (book_id, number) = (%(done)s, 3)",
    ),
    ("page_without_text", "ready", "of 3 pages", "DELETE FROM pipeline.sources WHERE book_id = %(ready)s"),
    ("book_contradicts_pages", "done", "is failed", book("done", "state = 'failed'")),
    ("book_contradicts_pages", "ready", "3 pending", book("ready", "quote_micros = 1")),
    ("deleted_text_remains", "done", "still stored", book("done", "state = 'deleted'")),
    (
        "book_log_gap",
        "done",
        "The log should have",
        "DELETE FROM pipeline.events WHERE (key, sequence) = (%(done)s, 2)",
    ),
    (
        "wallet_log_gap",
        "rich",
        "The log should have",
        "DELETE FROM billing.events WHERE (key, sequence) = (%(rich)s, 1)",
    ),
    ("book_outcome_untold", "done", "no book_complete", "DELETE FROM notifier.notifications WHERE book_id = %(done)s"),
    (
        "book_outcome_untold",
        "waiting",
        "no needs_credit",
        "DELETE FROM notifier.notifications WHERE book_id = %(waiting)s",
    ),
    (
        "payment_outcome_untold",
        "rich",
        "no top_up_confirmed",
        "DELETE FROM notifier.notifications WHERE subject = %(paid)s",
    ),
    ("top_up_stale", "open", "is still pending", top_up("open", f"review_at = {LONG_AGO}")),
    ("top_up_in_review", "open", "filed as odd", top_up("open", "state = 'needs_review', reason = 'odd'")),
    (
        "top_up_in_review",
        "open",
        "A top-up of 10.00 USD needs review: Stripe has it for another amount.",
        top_up("open", "state = 'needs_review', reason = 'amount_differs'"),
    ),
    ("second_payment", "paid", "another payment", top_up("paid", "reason = 'paid_twice'")),
    ("top_up_unlinked", "paid", "no reference at Stripe", top_up("paid", "reference = NULL")),
    ("top_up_miscredited", "open", "is confirmed, but 0.00 USD", top_up("open", "state = 'confirmed'")),
    ("top_up_miscredited", "paid", "is expired, but 10.00 USD", top_up("paid", "state = 'expired'")),
    (
        "adjustment_stale",
        "refund",
        "has not reached",
        refund("state = 'requested', created_at = now() - interval '1h'"),
    ),
    ("adjustment_stale", "refund", "still pending", refund(f"state = 'processing', created_at = {LONG_AGO}")),
    (
        "reversal_not_in_ledger",
        "refund",
        "takes 1.00 USD, but 0.00 USD was debited",
        "DELETE FROM billing.entries WHERE adjustment_id = %(refund)s",
    ),
    ("reversal_not_in_ledger", "refund", "no money in the end, but 1.00 USD", refund("state = 'failed'")),
    ("provider_drift", "paid", "kept 0.00 USD of this top-up, but the ledger has 9.00", poll("paid", 10**7, 10**7)),
    ("provider_drift", "open", "kept 10.0", top_up("open", "state = 'expired'") + ";" + poll("open", 10**7, 0)),
    (
        "invoice_missing",
        "rich",
        "missing or wrong for 1 payment",
        "UPDATE billing.invoices SET amount_micros = 1 WHERE top_up_id = %(paid)s AND kind = 'invoice'",
    ),
    (
        "invoice_missing",
        "rich",
        "for 2 payments",
        f"""DELETE FROM billing.invoices WHERE top_up_id = %(paid)s;
            UPDATE billing.entries SET created_at = {LONG_AGO} WHERE top_up_id = %(paid)s""",
    ),
    (
        "invoice_numbers",
        "credit_note",
        "Numbers are missing from the series CN-",
        "UPDATE billing.invoices SET position = position + 100000 WHERE adjustment_id = %(refund)s",
    ),
    ("auto_top_up_wrong", "rich", "has had no automatic top-up", auto_top_up("rich")),
    (
        "auto_top_up_wrong",
        "poor",
        "2 automatic top-ups are open",
        f"""{auto_top_up("poor")}; {top_up("open", "automatic = true")};
            {top_up("paid", "automatic = true, state = 'pending', workspace_id = %(poor)s")}""",
    ),
    (
        "checkout_refused",
        "stripe",
        "Stripe refuses to make a checkout: No such account",
        top_up(
            "open",
            """reason = 'refused_by_provider', evidence = '{"message": "No such account"}', poll_asked_at = now(),
               created_at = now() + interval '1h'""",
        ),
    ),
    ("erased_with_credit", "rich", "that it paid for", wallet("rich", "closed_at = now(), emptied_at = now()")),
    ("erasure_overdue", "rich", "has not finished", f"INSERT INTO api.erasures VALUES (%(rich)s, {LONG_AGO})"),
    ("service_behind", "billing/book.events", "Billing is", _LAG),
    (
        "event_not_applicable",
        "done",
        "Billing cannot apply book event 1",
        f"""{_LAG}; INSERT INTO messaging.dead_letters
            VALUES (gen_random_uuid(), 'billing', 'book.events', '', '', '{{}}', '', NULL, %(done)s, 1, {LONG_AGO})""",
    ),
    (
        "commands_unanswered",
        "api",
        "1 command from the API",
        f"""INSERT INTO api.outbox (id, topic, key, value, headers, receiver, created_at)
            VALUES (gen_random_uuid(), 'book.commands', %(done)s, '', '', 'pipeline', {LONG_AGO})""",
    ),
    (
        "endpoint_unusable",
        "far",
        "cannot be reached",
        """INSERT INTO pipeline.engine_reports
           VALUES (gen_random_uuid(), '[{"name": "far", "state": "down", "seconds": 86400}]', '[]', now(), 'infinity')""",
    ),
    (
        "tier_without_engine",
        "catalogue",
        "does not have",
        """INSERT INTO pipeline.engine_reports
           VALUES (gen_random_uuid(), '[]', '[{"route": "gold en de", "remedy": "Put it back."}]', now(), 'infinity')""",
    ),
    (
        "tier_below_cost",
        "gold",
        "60 pages of 1 book finished in the last 7 days earned 1.00 USD and cost 1.50 USD",
        """INSERT INTO pipeline.sales VALUES (%(done)s, current_date, 'gold', 'dear', 60, 1000000),
                                             (%(ready)s, current_date, 'gold', 'dear', 1, 9000000);
           INSERT INTO pipeline.usage VALUES (%(done)s, current_date - 30, 'gold', 'dear', 'read', 1, 0, 0, 0, 0, 0, 1500000)""",
    ),
    (
        "mail_not_leaving",
        "mail",
        "not taken 1 message,",
        f"""WITH none_left AS (DELETE FROM notifier.deliveries WHERE channel = 'email' AND state = 'delivered')
            INSERT INTO notifier.deliveries (channel, created_at) VALUES ('email', {LONG_AGO})""",
    ),
    (
        "loop_stalled",
        "pipeline/dispatcher",
        "The loop “dispatcher” of the pipeline, on pod-1, has been stalled since",
        f"INSERT INTO messaging.stalls VALUES (gen_random_uuid(), 'dispatcher', 'pipeline', 'pod-1', {LONG_AGO}, 'infinity')",
    ),
    (
        "check_failing",
        "broken",
        "Oops",
        f"INSERT INTO checks (id, description, owner, failing_since, error) VALUES ('broken', '', '', {LONG_AGO}, 'Oops')",
    ),
]


@pytest.fixture(scope="module")
def ids(shared_stack, shared_stripe):
    """A healthy world with one of everything."""
    rich, poor = shared_stack.customer("0"), shared_stack.customer("0")
    paid, unpaid = TopUp(rich), TopUp(poor)
    shared_stripe.pay(paid.reference)
    paid.poll()
    balance_becomes(rich, 10)
    refund_id = paid.refund(amount="1.00").raise_for_status().json()["id"]
    done, ready, waiting = rich.book(), rich.book(), poor.book()
    waiting.do("process")
    done.translate()
    waiting.wait_for("paused_needs_credit")
    eventually(lambda: "refund_succeeded" in rich.get("/v1/notifications").text)
    eventually(lambda: len(rich.items("/v1/invoices")) == 2)
    eventually(lambda: paid.file["last_attempt_at"] and unpaid.file["last_attempt_at"])
    invariants.hold(shared_stack)
    named = {"rich": rich, "poor": poor, "paid": paid, "open": unpaid, "done": done, "ready": ready, "waiting": waiting}
    [(job,)] = shared_stack.sql("SELECT id FROM pipeline.jobs WHERE book_id = %s", done.id)
    return {name: it.id for name, it in named.items()} | {"refund": refund_id, "job": job}


class Trial:
    def __init__(self, tx, ids):
        self.tx, self.ids = tx, ids

    def plant(self, statements):
        self.tx.execute("SET LOCAL ROLE NONE; SET LOCAL session_replication_role = replica")  # past the ledger's guard
        for statement in statements.split(";"):
            assert self.tx.execute(statement, **self.ids), statement
        self.tx.execute("SET LOCAL ROLE octavo_reconciler")

    def observations(self, check, name):
        """Of a subject that the check's own sweep reaches."""
        subject, it = self.ids.get(name, name), CHECKS[check]
        reached = [each for each in it.subjects.after(self.tx, None, 100_000) if each == subject]
        return list(it.examine(Page(self.tx, reached, ReconcilerSettings()))) if reached else []


@pytest.fixture
def trial(as_reconciler, ids):
    with as_reconciler.transaction() as tx:
        yield Trial(tx, ids)
        tx.execute("ROLLBACK AND CHAIN")


@pytest.mark.parametrize(("check", "subject", "words", "fault"), FAULTS, ids=[f"{it[0]}: {it[2]}" for it in FAULTS])
def test_a_planted_fault_is_found(trial, check, subject, words, fault):
    assert trial.observations(check, subject) == []

    trial.plant(fault)

    [first] = trial.observations(check, subject)
    assert words in first.summary
    owner = "poor" if subject in ("poor", "waiting", "open") else "rich"
    assert first.workspace_id == (trial.ids[owner] if subject in trial.ids else None)


def test_every_check_is_proven_here():
    assert {it[0] for it in FAULTS} == set(CHECKS) - {"dead_letter_depth"}  # which opens no finding


def test_lag_is_not_drift(trial):
    """Billing has made the hold and stopped there, and the notifier has not begun."""
    trial.plant(f"""
        UPDATE billing.cursors SET sequence = (SELECT sequence FROM pipeline.events WHERE key = %(done)s AND type = 'JobOpened')
            WHERE key = %(done)s;
        DELETE FROM billing.entries WHERE book_id = %(done)s AND kind = 'charge';
        UPDATE billing.holds SET state = 'held', remaining_micros = charged_micros WHERE job_id = %(job)s;
        DELETE FROM notifier.cursors WHERE key = %(done)s;
        DELETE FROM notifier.notifications WHERE book_id = %(done)s;
        UPDATE pipeline.events SET time = {LONG_AGO} WHERE key = %(done)s""")

    promises = [name for name, check in CHECKS.items() if check.promise]
    assert [it for name in promises for subject in ("done", "job") for it in trial.observations(name, subject)] == []
    assert trial.observations("service_behind", "billing/book.events")


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (
            "notes",
            """INSERT INTO pipeline.notes (book_id, offered_in)
               SELECT book_id, id FROM pipeline.jobs WHERE book_id = %(waiting)s AND closed_at IS NULL""",
        ),
        ("edit", "INSERT INTO pipeline.dispatches VALUES (%(ready)s, 1, 1, %(rich)s, 'open', 1, 'infinity')"),
        (
            "edit",
            """INSERT INTO pipeline.engine_reports VALUES (gen_random_uuid(), '[]',
                   '[{"step": "edit", "route": "publish en de", "condition": "throttled"}]', now(), 'infinity')""",
        ),
    ],
    ids=["approval", "a queue", "an engine"],
)
def test_a_step_is_not_stuck_while_it_waits_for(trial, step, reason):
    trial.plant(f"{waits_at(step)}; {reason}")
    assert trial.observations("step_stuck", "waiting") == []


def test_a_refund_that_waits_only_on_the_provider_gets_days(trial):
    trial.plant(refund("state = 'processing', created_at = now() - interval '3 days'"))
    assert trial.observations("adjustment_stale", "refund") == []


def test_after_an_outage_the_services_get_time_to_catch_up(trial):
    trial.plant(f"{_LAG}; UPDATE clock SET reading = now() - interval '1h', ticked_at = now() - interval '1h'")
    clock.tick(trial.tx, catch_up_seconds=300)
    assert trial.observations("service_behind", "billing/book.events") == []

    trial.plant("UPDATE clock SET stands_until = stands_until - interval '300s'")
    clock.tick(trial.tx, catch_up_seconds=300)
    assert trial.observations("service_behind", "billing/book.events")
