"""The operator's texts, logo and colour, and accepting the terms."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from octavo_api.access.actors import Permission, public, requires
from octavo_api.console.browser import CUSTOMER, Anyone, Customer, signed_in
from octavo_api.shop import terms
from octavo_api.shop.schemas import Consent
from octavo_api.web.context import Context
from octavo_api.web.problems import Problem, not_found
from octavo_payments.shop import TEXTS

router = APIRouter()
_CACHED = {"Cache-Control": "max-age=300"}


@router.get("/terms")
@router.get("/privacy")
@router.get("/imprint")
@public
async def text_page(anyone: Anyone, request: Request) -> Response:
    if not (markdown := anyone.api.shop.texts.get(name := request.scope["route"].path.lstrip("/"))):
        raise not_found("page")
    visit = await signed_in(anyone.api, request, CUSTOMER) or anyone
    return await visit.page("shop/text", title=TEXTS[name], markdown=markdown)


@router.post("/terms-acceptance")
@requires(Permission.READ)
async def accept_terms(visit: Customer) -> Response:
    if not visit.field("accepted"):
        raise Problem(422, "invalid_request", "Tick the box to accept the terms.")
    await terms.accept_terms(visit.api, visit.actor, Consent(version=visit.field("version")))
    return visit.go("/")


@router.get("/logo")
@public
async def logo(api: Context) -> Response:
    if not api.shop.logo:
        raise not_found("logo")
    headers = _CACHED | {"Content-Security-Policy": "sandbox"}  # an SVG could hold a script
    return FileResponse(api.shop.logo, media_type=api.shop.logo_type, headers=headers)


@router.get("/colour.css")
@public
async def colour(api: Context) -> Response:
    own = api.shop.settings.shop_colour
    sheet = f""":root {{
  --accent: {own}; --done: color-mix(in oklab, {own} 75%, white); --accent-tint: color-mix(in oklab, {own} 10%, white);
}}
@media (prefers-color-scheme: dark) {{
  :root {{
    --accent: color-mix(in oklab, {own} 40%, white); --on-accent: #161513;
    --accent-tint: color-mix(in oklab, {own} 25%, #161513);
  }}
}}
"""
    return Response(sheet if own else "", media_type="text/css", headers=_CACHED)
