"""Issues an invoice or credit note for each ledger entry that moved a provider's money, so the two always agree.

A number is taken in the transaction that stores its document, under the counter's lock: none is skipped or given twice.
"""

from octavo_database import Row, Transaction
from octavo_payments.invoices import Content, Party
from octavo_payments.money import share
from octavo_payments.settings import ShopSettings
from octavo_runtime import faults

_BATCH = 200
_UNISSUED = """
    SELECT e.id, e.workspace_id, e.kind, e.amount_micros, e.top_up_id, e.adjustment_id, e.created_at, t.method, t.live,
           t.tax_percent, t.reverse_charge, coalesce(a.kind, 'top_up') AS cause,
           coalesce(a.tax_micros, t.tax_micros + t.added_tax_micros) AS tax_micros,
           coalesce(a.amount_micros, t.amount_micros) AS taxed_micros,
           coalesce(t.buyer, (SELECT details FROM api.billing_details_view d WHERE d.workspace_id = e.workspace_id)) AS buyer
    FROM uninvoiced u JOIN entries e ON e.id = u.entry_id JOIN top_ups t ON t.id = e.top_up_id
         LEFT JOIN adjustments a ON a.id = e.adjustment_id
    ORDER BY u.entry_id LIMIT %(limit)s"""


def seller(shop: ShopSettings, support_email: str | None) -> Party:
    address = "\n".join(shop.address_lines)
    return Party(
        name=shop.shop_name, address=address, country=shop.shop_country, tax_id=shop.shop_tax_id, email=support_email
    )


def issue(tx: Transaction, seller: Party) -> bool:
    """Says whether more may be waiting."""
    tx.execute("SELECT FROM invoice_counters ORDER BY kind FOR UPDATE")
    # After a restore nobody knows which numbers were given since the backup, so none of that series is given again.
    tx.execute("""
        UPDATE invoice_counters SET counted_in = 'invoices'::regclass, last = 0,
            series = split_part(series, '-', 1) || to_char(clock_timestamp(), '-YYMMDDHH24MISS-')
        WHERE counted_in IS DISTINCT FROM 'invoices'::regclass::oid""")
    entries = tx.all(_UNISSUED, limit=_BATCH)
    for entry in entries:
        _issue(tx, entry, seller)
    if entries:
        faults.point("billing.invoice.before_commit")
    return len(entries) == _BATCH


def _issue(tx: Transaction, entry: Row, seller: Party) -> None:
    first = tx.first(
        "SELECT number, content FROM invoices WHERE top_up_id = %(id)s AND cause = 'top_up'", id=entry.top_up_id
    )
    content = Content(
        seller=seller,
        buyer=first.content["buyer"] if first else entry.buyer or Party(name=f"Workspace {entry.workspace_id}"),
        method=entry.method,
        tax_percent=entry.tax_percent,
        reverse_charge=entry.reverse_charge,
        corrects=first and first.number,
        test_mode=entry.live is False,
    )
    sign = -1 if entry.kind in ("refund", "reversal") else 1
    tx.execute(
        """WITH counted AS (UPDATE invoice_counters SET last = last + 1 WHERE kind = %(kind)s RETURNING series, last),
                done AS (DELETE FROM uninvoiced WHERE entry_id = %(entry)s)
           INSERT INTO invoices (entry_id, kind, series, position, number, cause, workspace_id, top_up_id, adjustment_id,
                                 paid_at, amount_micros, tax_micros, content)
           SELECT %(entry)s, %(kind)s, series, last, series || lpad(last::text, greatest(6, length(last::text)), '0'),
                  %(cause)s, %(workspace)s, %(top_up)s, %(adjustment)s, %(paid_at)s, %(amount)s, %(tax)s, %(content)s
           FROM counted""",
        entry=entry.id,
        kind="invoice" if sign > 0 else "credit_note",
        cause=entry.cause,
        workspace=entry.workspace_id,
        top_up=entry.top_up_id,
        adjustment=entry.adjustment_id,
        paid_at=entry.created_at,
        amount=sign * entry.amount_micros,
        tax=sign * share(entry.tax_micros, entry.amount_micros, entry.taxed_micros or 1),
        content=content.model_dump(mode="json"),
    )
    tx.notify("changes", entry.workspace_id)
