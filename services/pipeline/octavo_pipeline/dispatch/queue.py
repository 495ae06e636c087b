"""Keeps the dispatcher's queue in step with the books, in an order that is fair between workspaces.

Rows are leased in order of rank. A workspace's new pages are numbered on from its own last waiting page, or from the head
of the queue if it has none, so workspaces take turns page by page and leasing stays one index scan.
"""

from collections.abc import Sequence
from itertools import count

from octavo_database import Transaction, columns
from octavo_pipeline.domain.book import Page
from octavo_pipeline.domain.change import Change

CHANNEL = "pipeline_dispatches"
SMALL_JOB = 10
"""A sample or a redo does not wait behind its own workspace's long book."""
RETRY_RANK = -1


def follow(tx: Transaction, changes: Sequence[Change]) -> None:
    ended = [(change.after.id, page.number, page.turn) for change in changes for page in change.dispatches_ended()]
    begun = [(change, pages) for change in changes if (pages := change.dispatches_begun())]
    withdrawn = _end(tx, ended) if ended else 0
    if begun:
        _begin(tx, begun)
    if begun or withdrawn:
        tx.notify(CHANNEL)


def _end(tx: Transaction, ended: list[tuple[str, int, int]]) -> int:
    """A dispatch that is open may have a job at the endpoint, so it is left for the dispatcher to cancel."""
    values = columns("book page turn", ended)
    named = """unnest(%(book)s::uuid[], %(page)s::int[], %(turn)s::int[]) e (book_id, page, turn)
               WHERE (d.book_id, d.page, d.turn) = (e.book_id, e.page, e.turn)"""
    if tx.execute(f"DELETE FROM dispatches d USING {named} AND state <> 'open'", **values) == len(ended):
        return 0
    # One that was open a moment ago may have been reported since.
    withdrawn = tx.execute(f"UPDATE dispatches d SET withdrawn = true FROM {named}", **values)
    tx.execute(f"DELETE FROM dispatches d USING {named} AND state <> 'open'", **values)
    return withdrawn


def _begin(tx: Transaction, begun: list[tuple[Change, list[Page]]]) -> None:
    ends = tx.all(
        """SELECT id, (SELECT max(rank) FROM dispatches WHERE state = 'waiting' AND workspace_id = id) AS last,
                  (SELECT min(rank) FROM dispatches WHERE state = 'waiting' AND rank >= 0) AS head
           FROM unnest(%(ids)s::uuid[]) id""",
        ids=list({change.after.workspace_id for change, _ in begun}),
    )
    head = ends[0].head or 0
    lines = {row.id: count(max(head, row.last or 0) + 1) for row in ends}
    rows = []
    for change, pages in begun:
        book = change.after
        ranks = count(head + 1) if len(pages) <= SMALL_JOB else lines[book.workspace_id]
        for page in pages:
            rank = RETRY_RANK if page.attempts else next(ranks)
            rows.append((book.id, page.number, page.turn, book.workspace_id, rank, page.not_before or tx.now))
    tx.execute(
        """INSERT INTO dispatches (book_id, page, turn, workspace_id, rank, due_at)
           SELECT * FROM unnest(%(book)s::uuid[], %(page)s::int[], %(turn)s::int[], %(workspace)s::uuid[],
                                %(rank)s::bigint[], %(due)b::timestamptz[])""",
        **columns("book page turn workspace rank due", rows),
    )
