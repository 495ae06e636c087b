"""The workspace itself, and the request to erase it."""

from octavo_api import commands
from octavo_api.access import confirmations
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.console.wording import count
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem
from octavo_api.workspace import eraser
from octavo_api.workspace.schemas import Confirmation, Erasure, Workspace
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.wallet_commands import CloseWallet
from octavo_payments.money import CENT, usd

_MONEY = """
    SELECT coalesce(balance_micros, 0) AS balance, coalesce(granted_micros, 0) AS granted,
           (SELECT count(*) FROM uploads WHERE workspace_id = %(id)s) AS books,
           (SELECT coalesce(sum(e.amount_micros), 0)::bigint FROM billing.payments_view e
            JOIN billing.top_ups_view t ON t.id = e.top_up_id
            WHERE e.workspace_id = %(id)s AND t.provider = 'stripe' AND t.payment IS NOT NULL) AS on_cards
    FROM (SELECT) one LEFT JOIN billing.wallets_view ON workspace_id = %(id)s"""


@requires(Permission.READ)
async def get_workspace(api: Context, actor: Caller) -> Workspace:
    """The one that the key belongs to."""
    row = await api.look_up("SELECT * FROM workspaces WHERE id = %(id)s", id=actor.workspace_id)
    return Workspace(**row._asdict())


def _foresee(tx: Transaction, api: Api, workspace_id: str) -> Erasure:
    it = tx.first(_MONEY, id=workspace_id)
    paid = max(0, it.balance - it.granted) // CENT * CENT
    refunded = min(paid, max(0, it.on_cards))
    lapses, whom = max(0, it.balance) - paid, f"write to {api.shop.email}" if api.shop.email else "ask the operator"
    said = [
        f"Its {count(it.books, 'book')}, glossaries, people and keys are deleted for good, and all work stops.",
        refunded and f"{usd(refunded)} goes back to the card that paid.",
        lapses and f"{usd(lapses)} of credit lapses.",
        paid > refunded and f"{usd(paid - refunded)} cannot be refunded automatically: {whom} first.",
        it.balance < 0 and f"The debt of {usd(-it.balance)} remains.",
        not it.balance and "Its wallet is empty.",
        "Invoices and the ledger are kept, as accounts require.",
    ]
    amounts = {"balance": it.balance, "refunded": refunded, "lapses": lapses, "not_refundable": paid - refunded}
    return Erasure(id=workspace_id, books=it.books, **amounts, message=" ".join(it for it in said if it))


@requires(Permission.MANAGE)
async def preview_erasure(api: Context, actor: Caller) -> Erasure:
    """What erasing the workspace would do, and what would become of its balance. This changes nothing."""
    return await api.run(_foresee, api, actor.workspace_id)


@requires(Permission.MANAGE)
async def erase_workspace(api: Context, actor: Caller, confirmation: Confirmation | None = None) -> Erasure:
    """Erase it, for good. Every key and session ends at once, and the rest follows by itself."""
    workspace_id = actor.workspace_id

    def begin(tx: Transaction) -> Erasure:
        confirmations.lock(tx, workspace_id)
        erasure = _foresee(tx, api, workspace_id)
        if not confirmation or confirmation.confirm.strip().lower() != workspace_id:
            detail = (
                f"Nothing was erased. To erase this workspace, confirm with its ID, {workspace_id}. {erasure.message}"
            )
            raise Problem(422, "unconfirmed_erasure", detail)
        tx.execute(
            """WITH marked AS (UPDATE workspaces SET erased_at = coalesce(erased_at, now()) WHERE id = %(id)s)
               INSERT INTO erasures (id) VALUES (%(id)s) ON CONFLICT DO NOTHING""",
            id=workspace_id,
        )
        commands.send(tx, CloseWallet(), workspace_id, workspace_id, derived_id(workspace_id, "close"))
        eraser.forget_people(tx, workspace_id)
        return erasure

    return await api.run(begin)
