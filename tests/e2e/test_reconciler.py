"""The schedule, the life of a finding, and the audit."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
import sqlalchemy

from octavo_database.leases import Lease
from octavo_reconciler import scheduler
from octavo_reconciler.checks import CHECKS, DUTIES
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.registry import Subjects
from octavo_reconciler.settings import ReconcilerSettings
from tests.plugins.mail import OPERATOR_EMAIL, OPERATOR_SECRET
from tests.support import metrics
from tests.support.payments import TopUp, balance_becomes, once
from tests.support.topics import Topic
from tests.support.waiting import eventually


def finished(stack, what):
    run = stack.admin.post(f"/v1/admin/{what}").raise_for_status().json()
    return eventually(lambda: (it := stack.admin.get(f"/v1/admin/{what}/{run['id']}").json())["state"] == "done" and it)


def reconcile(stack):
    return {it["name"]: it for it in finished(stack, "reconcile")["checks"]}


def findings(stack, workspace, **query):
    return stack.admin.get("/v1/admin/findings", params={"workspace_id": workspace.id, **query}).json()["items"]


def metric(stack, name, **labels):
    [value] = metrics.samples(stack.url_of("reconciler"), name, **labels)
    return value


@contextmanager
def drifted(customer):
    statement = "UPDATE billing.wallets SET available_micros = available_micros + %s WHERE workspace_id = %s"
    customer.stack.sql(statement, 1, customer.id)
    try:
        yield
    finally:
        customer.stack.sql(statement, -1, customer.id)


def test_a_lasting_fault_is_one_finding_that_the_operator_hears_of_and_that_closes_by_itself(
    stack, customer, mail, operator_webhooks
):
    stack.sql(
        "DELETE FROM notifier.deliveries WHERE workspace_id IS NULL AND notification_id IS NOT NULL"
    )  # the hour's ration
    with drifted(customer):
        assert [(it["check"], it["subject"]) for it in finished(stack, "audit")["breaches"]] == [
            ("balance_drift", customer.id)
        ]
        reconcile(stack)
        [first] = findings(stack, customer)
        assert first["summary"] == "The balance is 100.000001 USD, but the ledger adds up to 100.00 USD."
        unacknowledged = metric(stack, "octavo_findings_unacknowledged", check="balance_drift")
        once(stack.admin, f"/v1/admin/findings/{first['id']}/acknowledge", note="Looking.")
        assert metric(stack, "octavo_findings_unacknowledged", check="balance_drift") == unacknowledged - 1
        reconcile(stack)
        [again] = findings(stack, customer)
    reconcile(stack)

    assert (again["id"], again["first_seen"], again["state"]) == (first["id"], first["first_seen"], "acknowledged")
    assert again["count"] > first["count"]
    assert again["last_seen"] != first["last_seen"]
    assert [(it["state"], it["note"]) for it in findings(stack, customer, state="all")] == [("cleared", "Looking.")]
    call, *_ = eventually(lambda: [it for it in operator_webhooks.calls if first["id"].encode() in it.body])
    assert call.verified(OPERATOR_SECRET)["data"]["remedy"] == first["remedy"]
    eventually(lambda: any(customer.id in it.get_body("plain").get_content() for it in mail.to(OPERATOR_EMAIL)))
    assert customer.items("/v1/notifications") == []


@pytest.fixture
def paid(stack, stripe):
    top_up = TopUp(stack.customer("0"))
    stripe.pay(top_up.reference)
    balance_becomes(top_up.customer, 10)
    return top_up


def test_a_fact_that_is_seen_again_stays_one_finding_until_it_is_resolved(stack, paid):
    stack.sql("UPDATE billing.top_ups SET reason = 'paid_twice' WHERE id = %s", paid.id)
    reconcile(stack)
    [fact] = findings(stack, paid.customer)

    once(stack.admin, f"/v1/admin/findings/{fact['id']}/resolve")
    assert reconcile(stack)["second_payment"]["findings"] >= 1

    found = [(it["id"], it["kind"], it["state"], it["count"]) for it in findings(stack, paid.customer, state="all")]
    assert found == [(fact["id"], "event", "resolved", 1)]
    stack.sql("UPDATE billing.top_ups SET reason = NULL WHERE id = %s", paid.id)


def test_the_operator_is_told_of_a_top_up_that_needs_review(stack, stripe, operator_webhooks):
    top_up = TopUp(stack.customer("0"))
    stripe.objects[top_up.reference]["amount_total"] = 1
    stripe.pay(top_up.reference)
    top_up.wait_for("needs_review")

    reconcile(stack)

    call, *_ = eventually(lambda: [it for it in operator_webhooks.calls if top_up.id.encode() in it.body])
    assert call.payload["data"]["check"] == "top_up_in_review"
    assert metric(stack, "octavo_findings_open", check="top_up_in_review") >= 1
    eventually(lambda: [it["kind"] for it in top_up.customer.items("/v1/notifications")] == ["top_up_in_review"])
    top_up.rule("expire", reason="A cent is not ten dollars.").raise_for_status()


def test_a_stale_refund_is_handed_back_to_billing_and_made_once(stack, stripe, paid):
    stripe.fail(500, "/v1/refunds", stripe.objects[paid.reference]["payment_intent"])
    refund = paid.customer.http.post(f"/v1/top-ups/{paid.id}/refunds", json={"amount": "4.00"}).json()["id"]
    forget = """UPDATE billing.adjustments SET due_at = NULL, created_at = now() - interval '1h'
                WHERE id = %s AND lease_id IS NULL"""
    eventually(lambda: stack.sql(forget, refund))
    stripe.recover()

    reconcile(stack)

    assert [it["subject"] for it in findings(stack, paid.customer, state="all")] == [refund]
    eventually(lambda: "refund_succeeded" in paid.customer.get("/v1/notifications").text)
    assert [it["amount"] for it in stripe.all("refund") if refund in it["metadata"].values()] == [400]
    assert paid.customer.wallet["balance"] == 6


def test_a_check_that_missed_many_runs_is_run_once_by_one_of_two_replicas(stack):
    query = "SELECT runs, due_at FROM reconciler.checks WHERE id = 'book_log_gap' AND lease_id IS NULL"
    reconcile(stack)
    [before] = eventually(lambda: stack.sql(query))

    stack.sql("UPDATE reconciler.checks SET due_at = now() - interval '3 days' WHERE id = 'book_log_gap'")

    [after] = eventually(lambda: stack.sql(f"{query} AND due_at > now() AND runs > %s", before.runs))
    assert len(stack.replicas("reconciler")) == 2
    assert after.runs == before.runs + 1 or after.due_at != before.due_at  # unless midnight came between
    assert (after.due_at.timestamp() + 30) % Cadence.DAY < 60


def test_a_check_that_is_refused_its_read_is_counted_closes_nothing_and_stops_no_other(stack, customer):
    with drifted(customer):
        before = reconcile(stack)
    with stack.connect(autocommit=True) as owner:
        owner.execute("REVOKE SELECT ON billing.wallets_view FROM octavo_reconciler")
        try:
            after, audit = reconcile(stack), finished(stack, "audit")
            still_open = findings(stack, customer)
        finally:
            owner.execute("GRANT SELECT ON billing.wallets_view TO octavo_reconciler")

    assert "42501" in after["balance_drift"]["error"]
    assert metric(stack, "octavo_check_failures_total", check="balance_drift") > before["balance_drift"]["failures"]
    assert (after["book_log_gap"]["error"], after["book_log_gap"]["runs"] > before["book_log_gap"]["runs"]) == (
        None,
        True,
    )
    assert [it["check"] for it in still_open] == ["balance_drift"]
    assert "balance_drift" in [it["subject"] for it in audit["breaches"]], "what cannot be read does not pass"
    assert reconcile(stack)["balance_drift"]["error"] is None
    assert findings(stack, customer) == []


@pytest.fixture
def run_own_check(stack, as_reconciler, monkeypatch):
    """Runs a check of the subjects a to e, two to a page. The stack's replicas do not know it, and leave it alone."""
    name = f"own_{uuid.uuid4().hex}"
    stack.sql("INSERT INTO reconciler.checks (id, description, owner) VALUES (%s, '', 'test')", name)

    def run(examine, **settings):
        like = replace(CHECKS["book_stuck"], name=name, subjects=Subjects.named(*"abcde"), examine=examine)
        monkeypatch.setitem(CHECKS, name, like)
        [row] = stack.sql("UPDATE reconciler.checks SET lease_id = gen_random_uuid() WHERE id = %s RETURNING *", name)
        scheduler.run(ReconcilerSettings(check_page_subjects=2, **settings), Lease(as_reconciler, "checks", row))
        still_open = "SELECT subject, workspace_id FROM reconciler.findings WHERE check_name = %s AND closed_at IS NULL"
        [row] = stack.sql("SELECT * FROM reconciler.checks WHERE id = %s", name)
        return row, dict(stack.sql(still_open, name))

    yield run
    stack.sql("DELETE FROM reconciler.findings WHERE check_name = %s", name)
    stack.sql("DELETE FROM reconciler.checks WHERE id = %s", name)


