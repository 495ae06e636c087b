"""The dispatcher's side of the database. Each write names its lease, so a process that lost one changes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from octavo_database import Row, Transaction, columns, records
from octavo_messaging import outbox
from octavo_messaging.envelope import Message, new_id
from octavo_messaging.messages.book_commands import PageReport, ReportPages
from octavo_pipeline.dispatch.flight import Claim, Flight
from octavo_pipeline.dispatch.jobs import RemoteJob
from octavo_pipeline.domain.answers import Misconfigured
from octavo_segments import plain
from octavo_translation import gate, glossary
from octavo_translation.page import PageInput

_CONTEXT_CHARACTERS = 600
_SAME = "(d.book_id, d.page, d.turn, d.lease_id) = (f.book_id, f.page, f.turn, f.lease_id) AND d.state = 'open'"


@dataclass(frozen=True)
class Progress:
    """A flight as it stood when the transaction began."""

    book_id: str
    page: int
    turn: int
    lease_id: str
    remote_id: str | None
    running: bool
    losses: int

    @classmethod
    def of(cls, flight: Flight) -> "Progress":
        return cls(*flight.id, flight.job.id, flight.job.running, flight.losses)


def renew(tx: Transaction, flights: Sequence[Progress], lease_seconds: float) -> set[Claim]:
    """Stores their progress and extends their leases. Returns those that are still ours."""
    rows = tx.all(
        f"""UPDATE dispatches d SET remote_id = f.remote_id, running = f.running, losses = f.losses,
                                    due_at = now() + %(seconds)s * interval '1s'
            FROM json_to_recordset(%(flights)s::json)
                 f (book_id uuid, page int, turn int, lease_id uuid, remote_id text, running bool, losses int)
            WHERE {_SAME} RETURNING d.book_id, d.page, d.turn, d.lease_id""",
        flights=records(flights),
        seconds=lease_seconds,
    )
    return {Claim(*row) for row in rows}


def withdrawn(tx: Transaction) -> set[Claim]:
    return {
        Claim(*row)
        for row in tx.all("SELECT book_id, page, turn, lease_id FROM dispatches WHERE state = 'open' AND withdrawn")
    }


def land(tx: Transaction, flights: Sequence[Flight]) -> bool:
    """Stages each translation and reports it. Returns whether any was withdrawn: those are dropped, text and all."""
    rows = tx.all(
        f"""UPDATE dispatches d SET state = 'reported', segments = f.segments, flags = f.flags
            FROM json_to_recordset(%(flights)s::json)
                 f (book_id uuid, page int, turn int, lease_id uuid, segments json, flags text[])
            WHERE {_SAME} RETURNING d.book_id, d.page, d.turn, d.lease_id, d.withdrawn""",
        flights=records({**flight.id._asdict(), **_staged(flight)} for flight in flights),
    )
    if dropped := [row[:3] for row in rows if row.withdrawn]:
        tx.execute(
            """DELETE FROM dispatches WHERE (book_id, page, turn) IN (
                   SELECT * FROM unnest(%(book)s::uuid[], %(page)s::int[], %(turn)s::int[]))""",
            **columns("book page turn", dropped),
        )
    staged = {Claim(*row[:4]) for row in rows if not row.withdrawn}
    reports = defaultdict(list)
    for flight in flights:
        if flight.id in staged:
            assert flight.result is not None
            error = flight.result.code if isinstance(flight.result, gate.Refused) else None
            report = PageReport(flight.id.page, flight.id.turn, round(flight.job.gpu_seconds * 1000), error)
            reports[flight.id.book_id, flight.workspace_id, flight.trace].append(report)
    outbox.send(
        tx,
        *(
            Message(ReportPages(pages), book, workspace, tx.now, trace=trace)
            for (book, workspace, trace), pages in reports.items()
        ),
    )
    return bool(dropped)


def _staged(flight: Flight) -> dict[str, object]:
    if not isinstance(flight.result, gate.Accepted):
        return {}
    segments, new = flight.result.segments, iter(flight.result.segments)
    if flight.kept:
        segments = [next(new) if kept is None else kept for kept in flight.kept]
    return {"segments": segments, "flags": flight.result.flags}


def lease(tx: Transaction, window: int, lease_seconds: float) -> list[Flight]:
    """Takes over what a dead dispatcher left, and fills the window, which all replicas share."""
    tx.execute("SELECT pg_advisory_xact_lock(hashtext('pipeline window'))")
    rows = tx.all(
        """WITH abandoned AS MATERIALIZED (
               SELECT ctid FROM dispatches WHERE state = 'open' AND due_at < now() FOR UPDATE SKIP LOCKED
           ), next AS MATERIALIZED (
               SELECT ctid FROM dispatches WHERE state = 'waiting' AND due_at <= clock_timestamp() ORDER BY rank
               LIMIT greatest(0, %(window)s - (SELECT count(*) FROM dispatches WHERE state = 'open')) FOR UPDATE SKIP LOCKED
           ), leased AS (
               UPDATE dispatches SET state = 'open', lease_id = %(lease)s, due_at = now() + %(seconds)s * interval '1s'
               WHERE ctid = ANY(ARRAY(SELECT ctid FROM abandoned UNION ALL SELECT ctid FROM next)) RETURNING *
           )
           SELECT l.book_id, l.page, l.turn, l.lease_id, l.workspace_id, l.remote_id, l.running, l.losses, l.withdrawn, s.*,
                  (SELECT segments FROM sources WHERE book_id = l.book_id AND number = l.page - 1) AS before
           FROM leased l LEFT JOIN LATERAL (
               SELECT chapter, segments, kept, note FROM sources WHERE book_id = l.book_id AND number = l.page OFFSET 0
           ) s ON true ORDER BY l.rank""",
        window=window,
        lease=new_id(),
        seconds=lease_seconds,
    )
    if not rows:
        return []
    books = tx.all(
        """SELECT b.id, b.source_language, b.target_language, b.trace, d.title, d.chapters, own.style, own.formality,
                  coalesce(shared.glossary -> b.target_language, '{}') || coalesce(own.glossary -> b.target_language, '{}')
                      AS glossary
           FROM books b LEFT JOIN details d ON d.book_id = b.id
                LEFT JOIN api.guides_view own ON own.id = b.id LEFT JOIN api.guides_view shared ON shared.id = b.workspace_id
           WHERE b.id = ANY(%(ids)s::uuid[])""",
        ids=list({row.book_id for row in rows}),
    )
    by_id = {book.id: book for book in books}
    return [_flight(row, by_id[row.book_id]) for row in rows]


def _flight(row: Row, book: Row) -> Flight:
    page = None
    if not row.withdrawn:
        segments = (
            [s for s, kept in zip(row.segments, row.kept, strict=True) if kept is None] if row.kept else row.segments
        )
        page = PageInput(
            book.source_language,
            book.target_language,
            segments,
            title=book.title,
            chapter=book.chapters[row.chapter - 1],
            before=plain("\n".join(row.before))[-_CONTEXT_CHARACTERS:] if row.before else None,
            glossary=glossary.on_page(book.glossary, segments) if book.glossary else {},
            style=book.style,
            formality=book.formality,
            note=row.note,
        )
    job = RemoteJob(row.remote_id, row.running)
    identity = Claim(row.book_id, row.page, row.turn, row.lease_id)
    return Flight(identity, row.workspace_id, book.trace, page, row.kept, job, row.losses, row.remote_id)


def announce(tx: Transaction, dispatcher_id: str, condition: str, fault: Misconfigured | None, seconds: float) -> None:
    tx.execute(
        """WITH dead AS (DELETE FROM dispatchers WHERE alive_until < now() - interval '1h' AND id <> %(id)s)
           INSERT INTO dispatchers AS d
           VALUES (%(id)s, %(condition)s, %(code)s, %(remedy)s, now(), now() + %(seconds)s * interval '1s')
           ON CONFLICT (id) DO UPDATE SET (condition, code, remedy, alive_until, since) = (
               excluded.condition, excluded.code, excluded.remedy, excluded.alive_until,
               CASE WHEN d.condition = excluded.condition THEN d.since ELSE now() END)""",
        id=dispatcher_id,
        condition=condition,
        code=fault and fault.code,
        remedy=fault and fault.remedy,
        seconds=seconds,
    )


def keep_alive_due(tx: Transaction, *, used: bool, hours: float) -> bool:
    """True for just one replica, which then sends the canary."""
    statement = "UPDATE endpoint_use SET used_at = now() WHERE used_at < now() - %(hours)s * interval '1h'"
    return bool(tx.execute(statement, hours=hours / 100 if used else hours)) and not used
