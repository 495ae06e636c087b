"""Loads and stores wallets, in the same few statements however many there are.

A wallet's lock also guards its holds, top-ups, adjustments and cards: books share a wallet, so no partition can.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from octavo_billing.domain.ledger import ROUTES, Kind
from octavo_billing.domain.wallet import Hold, Wallet
from octavo_database import Transaction, columns
from octavo_messaging import outbox
from octavo_messaging.envelope import Message, derived_id

UPKEEP = "wallet_upkeep"
"""Announces that an invoice, an automatic top-up or a closing may be due."""


@contextmanager
def locked(
    tx: Transaction,
    workspaces: Iterable[str],
    *,
    jobs: Iterable[str] = (),
    waiting: Iterable[str] | None = None,
    traces: Mapping[str, str | None] | None = None,
) -> Iterator[dict[str, Wallet]]:
    """The wallets by workspace, made on first use, and stored at the end of the block.

    They come with the holds of `jobs` and with their waiting requests, which `waiting` limits to some workspaces.
    `traces`, by book or workspace, go on the messages that they send.
    """
    ids = sorted(set(workspaces))  # one order everywhere, so that batches cannot deadlock
    rows = tx.all(
        """INSERT INTO wallets (workspace_id) SELECT unnest(%(ids)s::uuid[])
           ON CONFLICT (workspace_id) DO UPDATE SET held_micros = wallets.held_micros
           RETURNING workspace_id, available_micros, held_micros, granted_micros, closed_at IS NOT NULL,
               (SELECT below_micros FROM auto_top_ups a WHERE a.workspace_id = wallets.workspace_id AND stopped IS NULL)""",
        ids=ids,
    )
    wallets = {row.workspace_id: Wallet(*row) for row in rows}
    holds = tx.all(
        """SELECT workspace_id, job_id, book_id, prices_micros, state, remaining_micros, charged_micros, charged_pages
           FROM (SELECT * FROM holds WHERE job_id = ANY(%(jobs)s::uuid[]) UNION
                 SELECT * FROM holds WHERE state = 'waiting' AND workspace_id = ANY(%(waiting)s::uuid[])) holds
           ORDER BY position""",
        jobs=list(jobs),
        waiting=ids if waiting is None else list(waiting),
    )
    before = {}
    for workspace_id, *values in holds:
        hold = Hold(*values)
        wallets[workspace_id].holds[hold.job_id] = hold
        before[hold.job_id] = replace(hold)
    yield wallets
    _store_holds(tx, [(w, h) for w in wallets.values() for h in w.holds.values() if h != before.get(h.job_id)])
    _store_entries(tx, [wallet for wallet in wallets.values() if wallet.entries])
    _send(tx, list(wallets.values()), traces or {})
    if short := [wallet.workspace_id for wallet in wallets.values() if wallet.short]:
        tx.execute(
            "UPDATE auto_top_ups SET due_at = now() WHERE workspace_id = ANY(%(ids)s::uuid[]) AND due_at IS NULL",
            ids=short,
        )
    if short or any(
        wallet.closed and any(e.kind is Kind.RELEASE for e in wallet.entries) for wallet in wallets.values()
    ):
        tx.notify(UPKEEP)


def _store_holds(tx: Transaction, holds: list[tuple[Wallet, Hold]]) -> None:
    if not holds:
        return
    rows = (
        (
            *(h.job_id, h.book_id, w.workspace_id, h.state, h.remaining_micros, h.charged_micros, h.charged_pages),
            "{" + ",".join(map(str, h.prices_micros)) + "}",  # as text, since unnest would flatten arrays of arrays
        )
        for w, h in holds
    )
    tx.execute(
        """INSERT INTO holds (job_id, book_id, workspace_id, state, remaining_micros, charged_micros, charged_pages,
                              prices_micros)
           SELECT job, book, workspace, state, remaining, charged, pages, prices::bigint[]
           FROM unnest(%(job)s::uuid[], %(book)s::uuid[], %(workspace)s::uuid[], %(state)s::text[], %(remaining)s::bigint[],
                       %(charged)s::bigint[], %(pages)s::int[], %(prices)s::text[])
                h (job, book, workspace, state, remaining, charged, pages, prices)
           ON CONFLICT (job_id) DO UPDATE SET
               state = excluded.state, remaining_micros = excluded.remaining_micros, charged_micros = excluded.charged_micros,
               charged_pages = excluded.charged_pages, prices_micros = excluded.prices_micros""",
        **columns("job book workspace state remaining charged pages prices", rows),
    )


def _store_entries(tx: Transaction, wallets: list[Wallet]) -> None:
    if not wallets:
        return
    rows = (
        (
            *(wallet.workspace_id, e.kind.value, *(account.value for account in ROUTES[e.kind]), e.amount_micros),
            *(e.caused_by, e.book_id, e.job_id, e.page, e.top_up_id, e.adjustment_id, e.reason),
        )
        for wallet in wallets
        for e in wallet.entries
    )
    tx.execute(
        """INSERT INTO entries (workspace_id, kind, from_account, to_account, amount_micros, caused_by, book_id, job_id,
                                page, top_up_id, adjustment_id, reason)
           SELECT * FROM unnest(%(workspace)s::uuid[], %(kind)s::text[], %(source)s::text[], %(target)s::text[],
                                %(amount)s::bigint[], %(cause)s::uuid[], %(book)s::uuid[], %(job)s::uuid[], %(page)s::int[],
                                %(top_up)s::uuid[], %(adjustment)s::uuid[], %(reason)s::text[])""",
        **columns("workspace kind source target amount cause book job page top_up adjustment reason", rows),
    )
    tx.execute(
        """UPDATE wallets SET available_micros = w.available, held_micros = w.held, granted_micros = w.granted
           FROM unnest(%(id)s::uuid[], %(available)s::bigint[], %(held)s::bigint[], %(granted)s::bigint[])
                w (id, available, held, granted)
           WHERE workspace_id = w.id""",
        **columns(
            "id available held granted",
            ((w.workspace_id, w.available_micros, w.held_micros, w.granted_micros) for w in wallets),
        ),
    )


def _send(tx: Transaction, wallets: list[Wallet], traces: Mapping[str, str | None]) -> None:
    commands = [
        Message(
            command,
            book_id,
            wallet.workspace_id,
            tx.now,
            id=derived_id(type(command).__name__, command.job_id),
            trace=traces.get(book_id) or traces.get(wallet.workspace_id),
        )
        for wallet in wallets
        for book_id, command in wallet.commands
    ]
    events = [
        Message(
            event, w.workspace_id, w.workspace_id, tx.now, trace=traces.get(getattr(event, "book_id", w.workspace_id))
        )
        for w in wallets
        for event in w.events
    ]
    outbox.send(tx, *commands)
    outbox.publish(tx, events)
