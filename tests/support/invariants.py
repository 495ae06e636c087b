"""What must hold once the system is at rest, whatever was done to it."""

from tests.support.waiting import eventually

BREACHES = {
    "the ledger sums to zero": "SELECT workspace_id FROM billing.entries_view GROUP BY 1 HAVING sum(amount_micros) <> 0",
    "balances match the ledger": """
        SELECT workspace_id FROM billing.wallets_view w WHERE balance_micros <> (
            SELECT coalesce(sum(amount_micros), 0) FROM billing.entries_view e
            WHERE e.workspace_id = w.workspace_id AND account IN ('available', 'held'))""",
    "charges equal the pages delivered": """
        SELECT coalesce(e.key, c.book_id) FROM (SELECT * FROM pipeline.events_view WHERE type = 'PageTranslated') e
        FULL JOIN (SELECT * FROM billing.entries_view WHERE kind = 'charge' AND account = 'revenue') c ON c.caused_by = e.id
        WHERE c.amount_micros IS DISTINCT FROM (e.data ->> 'price_micros')::bigint""",
    "translated pages have text": "SELECT book_id FROM pipeline.pages_view WHERE state = 'translated' AND translation IS NULL",
    "no hold lacks an open job": """
        SELECT book_id FROM billing.holds_view h WHERE state <> 'closed'
        AND NOT EXISTS (SELECT FROM pipeline.jobs_view j WHERE j.id = h.job_id AND closed_at IS NULL)""",
    "no dispatch lacks an open job": """
        SELECT book_id FROM pipeline.dispatches_view d
        WHERE NOT EXISTS (SELECT FROM pipeline.jobs_view j WHERE j.book_id = d.book_id AND closed_at IS NULL)""",
    "each event log is gapless": "SELECT key FROM pipeline.events_view GROUP BY key HAVING count(*) <> max(sequence)",
}


def hold(stack):
    def look():
        with stack.connect() as connection:
            for promise, query in BREACHES.items():
                assert connection.execute(query).fetchall() == [], promise
        return True

    eventually(look, "the invariants to hold")
