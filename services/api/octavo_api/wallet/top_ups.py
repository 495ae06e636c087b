"""Paying in, and being paid back."""

from dataclasses import fields

from fastapi import Response

from octavo_api import commands
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.wallet.domain.outcomes import Facts, describe
from octavo_api.wallet.schemas import NewRefund, NewTopUp, Refund, TopUp
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Idempotency, Repeats
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.wallet_commands import OpenTopUp, RefundTopUp
from octavo_payments.money import micros
from octavo_payments.providers import from_environment

TAKEN_BACK = """coalesce(sum(debited_micros) FILTER (WHERE kind <> 'dispute'), 0)::bigint AS refunded_micros,
                coalesce(sum(debited_micros) FILTER (WHERE kind = 'dispute'), 0)::bigint AS disputed_micros"""
TOP_UPS = f"""(SELECT t.*, taken.*, state = 'expired' AND EXISTS (
                   SELECT FROM billing.top_up_history_view WHERE top_up_id = t.id AND operator IS NOT NULL OFFSET 0
               ) AS closed_by_operator
               FROM billing.top_ups_view t,
                    LATERAL (SELECT {TAKEN_BACK} FROM billing.adjustments_view WHERE top_up_id = t.id) taken) top_ups"""


def show(row: Row) -> TopUp:
    facts = Facts(**{field.name: getattr(row, field.name) for field in fields(Facts)})
    outcome, message = describe(facts, from_environment().settings.support_email)
    errors = {"failed": f"{message} ({row.reason})", "needs_review": message, "not_credited": message}
    return TopUp(
        id=row.id,
        state=row.state,
        amount=row.amount_micros,
        tax=row.tax_micros + row.added_tax_micros,
        method=row.method,
        automatic=row.automatic,
        checkout_url=row.checkout_url if row.state == "pending" else None,
        outcome=outcome,
        message=message,
        error=errors.get(outcome),
        refunded=row.refunded_micros,
        disputed=row.disputed_micros,
        refundable=row.refundable_micros,
        created_at=row.created_at,
        expires_at=row.deadline,
    )


def _accepted(tx: Transaction, source: str, workspace_id: str, command_id: str, what: str) -> tuple[Row, Row]:
    """Billing's row, or else the command that is still on its way there. In this order, it is always in one of them."""
    values = {"id": command_id, "workspace": workspace_id}
    sent = tx.first("SELECT * FROM pending_commands_view WHERE id = %(id)s AND key = %(workspace)s", **values)
    row = tx.first(f"SELECT * FROM {source} WHERE id = %(id)s AND workspace_id = %(workspace)s", **values)
    if row is None:
        outcome = tx.first("SELECT * FROM billing.outcomes_view WHERE id = %(id)s AND key = %(workspace)s", **values)
        if outcome and outcome.refusal:
            raise Problem(409, outcome.refusal, outcome.detail)
        if not sent or what not in (sent.attachment or {}):
            raise not_found(what)
    return row, sent


def read_top_up(tx: Transaction, workspace_id: str, top_up_id: str) -> TopUp:
    row, sent = _accepted(tx, TOP_UPS, workspace_id, identifier(top_up_id, "top-up"), "top-up")
    return (
        show(row)
        if row
        else TopUp(id=sent.id, state="pending", created_at=sent.created_at, **sent.attachment["top-up"])
    )


def show_refund(row: Row) -> Refund:
    return Refund(**row._mapping, amount=row.amount_micros)


def read_refunds(tx: Transaction, top_up_id: str) -> list[Refund]:
    query = "SELECT * FROM billing.adjustments_view WHERE top_up_id = %(id)s ORDER BY created_at"
    return [show_refund(row) for row in tx.all(query, id=top_up_id)]


def _read_refund(tx: Transaction, workspace_id: str, refund_id: str) -> Refund:
    row, sent = _accepted(tx, "billing.adjustments_view", workspace_id, identifier(refund_id, "refund"), "refund")
    return show_refund(row) if row else Refund(id=sent.id, created_at=sent.created_at, **sent.attachment["refund"])


