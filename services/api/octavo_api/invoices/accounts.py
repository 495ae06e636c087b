"""A period's invoices and the ledger's totals, for the operator's accountant."""

from collections.abc import AsyncIterator
from datetime import date
from typing import Literal

from fastapi import Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.invoices import files
from octavo_api.invoices.schemas import Accounts, Invoice, LedgerTotals
from octavo_api.invoices.service import show
from octavo_api.web import attachments
from octavo_api.web.context import Api, Context
from octavo_api.web.periods import Since, Until, period
from octavo_api.web.shapes import Paging, Window
from octavo_database import Row, Transaction

_IN_PERIOD = "FROM billing.invoices_view WHERE paid_at >= %(since)s AND paid_at < %(until)s + 1"
# One statement, so that the documents and the ledger are of the same moment.
_TOTALS = f"""
    SELECT * FROM (
        SELECT coalesce(sum(amount_micros), 0)::bigint AS amount, coalesce(sum(tax_micros), 0)::bigint AS tax {_IN_PERIOD}
    ) documents, (
        SELECT coalesce(-sum(amount_micros) FILTER (WHERE earlier), 0)::bigint AS opening_balance,
               coalesce(-sum(amount_micros) FILTER (WHERE NOT earlier AND account = 'provider'), 0)::bigint AS paid_in,
               coalesce(-sum(amount_micros) FILTER (WHERE NOT earlier AND kind = 'grant'), 0)::bigint AS granted,
               coalesce(-sum(amount_micros) FILTER (WHERE NOT earlier AND kind = 'lapse'), 0)::bigint AS lapsed,
               coalesce(-sum(amount_micros) FILTER (WHERE NOT earlier AND account = 'revenue'), 0)::bigint AS spent,
               coalesce(-sum(amount_micros), 0)::bigint AS closing_balance
        FROM (SELECT *, created_at < %(since)s AS earlier FROM billing.entries_view
              WHERE account NOT IN ('available', 'held') AND created_at < %(until)s + 1) entries) ledger"""


def read_accounts(tx: Transaction, window: Window, since: date | None, until: date | None) -> Accounts:
    since, until = period(since, until, tx.now.date())
    listing = window.by_time(tx, f"SELECT * {_IN_PERIOD}", show, column="paid_at", since=since, until=until)
    sums = tx.first(_TOTALS, since=since, until=until)
    totals = {"amount": sums.amount, "tax": sums.tax, "total": sums.amount + sums.tax}
    return Accounts(**dict(listing), **totals, since=since, until=until, ledger=LedgerTotals(**sums._mapping))


def _all(tx: Transaction, accounts: Accounts) -> list[Row]:
    return list(tx.all(f"SELECT * {_IN_PERIOD} ORDER BY entry_id", since=accounts.since, until=accounts.until))


async def _archive(api: Api, accounts: Accounts, rows: list[Row]) -> AsyncIterator[tuple[str, bytes]]:
    yield "invoices.csv", attachments.as_csv(Invoice, map(show, rows))
    yield "ledger.csv", attachments.as_csv(LedgerTotals, [accounts.ledger])
    async for file in files.each(api, rows):
        yield file


@requires(Permission.OPERATE)
async def export_accounts(
    api: Context,
    actor: OperatorCaller,
    window: Paging,
    since: Since = None,
    until: Until = None,
    format: Literal["json", "csv", "zip"] = "json",
) -> Accounts | Response:
    """The period's invoices and credit notes, and the ledger's totals. CSV lists them all; the zip also has each PDF."""
    accounts = await api.run(read_accounts, window, since, until)
    if format == "json":
        return accounts
    rows, name = await api.run(_all, accounts), f"accounts-{accounts.since}-to-{accounts.until}.{format}"
    if format == "csv":
        return attachments.csv_file(name, attachments.as_csv(Invoice, map(show, rows)))
    return attachments.zip_file(name, _archive(api, accounts, rows))
