"""The rule by which billing charges a saved card unasked."""

from fastapi import Response

from octavo_api import commands
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.wallet.schemas import AutoTopUp, NewAutoTopUp
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Idempotency, Repeats
from octavo_api.web.problems import Problem
from octavo_database import Transaction
from octavo_messaging.messages.wallet_commands import EndAutoTopUp, SetAutoTopUp
from octavo_payments.money import micros
from octavo_payments.providers import from_environment
from octavo_payments.wording import auto_top_up_stopped


def read(tx: Transaction, workspace_id: str) -> AutoTopUp:
    query = "SELECT *, due_at > now() AS at_limit FROM billing.auto_top_ups_view WHERE workspace_id = %(id)s"
    if not (row := tx.first(query, id=workspace_id)):
        return AutoTopUp()
    reason = row.stopped or (row.at_limit and "monthly_limit")
    return AutoTopUp(
        state="stopped" if row.stopped else "on",
        **{name: getattr(row, f"{name}_micros") for name in ("below", "amount", "monthly_limit", "this_month")},
        card_id=row.card_id,
        message=auto_top_up_stopped(reason) if reason else None,
    )


async def _ask(api: Api, workspace_id: str, command: object, repeats: Repeats, response: Response) -> AutoTopUp:
    async with repeats.identify(workspace_id, command) as command_id:
        if not await commands.ask(api, command, workspace_id, workspace_id, command_id):
            response.status_code = 202
    return await api.run(read, workspace_id)


@requires(Permission.WITHDRAW)
async def get_auto_top_up(api: Context, actor: Caller) -> AutoTopUp:
    """The rule, and how much it has bought this month."""
    return await api.run(read, actor.workspace_id)


@requires(Permission.WITHDRAW)
async def set_auto_top_up(
    api: Context, actor: Caller, rule: NewAutoTopUp, repeats: Idempotency, response: Response
) -> AutoTopUp:
    """Charge a saved card once for each shortfall. A decline, or a request to authenticate, stops it and tells you."""
    card_id = str(rule.card_id) if rule.card_id else None
    command = SetAutoTopUp(micros(rule.below), micros(rule.amount), micros(rule.monthly_limit), card_id)
    if problem := from_environment().amount_problem(command.amount_micros):
        raise Problem(422, "bad_amount", problem)
    if rule.monthly_limit < rule.amount:
        raise Problem(422, "bad_amount", "The monthly limit is less than one top-up. Raise it, or lower the amount.")
    return await _ask(api, actor.workspace_id, command, repeats, response)


@requires(Permission.WITHDRAW)
async def end_auto_top_up(api: Context, actor: Caller, repeats: Idempotency, response: Response) -> AutoTopUp:
    """Turn it off. A charge that is under way is finished."""
    return await _ask(api, actor.workspace_id, EndAutoTopUp(), repeats, response)