async def _ask(
    api: Api, repeats: Repeats, workspace_id: str, command: object, shown: dict[str, object]
) -> tuple[str, bool]:
    """The command's ID, and whether it is carried out. One that was refused did nothing, so its repeat is a new try."""

    def unrefused(tx: Transaction, command_id: str) -> str:
        while tx.value("SELECT refusal FROM billing.outcomes_view WHERE id = %(id)s", id=command_id):
            command_id = derived_id(command_id, "again")
        return command_id

    async with repeats.identify(workspace_id, command, derive=True) as command_id:
        command_id = command_id if repeats.key else await api.run(unrefused, command_id)
        return command_id, await commands.ask(api, command, workspace_id, workspace_id, command_id, shown)


@requires(Permission.TOP_UP)
async def create_top_up(
    api: Context, actor: Caller, request: NewTopUp, repeats: Idempotency, response: Response
) -> TopUp:
    """Get a link to pay on, or charge a saved card. The same again within a minute is taken as a repeat."""
    if request.save_card or request.method == "saved_card":
        actor.require(Permission.WITHDRAW)
    card_id = str(request.card_id) if request.card_id else None
    command = OpenTopUp(micros(request.amount), request.method, request.save_card, card_id)
    if problem := from_environment().amount_problem(command.amount_micros):
        raise Problem(422, "bad_amount", problem)
    if (request.save_card and request.method != "stripe") or (card_id and request.method != "saved_card"):
        raise Problem(422, "invalid_request", "save_card goes with the method stripe, and card_id with saved_card.")
    if problem := from_environment().method_problem(request.method):
        raise Problem(409, "method_not_configured", problem)
    shown = {"amount": command.amount_micros, "method": command.method}
    top_up_id, opened = await _ask(api, repeats, actor.workspace_id, command, {"top-up": shown})

    async def answered() -> TopUp | None:
        top_up = await api.run(read_top_up, actor.workspace_id, top_up_id)
        return top_up if top_up.checkout_url or top_up.state != "pending" else None

    if top_up := await api.changes.until(actor.workspace_id, answered, api.settings.outcome_seconds if opened else 0):
        return top_up
    response.status_code = 202
    return await api.run(read_top_up, actor.workspace_id, top_up_id)


@requires(Permission.TOP_UP)
async def list_top_ups(api: Context, actor: Caller, window: Paging) -> Listing[TopUp]:
    """Newest first."""
    query = f"SELECT * FROM {TOP_UPS} WHERE workspace_id = %(id)s"
    return await api.run(window.by_time, query, show, id=actor.workspace_id)


@requires(Permission.TOP_UP)
async def get_top_up(api: Context, actor: Caller, top_up_id: str) -> TopUp:
    """It is `confirmed` once the credit is in the wallet, which can still happen after `expired` or `needs_review`."""
    return await api.run(read_top_up, actor.workspace_id, top_up_id)


@requires(Permission.WITHDRAW)
async def refund_top_up(
    api: Context,
    actor: Caller,
    top_up_id: str,
    repeats: Idempotency,
    response: Response,
    request: NewRefund | None = None,
) -> Refund:
    """Pay unspent credit back to the card that bought it. The same again within a minute is taken as a repeat."""
    top_up = await api.run(read_top_up, actor.workspace_id, top_up_id)
    command = RefundTopUp(top_up.id, micros(request.amount) if request and request.amount else None)
    shown = {"top_up_id": top_up.id, "amount": command.amount_micros}
    refund_id, debited = await _ask(api, repeats, actor.workspace_id, command, {"refund": shown})
    if not debited:
        response.status_code = 202
    return await api.run(_read_refund, actor.workspace_id, refund_id)


@requires(Permission.TOP_UP)
async def get_refund(api: Context, actor: Caller, refund_id: str) -> Refund:
    """A refund, or a dispute that the statement names."""
    return await api.run(_read_refund, actor.workspace_id, refund_id)


@requires(Permission.TOP_UP)
async def list_refunds(api: Context, actor: Caller, top_up_id: str) -> Listing[Refund]:
    """The top-up's refunds and disputes, oldest first."""
    items = await api.run(lambda tx: read_refunds(tx, read_top_up(tx, actor.workspace_id, top_up_id).id))
    return Listing(items=items, next_cursor=None)
