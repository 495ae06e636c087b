"""Makes tasks of leased rows, with all that their engines are told of the book."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace

from cachetools import LRUCache
from pydantic import TypeAdapter

from octavo_database import Row, Transaction, columns
from octavo_pipeline.dispatch.leasing import Leased
from octavo_pipeline.dispatch.tasks import Claim, Task, Work
from octavo_pipeline.domain import steps
from octavo_pipeline.domain.briefing import STORY_STRETCHES, Briefing
from octavo_pipeline.domain.routing import Route
from octavo_pipeline.domain.steps import Draft
from octavo_pipeline.engines.client import RemoteJob
from octavo_segments import plain
from octavo_translation import notes, typography
from octavo_translation.gate import Refused
from octavo_translation.glossary import Glossary
from octavo_translation.page import PageInput

log = logging.getLogger(__name__)

DRAFT = TypeAdapter(Draft)
_CONTEXT_CHARACTERS = 600
_CACHED_TERMS = 400_000


@dataclass(frozen=True)
class _Guide:
    glossary: Glossary
    briefing: Briefing | None
    terms: int


class Context:
    """A glossary or notes are loaded and indexed once for each version, since a customer sets their size."""

    def __init__(self) -> None:
        self._guides: LRUCache[object, _Guide] = LRUCache(_CACHED_TERMS, getsizeof=lambda guide: 100 + guide.terms)

    def tasks(self, tx: Transaction, rows: Sequence[Leased]) -> list[Task]:
        if not rows:
            return []
        # Each page reads 15 of its book's fields, and a row's attribute takes ten times as long as an object's.
        books = {book.id: SimpleNamespace(**book._mapping) for book in _books(tx, list({row.book_id for row in rows}))}
        stepwise = [row for row in rows if not row.withdrawn and len(books[row.book_id].steps) > 1]
        so_far = {(it.book_id, it.page): it for it in _so_far(tx, stepwise)} if stepwise else {}
        tasks = []
        for row in rows:
            book = books[row.book_id]
            claim, route = Claim(row.book_id, row.page, row.turn, row.lease_id), Route.of(row.step, row.route)
            job = RemoteJob(row.remote_id, row.running)
            task = Task(claim, row.workspace_id, book.trace, route, row.engine, None, job, row.losses, row.remote_id)
            try:
                task.work = None if row.withdrawn else self._work(tx, row, book, so_far.get((row.book_id, row.page)))
            except (ValueError, LookupError, TypeError, AttributeError):  # or it would undo every book's round
                log.exception("A page could not be prepared", extra={"book_id": row.book_id, "page": row.page})
                task.verdict = Refused("internal_error")
            tasks.append(task)
        return tasks

    def _work(self, tx: Transaction, row: Leased, book: Row, so_far: Row) -> Work:
        guide = self._guide(tx, book)
        segments = row.segments
        if row.step == "read":
            segments = [segment for page in so_far.stretch for segment in page]
        elif row.kept:
            segments = [segment for segment, kept in zip(segments, row.kept, strict=True) if kept is None]
        page_with = partial(
            PageInput,
            book.source_language,
            book.target_language,
            segments,
            title=book.title,
            chapter=book.chapters[row.chapter - 1],
            glossary=guide.glossary.on_page(segments),
        )
        if row.step == "read":
            return Work(page_with(task="read"), book.steps)
        skipped = row.kept.index(None) if row.kept and segments else 0
        before = plain("\n".join([*(row.before or ()), *row.segments[:skipped]]))[-_CONTEXT_CHARACTERS:] or None
        page = page_with(before=before, style=book.style, formality=book.formality, note=row.note)
        work = Work(page, book.steps, row.kept, typography=typography.in_force(book.typography, book.tier))
        if so_far is None:
            return work
        basis = steps.basis(book.tier, book.steps, so_far.edited_at, len(segments))
        return replace(
            work,
            page=guide.briefing.brief(page, so_far.story) if guide.briefing else page,
            draft=DRAFT.validate_python(so_far.draft) if so_far.basis == basis else None,
            basis=basis,
            flags=("no_notes",) if guide.briefing and not so_far.merged else (),
        )

    def _guide(self, tx: Transaction, book: Row) -> _Guide:
        reads = "read" in book.steps
        # The terms may change between the reading of their digests and of themselves, so no other workspace shares them.
        digests = book.workspace_id, book.own_digest, book.series_digest, book.shared_digest
        key = book.target_language, digests, reads and (book.id, book.notes_version)
        if key not in self._guides:
            row = tx.first(
                """SELECT coalesce((SELECT glossary -> %(to)s::text FROM api.guides_view WHERE id = %(workspace)s), '{}')
                          || coalesce((SELECT terms FROM api.series_guides_view WHERE book_id = %(id)s), '{}')
                          || coalesce((SELECT glossary -> %(to)s::text FROM api.guides_view WHERE id = %(id)s), '{}') AS terms,
                          (SELECT corrections FROM api.guides_view WHERE id = %(id)s),
                          (SELECT notes FROM api.series_guides_view WHERE book_id = %(id)s) AS series_notes,
                          (SELECT notes FROM notes WHERE book_id = %(id)s)""",
                to=book.target_language,
                workspace=book.workspace_id,
                id=book.id,
            )
            shared, own = row.series_notes or {}, row.corrections or {}
            in_force = notes.corrected(notes.NOTES.validate_python(row.notes or {}), shared | own)
            terms = notes.shared_spellings(shared, own if reads else {}) | row.terms
            size = len(terms) + len(in_force.people) + len(in_force.terms)
            self._guides[key] = _Guide(Glossary(terms), Briefing(in_force, terms) if reads else None, size)
        return self._guides[key]


def _books(tx: Transaction, ids: list[str]) -> Sequence[Row]:
    return tx.all(
        """SELECT b.id, b.workspace_id, b.source_language, b.target_language, b.trace, b.tier, b.steps, d.title, d.chapters,
                  coalesce(own.style, series.style) AS style, coalesce(own.formality, series.formality) AS formality,
                  series.digest AS series_digest, coalesce(own.typography, shared.typography) AS typography,
                  own.digest AS own_digest, shared.digest AS shared_digest, n.version AS notes_version
           FROM books b LEFT JOIN details d ON d.book_id = b.id LEFT JOIN notes n ON n.book_id = b.id
                LEFT JOIN api.guides_view own ON own.id = b.id LEFT JOIN api.guides_view shared ON shared.id = b.workspace_id
                LEFT JOIN api.series_guides_view series ON series.book_id = b.id
           WHERE b.id = ANY(%(ids)s::uuid[])""",
        ids=ids,
    )


def _so_far(tx: Transaction, rows: Sequence[Leased]) -> Sequence[Row]:
    """For pages of a tier with several steps: their drafts, and the reading of the book around them."""
    return tx.all(
        """SELECT l.book_id, l.page, p.edited_at, d.basis, d.draft, s.merged,
                  ARRAY(SELECT segments FROM sources WHERE l.step = 'read' AND book_id = l.book_id
                            AND number BETWEEN s.first_page AND s.last_page ORDER BY number) AS stretch,
                  ARRAY(SELECT summary FROM (
                            SELECT first_page, reading ->> 'summary' AS summary FROM stretches
                            WHERE book_id = l.book_id AND first_page < s.first_page ORDER BY first_page DESC LIMIT %(story)s
                        ) earlier WHERE summary <> '' ORDER BY first_page) AS story
           FROM unnest(%(book)s::uuid[], %(page)s::int[], %(step)s::text[]) l (book_id, page, step)
           JOIN pages p ON (p.book_id, p.number) = (l.book_id, l.page)
           LEFT JOIN drafts d ON (d.book_id, d.number) = (l.book_id, l.page) AND d.turn IS DISTINCT FROM p.text_turn
           LEFT JOIN LATERAL (SELECT * FROM stretches WHERE book_id = l.book_id AND first_page <= l.page
                              ORDER BY first_page DESC LIMIT 1) s ON true""",
        story=STORY_STRETCHES,
        **columns("book page step", ((row.book_id, row.page, row.step) for row in rows)),
    )
