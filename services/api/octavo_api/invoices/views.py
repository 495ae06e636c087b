"""Billing details and invoices."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.console.browser import Customer, Operator
from octavo_api.invoices import accounts
from octavo_api.invoices import service as invoices
from octavo_api.invoices.schemas import NewBillingDetails, countries
from octavo_api.web.periods import Day
from octavo_api.web.shapes import Window

router = APIRouter()
_ROWS = 25


@router.get("/wallet/invoices")
@requires(Permission.TOP_UP)
async def invoices_page(visit: Customer, cursor: str | None = None) -> Response:
    return await visit.page(
        "invoices/invoices",
        invoices=await invoices.list_invoices(visit.api, visit.actor, Window(cursor, _ROWS)),
        details=await invoices.get_billing_details(visit.api, visit.actor),
        countries=countries(),
    )


@router.post("/wallet/billing-details")
@requires(Permission.MANAGE)
async def save_billing_details(visit: Customer) -> Response:
    details = NewBillingDetails(**{name: visit.field(name) for name in NewBillingDetails.model_fields})
    await invoices.set_billing_details(visit.api, visit.actor, details)
    return visit.go("/wallet", "Your billing details are saved, for the invoices that follow.")


@router.get("/wallet/invoices/{invoice_id}")
@requires(Permission.TOP_UP)
async def invoice_file(visit: Customer, invoice_id: str) -> Response:
    return await invoices.download_invoice(visit.api, visit.actor, invoice_id)


@router.get("/operator/accounts.zip")
@requires(Permission.OPERATE)
async def accounts_file(visit: Operator, since: Day = "", until: Day = "") -> Response:
    file = await accounts.export_accounts(visit.api, visit.actor, Window(limit=1), since or None, until or None, "zip")
    assert isinstance(file, Response)
    return file
