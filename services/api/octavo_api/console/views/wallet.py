"""Credit: topping up, saved cards, refunds and the statement."""

from fastapi import APIRouter, Response

from octavo_api.console.amounts import typed_micros
from octavo_api.console.visits import Customer
from octavo_api.problems import Problem
from octavo_api.routes import top_ups, wallet
from octavo_api.routes.books import list_books
from octavo_api.shapes import Window
from octavo_payments.money import dollars_and_cents, usd
from octavo_payments.providers import from_environment

router = APIRouter(prefix="/wallet")
_ROWS, _RECENT = 25, 10


@router.get("")
async def wallet_page(visit: Customer, cursor: str | None = None, need: int = 0) -> Response:
    api, workspace_id = visit.api, visit.workspace_id
    offer = await wallet.get_payment_methods(workspace_id)
    whole_dollars = -(-need // 1_000_000) * 1_000_000
    return await visit.page(
        "wallet",
        offer=offer,
        suggested=min(max(whole_dollars or 10_000_000, offer.minimum), offer.maximum),
        cards=(await wallet.list_cards(api, workspace_id)).items,
        top_ups=await top_ups.list_top_ups(api, workspace_id, Window(limit=_RECENT)),
        entries=await wallet.list_entries(api, workspace_id, Window(cursor, _ROWS)),
    )


@router.get("/statement.csv")
async def statement(visit: Customer) -> Response:
    file = await wallet.list_entries(visit.api, visit.workspace_id, Window(), "csv")
    assert isinstance(file, Response)
    return file


@router.get("/top-ups")
async def top_ups_page(visit: Customer, cursor: str | None = None) -> Response:
    listing = await top_ups.list_top_ups(visit.api, visit.workspace_id, Window(cursor, _ROWS))
    return await visit.page("top_ups", top_ups=listing)


@router.post("/top-ups")
async def top_up(visit: Customer, outcome: Response) -> Response:
    method, _, card_id = visit.field("method").partition(":")
    amount = typed_micros(visit.field("amount"))
    if problem := from_environment().amount_problem(amount):
        raise Problem(422, "bad_amount", problem)
    wanted = top_ups.NewTopUp.model_validate(
        {
            "amount": dollars_and_cents(amount),
            "method": method,
            "save_card": method == "stripe" and bool(visit.field("save_card")),
            "card_id": card_id or None,
        }
    )
    if method == "saved_card":  # the other methods lead to the provider's page, which asks
        cards = (await wallet.list_cards(visit.api, visit.workspace_id)).items
        card = next((f"card ending in {it.last4}" for it in cards if it.id == card_id), "saved card")
        visit.ask(f"Charge {usd(amount)} to your {card} now?", "/wallet")
    made = await top_ups.create_top_up(visit.api, visit.workspace_id, wanted, visit.repeats, outcome)
    # A form may post only to this site, even through a redirect. So the next page is what leaves for the provider.
    return visit.go(f"/wallet/top-ups/{made.id}?pay=true")


@router.get("/top-ups/{top_up_id}")
async def top_up_page(visit: Customer, top_up_id: str, pay: bool = False) -> Response:
    found = await top_ups.get_top_up(visit.api, visit.workspace_id, top_up_id)
    books = (await list_books(visit.api, visit.workspace_id, Window(limit=_ROWS))).items
    waiting = [book for book in books if book.active_job or book.state == "ready"]
    return await visit.page(
        "top_up",
        top_up=found,
        refunds=await visit.api.run(top_ups.read_refunds, found.id),
        pay=pay,
        book=next(iter(waiting or books), None),
    )


@router.post("/top-ups/{top_up_id}/refunds")
async def refund(visit: Customer, top_up_id: str, outcome: Response) -> Response:
    found = await top_ups.get_top_up(visit.api, visit.workspace_id, top_up_id)
    here = f"/wallet/top-ups/{found.id}"
    if not found.refundable:
        return visit.go(here, "Nothing of this top-up is left to refund.")
    visit.ask(f"Take {usd(found.refundable)} out of your wallet, and pay it back to your card?", here)
    wanted = top_ups.NewRefund.model_validate({"amount": dollars_and_cents(found.refundable)})
    await top_ups.refund_top_up(visit.api, visit.workspace_id, found.id, visit.repeats, outcome, wanted)
    return visit.go_after(outcome, "/wallet", "The refund is on its way. Banks take a few days to show it.")


@router.post("/cards/{card_id}/remove")
async def remove_card(visit: Customer, card_id: str, outcome: Response) -> Response:
    card = await wallet.remove_card(visit.api, visit.workspace_id, card_id, outcome)
    return visit.go("/wallet", f"The card that ends in {card.last4} is removed.")
