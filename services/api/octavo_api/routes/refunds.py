"""Lists of the money that went back: for one top-up, and for the operator."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query

from octavo_api.auth import OPERATOR, Workspace
from octavo_api.context import Context
from octavo_api.customers import CUSTOMERS, OfCustomer
from octavo_api.routes.top_ups import TAKEN_BACK, Refund, read_refunds, read_top_up
from octavo_api.shapes import Listing, Money, Paging
from octavo_database import Row, Transaction

router = APIRouter(prefix="/v1")


@router.get("/top-ups/{top_up_id}/refunds", tags=["Wallet"])
async def list_refunds(api: Context, workspace_id: Workspace, top_up_id: str) -> Listing[Refund]:
    """The top-up's refunds and disputes, oldest first."""
    items = await api.run(lambda tx: read_refunds(tx, read_top_up(tx, workspace_id, top_up_id).id))
    return Listing(items=items, next_cursor=None)


class CustomerRefund(Refund, OfCustomer):
    pass


class AllRefunds(Listing[CustomerRefund]):
    refunded: Money
    """Of the whole period, and not only of this page of items. What failed or was undone is left out."""
    disputed: Money


def _show(row: Row) -> CustomerRefund:
    return CustomerRefund(**row._mapping, amount=row.amount_micros)


@router.get("/admin/refunds", dependencies=[OPERATOR], tags=["Operator"])
async def list_all_refunds(
    api: Context,
    window: Paging,
    since: Annotated[date | None, Query(description="Only those that began on this day (UTC) or later.")] = None,
) -> AllRefunds:
    """Every customer's refunds and disputes, newest first."""
    chosen = f"""FROM billing.adjustments_view LEFT JOIN {CUSTOMERS} USING (workspace_id)
                 WHERE %(since)s::date IS NULL OR created_at >= %(since)s"""

    def read(tx: Transaction) -> AllRefunds:
        listing = window.by_time(tx, f"SELECT * {chosen}", _show, since=since)
        refunded, disputed = tx.first(f"SELECT {TAKEN_BACK} {chosen}", since=since)
        return AllRefunds(**dict(listing), refunded=refunded, disputed=disputed)

    return await api.run(read)
