"""The routes of invoices."""

from typing import Any

from fastapi import Response

from octavo_api.exports.responses import BINARY
from octavo_api.invoices import accounts
from octavo_api.invoices import service as invoices
from octavo_api.invoices.schemas import Accounts
from octavo_api.web.routing import Router

router = Router("Invoices")
_PDF: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"application/pdf": BINARY}}}}

router.add("GET /billing-details", invoices.get_billing_details)
router.add("PUT /billing-details", invoices.set_billing_details)
router.add("GET /invoices", invoices.list_invoices)
router.add("GET /invoices/{invoice_id}", invoices.download_invoice, **_PDF)
router.add("GET /top-ups/{top_up_id}/invoice", invoices.download_top_up_invoice, **_PDF)
router.add(
    "GET /admin/accounts",
    accounts.export_accounts,
    response_model=Accounts,
    responses={200: {"content": {"text/csv": {}, "application/zip": BINARY}}},
    tags=["Operator"],
)
