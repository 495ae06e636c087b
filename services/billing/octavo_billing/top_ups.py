"""Stores top-ups and adjustments as the rules change them. Every function here needs the wallet's lock held."""

from dataclasses import asdict, fields, replace
from datetime import datetime, timedelta

from octavo_billing import auto_rules
from octavo_billing.domain import adjustment as adjustments
from octavo_billing.domain.adjustment import Adjustment
from octavo_billing.domain.top_up import TopUp, judge, settle
from octavo_billing.domain.wallet import Wallet
from octavo_billing.wallets import UPKEEP
from octavo_database import Row, Transaction
from octavo_messaging.envelope import derived_id
from octavo_payments.model import Evidence, Reversal
from octavo_payments.settings import PaymentSettings
from octavo_runtime import faults

_POLL_REQUESTS = "poll_requests"
_FIELDS = [field.name for field in fields(TopUp)]
_ADJUSTMENT_FIELDS = [field.name for field in fields(Adjustment)]


def from_row(row: Row) -> TopUp:
    return replace(TopUp.of(row), evidence=row.evidence and Evidence.from_json(row.evidence))


def load(tx: Transaction, wallet: Wallet, top_up_id: str) -> TopUp | None:
    row = tx.first(
        "SELECT * FROM top_ups WHERE id = %(id)s AND workspace_id = %(workspace)s FOR NO KEY UPDATE",
        id=top_up_id,
        workspace=wallet.workspace_id,
    )
    return from_row(row) if row else None


def add(tx: Transaction, top_up: TopUp) -> None:
    tx.execute(
        f"""INSERT INTO top_ups ({", ".join(_FIELDS)}, due_at)
            VALUES ({", ".join(f"%({name})s" for name in _FIELDS)}, now())""",
        **asdict(top_up),
    )


def weigh(
    tx: Transaction, wallet: Wallet, top_up: TopUp, evidence: Evidence, asked_at: datetime, settings: PaymentSettings
) -> None:
    """`asked_at` is the time that it is judged by, so that evidence that was delayed does not look overdue."""
    judged = judge(top_up, evidence, asked_at, timedelta(seconds=settings.top_up_in_flight_seconds), wallet.closed)
    store(tx, wallet, top_up, judged)
    if not judged.credited_by(evidence):
        return
    for reversal in evidence.reversals:
        follow(tx, wallet, judged, reversal, asked_at)
    if judged.save_card and evidence.card and not wallet.closed:
        tx.execute(
            """INSERT INTO cards (id, workspace_id, customer, payment_method, brand, last4, expires)
               VALUES (%(id)s, %(workspace)s, %(customer)s, %(payment_method)s, %(brand)s, %(last4)s, %(expires)s)
               ON CONFLICT DO NOTHING""",
            id=derived_id(wallet.workspace_id, evidence.card.payment_method),
            workspace=wallet.workspace_id,
            **asdict(evidence.card),
        )


def store(
    tx: Transaction, wallet: Wallet, before: TopUp, after: TopUp, operator: str | None = None, note: str | None = None
) -> None:
    if after == before:
        return
    settle(wallet, before, after)
    values = asdict(after) | {"evidence": after.evidence and after.evidence.to_json()}
    news = (after.state, after.reason, after.reference) != (before.state, before.reason, before.reference)
    tx.execute(
        f"""UPDATE top_ups SET {", ".join(f"{name} = %({name})s" for name in _FIELDS if name != "id")},
                changed_at = CASE WHEN %(news)s THEN now() ELSE changed_at END,
                poll_asked_at = CASE WHEN %(news)s THEN clock_timestamp() ELSE poll_asked_at END,
                due_at = CASE WHEN lease_id IS NULL THEN %(step_at)s ELSE due_at END
            WHERE id = %(id)s""",
        news=news,
        **values,
    )
    if news or _status(after) != _status(before):
        tx.execute(
            """INSERT INTO top_up_history (top_up_id, state, reason, evidence, operator, note)
               SELECT id, state, reason, evidence, %(operator)s, %(note)s FROM top_ups WHERE id = %(id)s""",
            id=after.id,
            operator=operator,
            note=note,
        )
        tx.notify("changes", after.workspace_id)
        tx.notify(UPKEEP)
        tx.notify(_POLL_REQUESTS)
    if after.state == "confirmed" != before.state:
        faults.point("billing.top_up.credited")


def request_poll(tx: Transaction, top_up_id: str) -> None:
    tx.execute("UPDATE top_ups SET poll_asked_at = clock_timestamp() WHERE id = %(id)s", id=top_up_id)
    tx.notify(_POLL_REQUESTS)


def adjustments_of(tx: Transaction, top_up: TopUp) -> list[Adjustment]:
    rows = tx.all(f"SELECT {', '.join(_ADJUSTMENT_FIELDS)} FROM adjustments WHERE top_up_id = %(id)s", id=top_up.id)
    return [Adjustment(*row) for row in rows]


def follow(tx: Transaction, wallet: Wallet, top_up: TopUp, reversal: Reversal, asked_at: datetime) -> None:
    available = wallet.available_micros
    if adjustment := adjustments.follow(wallet, top_up, adjustments_of(tx, top_up), reversal, asked_at):
        store_adjustment(tx, wallet, adjustment)
        if adjustment.kind == "dispute" and wallet.available_micros < available:
            auto_rules.stop(tx, wallet, "payment_reversed")


def store_adjustment(tx: Transaction, wallet: Wallet, adjustment: Adjustment) -> None:
    tx.execute(
        f"""INSERT INTO adjustments AS a (workspace_id, {", ".join(_ADJUSTMENT_FIELDS)}, due_at)
            VALUES (%(workspace)s, {", ".join(f"%({name})s" for name in _ADJUSTMENT_FIELDS)},
                    CASE WHEN %(state)s = 'requested' THEN now() END)
            ON CONFLICT (id) DO UPDATE SET
                {", ".join(f"{name} = excluded.{name}" for name in _ADJUSTMENT_FIELDS if name != "id")},
                changed_at = CASE WHEN (a.state, a.moves) = (excluded.state, excluded.moves) THEN a.changed_at ELSE now() END""",
        workspace=wallet.workspace_id,
        **asdict(adjustment),
    )


def _status(top_up: TopUp) -> str | None:
    return top_up.evidence.status if top_up.evidence else None
