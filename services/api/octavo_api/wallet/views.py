"""Credit: topping up, saved cards, refunds and the statement."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books.actions import list_books
from octavo_api.console.amounts import typed_micros
from octavo_api.console.browser import Customer
from octavo_api.invoices.service import of_top_up
from octavo_api.shop import terms
from octavo_api.wallet import auto_top_ups, statement, top_ups
from octavo_api.wallet import service as wallet
from octavo_api.wallet.schemas import NewAutoTopUp, NewRefund, NewTopUp
from octavo_api.web.periods import Day
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Window
from octavo_payments.money import dollars_and_cents, usd
from octavo_payments.providers import from_environment

router = APIRouter()
_ROWS, _RECENT = 25, 10


@router.get("/wallet")
@requires(Permission.TOP_UP)
async def wallet_page(visit: Customer, cursor: str | None = None, need: int = 0) -> Response:
    api = visit.api
    offer = await wallet.get_payment_methods(api, visit.actor)
    whole_dollars = -(-need // 1_000_000) * 1_000_000
    return await visit.page(
        "wallet/wallet",
        offer=offer,
        suggested=min(max(whole_dollars or 10_000_000, offer.minimum), offer.maximum),
        cards=(await wallet.list_cards(api, visit.actor)).items if visit.actor.may(Permission.WITHDRAW) else [],
        top_ups=await top_ups.list_top_ups(api, visit.actor, Window(limit=_RECENT)),
        entries=await statement.list_entries(api, visit.actor, Window(cursor, _ROWS)),
        auto=visit.actor.may(Permission.WITHDRAW) and await auto_top_ups.get_auto_top_up(api, visit.actor),
    )


@router.get("/wallet/statement.csv")
@requires(Permission.TOP_UP)
async def statement_file(visit: Customer, since: Day = "", until: Day = "") -> Response:
    file = await statement.list_entries(visit.api, visit.actor, Window(), "csv", "", since or None, until or None)
    assert isinstance(file, Response)
    return file


@router.get("/wallet/top-ups")
@requires(Permission.TOP_UP)
async def top_ups_page(visit: Customer, cursor: str | None = None) -> Response:
    listing = await top_ups.list_top_ups(visit.api, visit.actor, Window(cursor, _ROWS))
    return await visit.page("wallet/top_ups", top_ups=listing)


async def _plus_tax(visit: Customer) -> str:
    offer = await wallet.get_payment_methods(visit.api, visit.actor)
    return " plus tax" if offer.stripe_tax or offer.tax_percent not in (None, "0") else ""


@router.post("/wallet/auto-top-up")
@requires(Permission.WITHDRAW)
async def set_auto_top_up(visit: Customer, outcome: Response) -> Response:
    await terms.require_accepted(visit.api, visit.actor)
    amounts = {name: typed_micros(visit.field(name)) for name in ("below", "amount", "monthly_limit")}
    rule = NewAutoTopUp.model_validate(
        {name: dollars_and_cents(it) for name, it in amounts.items()} | {"card_id": visit.field("card_id") or None}
    )
    below, amount, limit = map(usd, amounts.values())
    charge = f"{amount}{await _plus_tax(visit)}"
    visit.ask(
        f"Charge {charge} to that card whenever less than {below} is available, up to {limit} a month?", "/wallet"
    )
    await auto_top_ups.set_auto_top_up(visit.api, visit.actor, rule, visit.repeats, outcome)
    return visit.go_after(outcome, "/wallet", "Automatic top-up is on.")


@router.post("/wallet/auto-top-up/end")
@requires(Permission.WITHDRAW)
async def end_auto_top_up(visit: Customer, outcome: Response) -> Response:
    await auto_top_ups.end_auto_top_up(visit.api, visit.actor, visit.repeats, outcome)
    return visit.go_after(outcome, "/wallet", "Automatic top-up is off.")


@router.post("/wallet/top-ups")
@requires(Permission.TOP_UP)
async def top_up(visit: Customer, outcome: Response) -> Response:
    await terms.require_accepted(visit.api, visit.actor)
    method, _, card_id = visit.field("method").partition(":")
    amount = typed_micros(visit.field("amount"))
    if problem := from_environment().amount_problem(amount):
        raise Problem(422, "bad_amount", problem)
    wanted = NewTopUp.model_validate(
        {
            "amount": dollars_and_cents(amount),
            "method": method,
            "save_card": method == "stripe" and bool(visit.field("save_card")),
            "card_id": card_id or None,
        }
    )
    if method == "saved_card":  # the other methods lead to the provider's page, which asks
        cards = (await wallet.list_cards(visit.api, visit.actor)).items
        card = next((f"card ending in {it.last4}" for it in cards if it.id == card_id), "saved card")
        visit.ask(f"Charge {usd(amount)}{await _plus_tax(visit)} to your {card} now?", "/wallet")
    made = await top_ups.create_top_up(visit.api, visit.actor, wanted, visit.repeats, outcome)
    # A form may post only to this site, even through a redirect. So the next page is what leaves for the provider.
    return visit.go(f"/wallet/top-ups/{made.id}?pay=true")


@router.get("/wallet/top-ups/{top_up_id}")
@requires(Permission.TOP_UP)
async def top_up_page(visit: Customer, top_up_id: str, pay: bool = False) -> Response:
    found = await top_ups.get_top_up(visit.api, visit.actor, top_up_id)
    books = (await list_books(visit.api, visit.actor, Window(limit=_ROWS))).items
    waiting = [book for book in books if book.active_job or book.state == "ready"]
    return await visit.page(
        "wallet/top_up",
        top_up=found,
        refunds=await visit.api.run(top_ups.read_refunds, found.id),
        invoices=await visit.api.run(of_top_up, visit.actor.workspace_id, found.id),
        pay=pay,
        book=next(iter(waiting or books), None),
    )


@router.post("/wallet/top-ups/{top_up_id}/refunds")
@requires(Permission.WITHDRAW)
async def refund(visit: Customer, top_up_id: str, outcome: Response) -> Response:
    found = await top_ups.get_top_up(visit.api, visit.actor, top_up_id)
    here = f"/wallet/top-ups/{found.id}"
    if not found.refundable:
        return visit.go(here, "Nothing of this top-up is left to refund.")
    visit.ask(f"Take {usd(found.refundable)} out of your wallet, and pay it back to your card?", here)
    wanted = NewRefund.model_validate({"amount": dollars_and_cents(found.refundable)})
    await top_ups.refund_top_up(visit.api, visit.actor, found.id, visit.repeats, outcome, wanted)
    return visit.go_after(outcome, "/wallet", "The refund is on its way. Banks take a few days to show it.")


@router.post("/wallet/cards/{card_id}/remove")
@requires(Permission.WITHDRAW)
async def remove_card(visit: Customer, card_id: str, outcome: Response) -> Response:
    card = await wallet.remove_card(visit.api, visit.actor, card_id, outcome)
    return visit.go("/wallet", f"The card that ends in {card.last4} is removed.")
