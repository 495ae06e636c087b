"""Stores what tasks achieved. A page then waits for its next step, or is staged and reported to its book."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from octavo_database import Transaction, columns, records
from octavo_messaging import outbox
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_commands import PageReport, ReportPages
from octavo_pipeline.dispatch import queue
from octavo_pipeline.dispatch.leasing import OURS
from octavo_pipeline.dispatch.tasks import Claim, Task, Work
from octavo_pipeline.domain import routing, steps
from octavo_pipeline.domain.steps import Draft
from octavo_translation import typography
from octavo_translation.catalogue import Catalogue
from octavo_translation.gate import Refused
from octavo_translation.notes import Reading


@dataclass(frozen=True)
class Result:
    task: Task
    step: str | None
    """The one that it waits for now, or None if it is reported."""
    route: str
    draft: Draft | None = None
    segments: list[str] | None = None
    """The whole page, when it is done."""
    error: str | None = None


def of(task: Task, catalogue: Catalogue) -> Result:
    route, work, verdict = task.route, task.work, task.verdict
    if work and work.step != route.step:  # an earlier turn got further
        return _with_draft(task, work, work.draft) if work.draft else Result(task, work.step, route.key)
    if work is None and isinstance(verdict, Refused):
        return failure(task, verdict.code)
    if work is None or verdict is None or task.engine is None:
        return Result(task, route.step, route.key)
    if verdict == Refused("declined") and (onward := routing.after_declining(catalogue, route, task.engine)):
        return Result(task, route.step, onward.key)
    if route.step == "read":
        return Result(task, queue.NOTES, route.at("read").key)
    after = steps.advance(work.steps, work.page, work.draft, verdict, task.engine)
    if isinstance(after, Refused):
        return failure(task, after.code)
    return _with_draft(
        task,
        work,
        replace(after, flags=sorted({*after.flags, *work.flags})) if work.flags and not work.draft else after,
    )


def failure(task: Task, code: str) -> Result:
    """It spends one of the page's attempts, or at `read` one of the stretch's tries."""
    if task.route.step == "read":
        return Result(task, queue.NOTES, task.route.at("read").key)
    return Result(task, None, task.route.key, error=code)


def _with_draft(task: Task, work: Work, draft: Draft) -> Result:
    key = task.route.at(task.route.step).key
    if draft.step:
        return Result(task, draft.step, key, draft)
    new = iter(_typeset(work, draft.segments))
    return Result(task, None, key, draft, [next(new) if kept is None else kept for kept in _places(work)])


def _places(work: Work) -> list[str | None]:
    return work.kept or [None] * len(work.page.segments)


def _typeset(work: Work, segments: list[str]) -> list[str]:
    return typography.apply(segments, work.page.target_language, work.typography, sources=work.page.segments)


def store(tx: Transaction, results: Sequence[Result]) -> bool:
    """Returns whether any was withdrawn: those are dropped, text and all."""
    rows = tx.all(
        f"""UPDATE dispatches d SET state = CASE WHEN f.step IS NULL THEN 'reported' ELSE 'waiting' END,
                   step = coalesce(f.step, d.step), route = f.route, engine = f.engine, segments = f.segments, flags = f.flags,
                   remote_id = NULL, running = false, losses = 0, due_at = now()
            FROM ROWS FROM (
                json_to_recordset(%(results)s::json)
                    AS (book_id uuid, page int, turn int, lease_id uuid, step text, route text, engine text, flags text[]),
                unnest(%(segments)b::text[]::json[])) f (book_id, page, turn, lease_id, step, route, engine, flags, segments)
            WHERE {OURS} RETURNING d.book_id, d.page, d.turn, d.lease_id, d.withdrawn""",
        results=records(map(_row, results)),
        # Apart from the rest, since PostgreSQL would decode every character of a text that lies inside a record.
        segments=[None if it.segments is None else records(it.segments) for it in results],
    )
    if dropped := [row[:3] for row in rows if row.withdrawn]:
        tx.execute(
            """DELETE FROM dispatches WHERE (book_id, page, turn) IN (
                   SELECT * FROM unnest(%(book)s::uuid[], %(page)s::int[], %(turn)s::int[]))""",
            **columns("book page turn", dropped),
        )
    ours = {Claim(*row[:4]) for row in rows if not row.withdrawn}
    results = [result for result in results if result.task.id in ours]
    _store_drafts(tx, results)
    _store_readings(tx, [result.task for result in results if result.step == queue.NOTES])
    _report(tx, [result for result in results if result.step is None])
    return bool(dropped)


def _row(result: Result) -> dict[str, object]:
    row = result.task.id._asdict() | {"step": result.step, "route": result.route}
    if result.draft and result.segments is not None:
        row |= {"flags": result.draft.flags, "engine": result.draft.engine}
    return row


def _store_drafts(tx: Transaction, results: Sequence[Result]) -> None:
    """A page keeps its latest draft, and that of its accepted translation, which shows what the steps did to it."""
    rows = [
        {"book_id": it.task.id.book_id, "number": it.task.id.page, "turn": it.task.id.turn, "basis": work.basis}
        | {"draft": it.draft, **_review(work, it.draft)}
        for it in results
        if it.draft and (work := it.task.work) and len(work.steps) > 1
    ]
    if rows:
        tx.execute(
            """DELETE FROM drafts d USING unnest(%(book)s::uuid[], %(page)s::int[], %(turn)s::int[]) n (book_id, number, turn)
               WHERE (d.book_id, d.number) = (n.book_id, n.number) AND d.turn < n.turn AND d.turn IS DISTINCT FROM (
                   SELECT text_turn FROM pages WHERE (book_id, number) = (d.book_id, d.number))""",
            **columns("book page turn", ((row["book_id"], row["number"], row["turn"]) for row in rows)),
        )
        tx.upsert("drafts", "book_id, number, turn", rows)


def _review(work: Work, draft: Draft) -> dict[str, object]:
    """For the proofreader, with paragraphs numbered as on the whole page."""
    if draft.step:
        return {"edits": [], "doubts": []}
    numbers = [number for number, kept in enumerate(_places(work), 1) if kept is None]
    pairs = zip(numbers, _typeset(work, draft.unedited or draft.segments), _typeset(work, draft.segments), strict=True)
    return {
        "edits": [
            {"segment": number, "before": before, "after": after} for number, before, after in pairs if before != after
        ],
        "doubts": [replace(doubt, segment=numbers[doubt.segment - 1]) for doubt in draft.doubts],
    }


def _store_readings(tx: Transaction, tasks: Sequence[Task]) -> None:
    if tasks:
        tx.execute(
            """UPDATE stretches s SET reading = r.reading, failures = failures + (r.reading IS NULL)::int, tried_at = now()
               FROM json_to_recordset(%(readings)s::json) r (book_id uuid, page int, reading json)
               WHERE s.book_id = r.book_id AND r.page BETWEEN s.first_page AND s.last_page AND s.reading IS NULL""",
            readings=records(
                {**task.id._asdict(), "reading": task.verdict if isinstance(task.verdict, Reading) else None}
                for task in tasks
            ),
        )
        tx.notify(queue.NOTES_CHANNEL)


def _report(tx: Transaction, results: Sequence[Result]) -> None:
    reports = defaultdict(list)
    for result in results:
        task = result.task
        report = PageReport(task.id.page, task.id.turn, task.job.usage.milliseconds, result.error)
        reports[task.id.book_id, task.workspace_id, task.trace].append(report)
    messages = (
        Message(ReportPages(pages), book, workspace, tx.now, trace=trace)
        for (book, workspace, trace), pages in reports.items()
    )
    outbox.send(tx, *messages)
