"""Where a mailed confirmation link leads. It asks for a click, as mail scanners open links."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import public
from octavo_api.console.browser import CUSTOMER, Anyone
from octavo_api.members import sign_in_address

router = APIRouter()


@router.get("/confirm/{link}")
@public
async def confirmation_page(visit: Anyone, link: str) -> Response:
    return await visit.page("members/confirm_address", link=await visit.api.run(sign_in_address.find_link, link))


@router.post("/confirm/{link}")
@public
async def confirm_address(visit: Anyone, link: str) -> Response:
    session, refuse = visit.request.cookies.get(CUSTOMER, ""), bool(visit.field("refuse"))
    return await visit.page("answered", words=await visit.api.run(sign_in_address.answer_link, link, session, refuse))
