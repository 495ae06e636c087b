"""Where a mailed confirmation link leads. It asks for a click, as mail scanners open links."""

from fastapi import APIRouter, Response

from octavo_api.access import confirmations
from octavo_api.access.actors import public
from octavo_api.console.browser import CUSTOMER, Anyone
from octavo_api.members import owners
from octavo_api.notifications.channels import read_settings, set_address
from octavo_api.web.problems import Problem
from octavo_database import Row, Transaction

router = APIRouter()


def _find(tx: Transaction, link: str) -> Row:
    if found := confirmations.find(tx, link):
        return found
    raise Problem(410, "link_lapsed", "That link was used already, or is too old. Ask for a new one in Settings.")


@router.get("/confirm/{link}")
@public
async def confirmation_page(visit: Anyone, link: str) -> Response:
    return await visit.page("members/confirm_address", link=await visit.api.run(_find, link))


@router.post("/confirm/{link}")
@public
async def confirm_address(visit: Anyone, link: str) -> Response:
    def answer(tx: Transaction) -> str:
        confirmations.lock(tx, _find(tx, link).workspace_id)
        found = _find(tx, link)  # again, now that nobody else can change it
        workspace_id, address = found.workspace_id, found.address
        if visit.field("refuse"):
            confirmations.withdraw(tx, workspace_id, found.purpose)
            return "Nothing was changed, and the request is withdrawn."
        complete = confirmations.confirm(tx, found)
        if found.purpose == "mail":
            set_address(tx, workspace_id, address, read_settings(tx, workspace_id).email_kinds)
            return f"Notifications now go to {address}."
        if (complete or found.sent_to == address) and owners.is_taken(tx, address):
            detail = f"{address} signs in to another workspace already. Give that one another address first."
            raise Problem(409, "address_taken", detail)
        if not complete:
            return "That is confirmed. The address changes once the link in the other mailbox is used too."
        owners.change(tx, workspace_id, address, visit.request.cookies.get(CUSTOMER, ""))
        return f"From now on, sign in with {address}."

    return await visit.page("answered", words=await visit.api.run(answer))