def test_a_stored_cursor_reaches_every_subject_and_each_finding_is_in_its_own_workspace(run_own_check):
    owners = {subject: str(uuid.uuid4()) for subject in "abcde"}

    def examine(page):
        return [Observation(subject, owners[subject], "At fault.") for subject in page.ids]

    runs = [run_own_check(examine, check_subjects_per_minute=2) for _ in range(3)]

    assert [(row.cursor, "".join(sorted(found))) for row, found in runs] == [
        ("b", "ab"),
        ("d", "abcd"),
        (None, "abcde"),
    ]
    assert runs[-1][1] == owners


def test_a_check_that_hangs_is_cut_off_and_keeps_what_it_had_found(run_own_check):
    def examine(page):
        if "c" in page.ids:
            page.rows("SELECT pg_sleep(600)")
        return [Observation(subject, None, "At fault.") for subject in page.ids]

    row, found = run_own_check(examine, check_query_seconds=1.5)

    assert "57014" in row.error
    assert (row.failures, row.cursor, row.lease_id, set(found)) == (1, "b", None, {"a", "b"})


def test_dead_letters_are_a_metric_and_no_finding_and_other_services_duties_are_only_listed(stack):
    key = str(uuid.uuid4())
    Topic(stack, "wallet.commands").send((key, key.encode()))
    eventually(lambda: stack.sql("SELECT FROM messaging.dead_letters WHERE key = %s", key))

    checks = reconcile(stack)

    assert metric(stack, "octavo_dead_letters") >= 1
    assert (checks["dead_letter_depth"]["cadence"], checks["dead_letter_depth"]["findings"]) == ("hour", 0)
    assert {name for name, it in checks.items() if it["runs"]} == set(CHECKS)
    assert {name: it["owner"] for name, it in checks.items() if not it["runs"]} == {k: v[0] for k, v in DUTIES.items()}
    stack.sql("DELETE FROM messaging.dead_letters WHERE key = %s", key)


