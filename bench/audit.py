"""The checks over a large store, and how soon an outcome is in the inbox, on a real stack with the default settings.

`python -m bench.audit [BOOKS]` translates one book, then stores copies of it and of all that the services made of it.
"""

import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.standins.runpod import KEY, RunPod
from tests.support import invariants
from tests.support.stack import Stack
from tests.support.waiting import eventually

PAGES = 9  # with its hold, ten ledger entries to a book
BOOKS_TO_A_WALLET = 20
_SECONDS_TO_INBOX = """SELECT extract(epoch FROM created_at - time)::float FROM notifier.notifications
                       WHERE workspace_id = %s AND kind = 'book_complete'"""
_LARGE_TABLES = "SELECT schemaname || '.' || relname, seq_tup_read FROM pg_stat_user_tables WHERE n_live_tup >= %s"


def copy(stack, book, count, *, same_workspace=False):
    def own(column):
        return f"md5({column} || '/' || n)::uuid"

    wallet, old = f"md5('wallet' || n / {BOOKS_TO_A_WALLET})::uuid", "now() - interval '1 day'"
    wallet = "workspace_id" if same_workspace else wallet
    job = own("(data ->> 'job_id')")
    tables = {  # the column that names the book, and what each copy has of its own
        "pipeline.books": ("id", {"workspace_id": wallet}),
        "pipeline.jobs": ("book_id", {"id": own("id")}),
        "pipeline.details": ("book_id", {}),
        "pipeline.pages": ("book_id", {}),
        "pipeline.sources": ("book_id", {"segments": "'[]'"}),  # no check reads the text itself
        "pipeline.translations": ("book_id", {"segments": "'[]'"}),
        "pipeline.streams": ("key", {"changed_at": old}),
        "pipeline.events": (
            "key",
            {"id": own("id"), "workspace_id": wallet, "data": f"data || jsonb_build_object('job_id', {job})"},
        ),
        "billing.cursors": ("key", {}),
        "billing.holds": ("book_id", {"job_id": own("job_id"), "workspace_id": wallet}),
        "billing.entries": (
            "book_id",
            {"job_id": own("job_id"), "caused_by": own("caused_by"), "workspace_id": wallet},
        ),
        "notifier.cursors": ("key", {}),
        "notifier.notifications": (
            "book_id",
            {"id": own("id"), "workspace_id": wallet, "subject": f"{own('book_id')} || right(subject, -36)"},
        ),
    }
    if same_workspace:
        earlier = {"created_at": f"created_at - ({count} - n) * interval '1 minute'"}
        tables["api.uploads"] = ("id", {"fingerprint": "NULL"} | earlier)
        tables["billing.holds"][1].update(earlier)
    with stack.connect() as connection:
        connection.execute("SET session_replication_role = replica")  # no announcements
        for table, (key, changes) in tables.items():
            query = "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND attidentity = ''"
            values = {name: name for (name,) in connection.execute(query, [table])} | changes | {key: own(key)}
            connection.execute(
                f"""INSERT INTO {table} ({", ".join(values)}) SELECT {", ".join(values.values())}
                    FROM generate_series(0, {count - 1}) n, {table} WHERE {key} = '{book.id}' ORDER BY n"""
            )
        connection.execute(f"""
            WITH granted AS (
                INSERT INTO billing.entries (workspace_id, kind, from_account, to_account, amount_micros, caused_by)
                SELECT workspace_id, 'grant', 'grants', 'available', sum(charged_micros), workspace_id FROM billing.holds
                WHERE workspace_id <> '{book.customer.id}' GROUP BY 1 RETURNING workspace_id)
            INSERT INTO billing.wallets SELECT workspace_id FROM granted""")
        connection.execute("ANALYZE")


def run_checks(stack, cadence):
    """The seconds that each took."""
    mine = "cadence = %s AND lease_id IS NULL"
    [(began, count)] = stack.sql("SELECT now(), count(*) FROM reconciler.checks WHERE cadence = %s", cadence)

    def done():
        stack.sql(f"UPDATE reconciler.checks SET due_at = now() WHERE {mine} AND last_run_at < %s", cadence, began)
        rows = stack.sql(f"SELECT * FROM reconciler.checks WHERE {mine} AND last_run_at >= %s", cadence, began)
        return len(rows) == count and rows

    rows = eventually(done, seconds=900)
    assert not any(row.error or row.findings for row in rows), rows
    return rows


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with closing(RunPod()) as endpoint, tempfile.TemporaryDirectory() as folder:
        settings = {"OCTAVO_RUNPOD_URL": endpoint.url, "OCTAVO_RUNPOD_API_KEY": KEY}
        with Stack(Path(folder), settings, ["--without", "analytics"]) as stack:
            customer = stack.customer()
            book = customer.book(PAGES)
            book.translate()
            invariants.hold(stack)
            copy(stack, book, count)
            [(entries,)] = stack.sql("SELECT count(*) FROM billing.entries")
            print(f"{count:,} books and {entries:,} ledger entries")

            time.sleep(11)  # PostgreSQL's counters lag by up to ten seconds
            before = dict(stack.sql(_LARGE_TABLES, count // 2))
            for cadence, target in (("minute", " (target: under 5 s)"), ("five_minutes", "")):
                rows = run_checks(stack, cadence)
                slowest = max(rows, key=lambda row: row.seconds)
                print(
                    f"The {len(rows)} checks of cadence {cadence}: {sum(row.seconds for row in rows):.2f} s added up{target}; "
                    f"the slowest is {slowest.id}, with {slowest.seconds:.2f} s for {slowest.candidates} subjects"
                )
            time.sleep(11)
            scanned = {name: n - before[name] for name, n in stack.sql(_LARGE_TABLES, count // 2) if n > before[name]}
            print(f"Rows read by a full scan of any of the {len(before)} large tables: {scanned or 0} (target: 0)")

            for _ in range(20):
                customer.book(1).translate()
            eventually(lambda: len(stack.sql(_SECONDS_TO_INBOX, customer.id)) == 21)
            delays = [
                seconds for (seconds,) in stack.sql(f"{_SECONDS_TO_INBOX} AND book_id <> %s", customer.id, book.id)
            ]
            print(
                f"Completion to inbox: median {statistics.median(delays):.3f} s, at worst {max(delays):.3f} s "
                "(target: under 1 s)"
            )

            began, run = time.monotonic(), stack.admin.post("/v1/admin/audit", timeout=None).json()
            while run["state"] != "done":
                time.sleep(1)
                run = stack.admin.get(f"/v1/admin/audit/{run['id']}").json()
            print(f"An audit of everything: {run['breach_count']} breaches, in {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    main()
