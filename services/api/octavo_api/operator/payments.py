"""The operator's review queue."""

from datetime import date
from typing import Annotated, Any

from fastapi import Query, Response

from octavo_api import commands
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.operator.schemas import AllRefunds, CustomerRefund, ReviewedTopUp, Ruling, TopUpChange, TopUpFile
from octavo_api.operator.workspaces import CUSTOMERS
from octavo_api.wallet import top_ups
from octavo_api.wallet.domain.outcomes import State
from octavo_api.wallet.schemas import NewRefund, Refund
from octavo_api.wallet.top_ups import TAKEN_BACK
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Idempotency, Repeats
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction
from octavo_messaging.envelope import new_id
from octavo_messaging.messages.wallet_commands import RequestPoll, ResolveTopUp

_TOP_UPS = f"""SELECT top_ups.*, workspace_name, workspace_email, last_attempt_at, last_outcome, due_at AS next_attempt_at
               FROM {top_ups.TOP_UPS} LEFT JOIN {CUSTOMERS} USING (workspace_id)
               LEFT JOIN reconciler.polls_view ON top_up_id = id"""


def _show(row: Row) -> ReviewedTopUp:
    return ReviewedTopUp(**{**row._mapping, **dict(top_ups.show(row))})


def _file(tx: Transaction, top_up_id: str) -> TopUpFile:
    row = tx.first(f"{_TOP_UPS} WHERE id = %(id)s", id=identifier(top_up_id, "top-up"))
    if row is None:
        raise not_found("top-up")
    history = tx.all("SELECT * FROM billing.top_up_history_view WHERE top_up_id = %(id)s ORDER BY id", id=row.id)
    return TopUpFile(
        **dict(_show(row)),
        history=[TopUpChange(**change._mapping) for change in history],
        refunds=top_ups.read_refunds(tx, row.id),
    )


@requires(Permission.OPERATE)
async def list_top_ups_by_state(
    api: Context, actor: OperatorCaller, window: Paging, state: State = "needs_review"
) -> Listing[ReviewedTopUp]:
    """Oldest first. The review queue also has the confirmed top-ups that were paid a second time."""
    query = f"{_TOP_UPS} WHERE state = %(state)s OR %(state)s = 'needs_review' AND state = 'confirmed' AND reason IS NOT NULL"
    return await api.run(window.by_time, query, _show, oldest_first=True, state=state)


@requires(Permission.OPERATE)
async def get_top_up_file(api: Context, actor: OperatorCaller, top_up_id: str) -> TopUpFile:
    """With its evidence, its audit trail and its refunds."""
    return await api.run(_file, top_up_id)


@requires(Permission.OPERATE)
async def poll_top_up(api: Context, actor: OperatorCaller, top_up_id: str, response: Response) -> TopUpFile:
    """Ask the provider again now, whatever the back-off."""
    top_up, since = await api.run(lambda tx: (_file(tx, top_up_id), tx.now))
    key = top_up.workspace_id
    await api.run(commands.send, RequestPoll(top_up.id), key, key, new_id())
    judged = """SELECT true FROM reconciler.polls_view WHERE top_up_id = %(id)s AND last_attempt_at > %(since)s
                AND NOT EXISTS (SELECT FROM reconciler.pending_commands_view c WHERE key = %(key)s
                                AND NOT EXISTS (SELECT FROM billing.outcomes_view o WHERE o.id = c.id))"""

    async def look() -> Any:
        return await api.run(lambda tx: tx.value(judged, id=top_up.id, since=since, key=key))

    if not await api.changes.until(key, look, api.settings.outcome_seconds):
        response.status_code = 202
    return await api.run(_file, top_up.id)


@requires(Permission.OPERATE)
async def confirm_top_up(
    api: Context, actor: OperatorCaller, top_up_id: str, ruling: Ruling, repeats: Idempotency, response: Response
) -> TopUpFile:
    """End a review by crediting the frozen amount. No top-up is ever credited twice."""
    return await _resolve(api, top_up_id, True, ruling, repeats, response)


@requires(Permission.OPERATE)
async def expire_top_up(
    api: Context, actor: OperatorCaller, top_up_id: str, ruling: Ruling, repeats: Idempotency, response: Response
) -> TopUpFile:
    """End a review with no credit, and tell the payer. A matching payment that is confirmed later is still credited."""
    return await _resolve(api, top_up_id, False, ruling, repeats, response)


async def _resolve(
    api: Api, top_up_id: str, confirm: bool, ruling: Ruling, repeats: Repeats, response: Response
) -> TopUpFile:
    top_up = await api.run(_file, top_up_id)
    command, key = ResolveTopUp(top_up.id, confirm), top_up.workspace_id
    async with repeats.identify("operator", ruling, derive=True) as command_id:
        if not await commands.ask(api, command, key, key, command_id, ruling.model_dump()):
            response.status_code = 202
    return await api.run(_file, top_up.id)


@requires(Permission.OPERATE)
async def refund_for_customer(
    api: Context,
    actor: OperatorCaller,
    top_up_id: str,
    repeats: Idempotency,
    response: Response,
    request: NewRefund | None = None,
) -> Refund:
    """Refund unspent credit on a customer's behalf."""
    top_up = await api.run(_file, top_up_id)
    return await top_ups.refund_top_up(
        api, actor.acting_for(top_up.workspace_id), top_up.id, repeats, response, request
    )


def _customer_refund(row: Row) -> CustomerRefund:
    return CustomerRefund(**row._mapping, amount=row.amount_micros)


@requires(Permission.OPERATE)
async def list_all_refunds(
    api: Context,
    actor: OperatorCaller,
    window: Paging,
    since: Annotated[date | None, Query(description="Only those that began on this day (UTC) or later.")] = None,
) -> AllRefunds:
    """Every customer's refunds and disputes, newest first."""
    chosen = f"""FROM billing.adjustments_view LEFT JOIN {CUSTOMERS} USING (workspace_id)
                 WHERE %(since)s::date IS NULL OR created_at >= %(since)s"""

    def read(tx: Transaction) -> AllRefunds:
        listing = window.by_time(tx, f"SELECT * {chosen}", _customer_refund, since=since)
        refunded, disputed = tx.first(f"SELECT {TAKEN_BACK} {chosen}", since=since)
        return AllRefunds(**dict(listing), refunded=refunded, disputed=disputed)

    return await api.run(read)
