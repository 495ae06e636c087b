"""Keeps the dispatcher's queue in step with the books, in an order that is fair between workspaces.

Each route has a line, and an engine takes from its routes' lines in order of rank.
A workspace's new pages are numbered on from its own last waiting page, or from the head of the tier's lines if it has none.
So workspaces take turns page by page, and a page's later steps, which keep its rank, come before new pages.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from octavo_database import Transaction, columns
from octavo_pipeline.domain.book import Book, Page
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.routing import Route

CHANNEL = "pipeline_dispatches"
NOTES_CHANNEL = "pipeline_notes"
NOTES = "notes"
"""The step of a page that waits for its book to be read. No engine does it."""
LINES = """
    WITH RECURSIVE lines AS (
        (SELECT step, route FROM dispatches WHERE state = 'waiting' ORDER BY step, route LIMIT 1)
        UNION ALL
        SELECT next.* FROM lines, LATERAL (
            SELECT step, route FROM dispatches WHERE state = 'waiting' AND (step, route) > (lines.step, lines.route)
            ORDER BY step, route LIMIT 1) next)"""
"""The lines that have work waiting, by one index look-up for each."""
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
    heads = _heads(tx)
    lasts = tx.all(
        """SELECT id, tier, (SELECT max(rank) FROM dispatches WHERE state = 'waiting' AND workspace_id = id
                                 AND split_part(route, ' ', 1) = coalesce(tier, '-')) AS last
           FROM unnest(%(id)s::uuid[], %(tier)s::text[]) asked (id, tier)""",
        **columns("id tier", {(change.after.workspace_id, change.after.tier) for change, _ in begun}),
    )
    lines = {(row.id, row.tier): count(max(heads[row.tier], row.last or 0) + 1) for row in lasts}
    rows = []
    for change, pages in begun:
        book = change.after
        ranks = count(heads[book.tier] + 1) if len(pages) <= SMALL_JOB else lines[book.workspace_id, book.tier]
        line = NOTES if "read" in book.steps else "translate", _route(book).key
        for page in pages:
            rank = RETRY_RANK if page.attempts else next(ranks)
            rows.append((book.id, page.number, page.turn, book.workspace_id, rank, page.not_before or tx.now, *line))
    tx.execute(
        """INSERT INTO dispatches (book_id, page, turn, workspace_id, rank, due_at, step, route)
           SELECT * FROM unnest(%(book)s::uuid[], %(page)s::int[], %(turn)s::int[], %(workspace)s::uuid[], %(rank)s::bigint[],
                                %(due)b::timestamptz[], %(step)b::text[], %(route)b::text[])""",
        **columns("book page turn workspace rank due step route", rows),
    )
    if any("read" in change.after.steps for change, _ in begun):
        tx.notify(NOTES_CHANNEL)


def _route(book: Book) -> Route:
    assert book.source_language and book.target_language
    return Route("translate", book.tier, book.source_language, book.target_language)


def _heads(tx: Transaction) -> dict[str | None, int]:
    """By tier, since one whose engines are down stands still while the others move on."""
    rows = tx.all(
        f"""{LINES} SELECT route, (SELECT min(rank) FROM dispatches WHERE state = 'waiting' AND rank >= 0
                                   AND (step, route) = (lines.step, lines.route)) AS head
            FROM lines WHERE step = 'translate' ORDER BY head DESC"""
    )
    heads = {Route.of("translate", row.route).tier: row.head for row in rows if row.head is not None}
    furthest = max(heads.values(), default=0)
    return defaultdict(lambda: furthest, heads)