def test_the_reconciler_reads_only_views_and_can_write_no_other_services_data(as_reconciler):
    with as_reconciler.transaction() as tx:
        reach = tx.all("""
            SELECT relkind, has_table_privilege(c.oid, 'SELECT') AS reads,
                   has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE') AS writes
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE nspname IN ('api', 'pipeline', 'billing', 'notifier') AND relkind IN ('r', 'v') GROUP BY 1, 2, 3""")
    assert set(reach) == {("r", False, False), ("v", True, False), ("v", False, False)}

    with pytest.raises(sqlalchemy.exc.ProgrammingError, match="permission denied"), as_reconciler.transaction() as tx:
        tx.execute("UPDATE billing.wallets SET available_micros = 0 WHERE false")


def test_a_busy_system_shows_no_breach_and_no_finding_even_while_billing_is_killed(stack, runpod):
    customer, runpod.latency = stack.customer("0.20"), 0.02
    books = [customer.book(pages=12) for _ in range(4)]

    def work():
        for book in books:
            book.do("process", batch_size=3, auto_advance=True)
        stack.arm("billing.PageTranslated.before_commit")
        books[0].request("POST", "cancel")
        books[1].request("POST", "pause")
        books[1].do("process")
        customer.credit(10)
        for book in books[1:]:
            book.wait_for("complete")

    with ThreadPoolExecutor() as threads:
        working = threads.submit(work)
        while not working.done():
            reconciling = threads.submit(reconcile, stack)
            while not reconciling.done():
                assert finished(stack, "audit")["breaches"] == []
        working.result()

    stack.reached("billing.PageTranslated.before_commit")
    assert findings(stack, customer, state="all") == []
