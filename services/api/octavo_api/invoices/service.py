"""A workspace's billing details, and the documents that billing has issued to it."""

from fastapi import Response

from octavo_api.access import activity, confirmations
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.invoices import files
from octavo_api.invoices.schemas import BillingDetails, Invoice, NewBillingDetails
from octavo_api.wallet.top_ups import read_top_up
from octavo_api.web.context import Context
from octavo_api.web.problems import RETRY_SOON, Problem, not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction
from octavo_payments.invoices import Content

OF_WORKSPACE = "SELECT * FROM billing.invoices_view WHERE workspace_id = %(workspace)s"


def show(row: Row) -> Invoice:
    content = Content.model_validate(row.content)
    return Invoice(
        **row._mapping,
        amount=row.amount_micros,
        tax=row.tax_micros,
        total=row.amount_micros + row.tax_micros,
        tax_percent=None if content.tax_percent is None else f"{content.tax_percent.normalize():f}",
        reverse_charge=content.reverse_charge,
        buyer_name=content.buyer.name,
        buyer_country=content.buyer.country,
        buyer_tax_id=content.buyer.tax_id,
        method=content.method,
        corrects=content.corrects,
        refund_id=row.adjustment_id,
    )


def read_details(tx: Transaction, workspace_id: str) -> BillingDetails:
    query = "SELECT details FROM billing_details WHERE workspace_id = %(id)s"
    return BillingDetails(**tx.value(query, id=workspace_id) or {})


@requires(Permission.TOP_UP)
async def get_billing_details(api: Context, actor: Caller) -> BillingDetails:
    """Whom invoices are made out to."""
    return await api.run(read_details, actor.workspace_id)


@requires(Permission.MANAGE)
async def set_billing_details(api: Context, actor: Caller, details: NewBillingDetails) -> BillingDetails:
    """For the invoices that follow. One that is issued never changes."""

    def save(tx: Transaction) -> BillingDetails:
        confirmations.lock(tx, actor.workspace_id)
        if read_details(tx, actor.workspace_id).model_dump() != details.model_dump():
            tx.upsert(
                "billing_details", "workspace_id", [{"workspace_id": actor.workspace_id, "details": dict(details)}]
            )
            activity.record(tx, actor.workspace_id, "billing_details_changed")
        return read_details(tx, actor.workspace_id)

    return await api.run(save)


@requires(Permission.TOP_UP)
async def list_invoices(api: Context, actor: Caller, window: Paging) -> Listing[Invoice]:
    """Invoices and credit notes, newest first."""
    return await api.run(window.by_time, OF_WORKSPACE, show, column="paid_at", workspace=actor.workspace_id)


def of_top_up(tx: Transaction, workspace_id: str, top_up_id: str) -> list[Invoice]:
    query = f"{OF_WORKSPACE} AND top_up_id = %(id)s ORDER BY entry_id"
    return [show(row) for row in tx.all(query, workspace=workspace_id, id=top_up_id)]


@requires(Permission.TOP_UP)
async def download_invoice(api: Context, actor: Caller, invoice_id: str) -> Response:
    """An invoice or credit note, as a PDF."""
    wanted = {"workspace": actor.workspace_id, "id": identifier(invoice_id, "invoice")}
    if not (row := await api.look_up(f"{OF_WORKSPACE} AND id = %(id)s", **wanted)):
        raise not_found("invoice")
    return await files.response(api, row)


@requires(Permission.TOP_UP)
async def download_top_up_invoice(api: Context, actor: Caller, top_up_id: str) -> Response:
    """The invoice of a confirmed top-up, as a PDF."""
    top_up = await api.run(read_top_up, actor.workspace_id, top_up_id)
    if top_up.state != "confirmed":
        raise Problem(409, "not_paid", f"Only a confirmed top-up has an invoice, and this one is {top_up.state}.")

    async def look() -> Row:
        query = f"{OF_WORKSPACE} AND top_up_id = %(id)s AND cause = 'top_up'"
        return await api.look_up(query, workspace=actor.workspace_id, id=top_up.id)

    if not (row := await api.changes.until(actor.workspace_id, look, api.settings.outcome_seconds)):
        raise Problem(503, "invoice_on_its_way", "Its invoice is being issued. Ask again shortly.", RETRY_SOON)
    return await files.response(api, row)
