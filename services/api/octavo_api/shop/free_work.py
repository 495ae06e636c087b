"""What a workspace gets for nothing: its welcome credit, storage and imports. A limit only ever refuses new work."""

import hmac

from octavo_api import commands
from octavo_api.access import confirmations, sessions
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.shop.schemas import Limits
from octavo_api.web import rate_limits
from octavo_api.web.context import Api, Context
from octavo_api.web.domain.buckets import Allowance
from octavo_api.web.problems import Problem
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.wallet_commands import GrantCredit
from octavo_payments.money import micros

_MEGABYTE, _DAY = 2**20, 86_400


def welcome(tx: Transaction, api: Api, workspace_id: str, address: str) -> None:
    """Once for a mailbox, and only while the day's total lasts."""
    if not (amount := micros(api.free_work.welcome_credit)):
        return
    tx.execute("SELECT pg_advisory_xact_lock(hashtext('welcome credit'))")
    if tx.execute(
        """INSERT INTO welcomes SELECT %(mailbox)s, current_date, %(amount)s
           WHERE (SELECT coalesce(sum(amount_micros), 0) FROM welcomes WHERE day = current_date) + %(amount)s <= %(total)s
           ON CONFLICT DO NOTHING""",
        mailbox=hmac.digest(sessions.secret(api), confirmations.mailbox(address).encode(), "sha256"),
        amount=amount,
        total=micros(api.free_work.welcome_credit_daily_total),
    ):
        command_id, reason = derived_id(workspace_id, "welcome"), {"reason": "Welcome credit"}
        commands.send(tx, GrantCredit(amount), workspace_id, workspace_id, command_id, reason)


def read_limits(tx: Transaction, api: Api, workspace_id: str) -> Limits:
    paid, stored = tx.first(
        """SELECT EXISTS (SELECT FROM billing.payers_view WHERE workspace_id = %(id)s), (
               SELECT coalesce(sum(bytes), 0)::bigint FROM (
                   SELECT DISTINCT coalesce(file_id, id), bytes FROM uploads WHERE workspace_id = %(id)s) files)""",
        id=workspace_id,
    )
    most = api.free_work
    return Limits(
        has_paid=paid,
        stored_bytes=stored,
        most_bytes=(most.paid_megabytes if paid else most.free_megabytes) * _MEGABYTE,
        imports_per_day=most.paid_imports_per_day if paid else most.free_imports_per_day,
        ocr_pages_per_day=most.paid_ocr_pages_per_day if paid else most.free_ocr_pages_per_day,
    )


@requires(Permission.ADD_BOOKS)
async def get_limits(api: Context, actor: Caller) -> Limits:
    """How much the workspace may store and have read, and how much it has stored."""
    return await api.run(read_limits, api, actor.workspace_id)


def admit_import(tx: Transaction, api: Api, workspace_id: str, new_bytes: int) -> None:
    """In the transaction that makes the book. The lock makes uploads that race, and an erasure, take turns."""
    confirmations.lock_unless_erased(tx, workspace_id)
    limits, paying = read_limits(tx, api, workspace_id), api.free_work
    if new_bytes and limits.stored_bytes + new_bytes > limits.most_bytes:
        higher = "" if limits.has_paid else f", or top up, which raises it to {paying.paid_megabytes:,} MB"
        detail = (
            f"With this file your books would take more than {limits.most_bytes // _MEGABYTE:,} MB, the limit. "
            f"Delete some{higher}. Nothing was charged."
        )
        raise Problem(413, "storage_limit", detail)
    most = limits.imports_per_day
    higher = "" if limits.has_paid else f" A top-up raises that to {paying.paid_imports_per_day:,}."
    refusal = f"This workspace can have {most:,} books read in a day.{higher}"
    rate_limits.take(tx, f"{most} imports for {workspace_id}", Allowance(most / _DAY, most), refusal)
