"""Reads an uploaded file, stages its pages, and tells the book."""

import json
import logging
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import octavo_documents
from octavo_blobs import Blobs, Missing
from octavo_database import Jsonb, Row, Transaction
from octavo_database.leases import Lease
from octavo_documents.model import Document, Unreadable
from octavo_messaging import outbox
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_commands import FinishImport, RejectImport
from octavo_payments.settings import FreeWorkSettings
from octavo_pipeline import ocr_allowance
from octavo_pipeline.domain import editions
from octavo_pipeline.settings import BookSettings
from octavo_runtime import faults
from octavo_runtime.backoff import backoff
from octavo_translation import glossary
from octavo_translation.catalogue import Catalogue

log = logging.getLogger(__name__)

# Of the books that share a file, the others wait until the first has read it, since they reuse what its OCR found.
FAIREST_FIRST = """
    SELECT id FROM imports i WHERE due_at <= now() AND NOT EXISTS (
        SELECT FROM (
            SELECT f.book_id, coalesce(b.state, 'importing') AS state
            FROM api.files_view own JOIN api.files_view f USING (file_id) LEFT JOIN books b ON b.id = f.book_id
            WHERE own.book_id = i.id AND coalesce(b.state, '') NOT IN ('rejected', 'cancelling', 'cancelled', 'deleted')
            ORDER BY f.created_at, f.book_id LIMIT 1
        ) first WHERE book_id <> i.id AND state = 'importing')
    ORDER BY workspace_id IN (SELECT workspace_id FROM imports WHERE lease_id IS NOT NULL), due_at
    LIMIT %(limit)s FOR UPDATE SKIP LOCKED
"""


class Importer:
    def __init__(self, blobs: Blobs, settings: BookSettings, catalogue: Catalogue) -> None:
        self._blobs, self._settings, self._catalogue = blobs, settings, catalogue
        self._free_work = FreeWorkSettings.load()

    def __call__(self, lease: Lease) -> None:
        with lease.fenced() as tx:
            tx.execute("UPDATE imports SET tries = tries + 1 WHERE id = %(id)s", id=lease.row.id)
            book = tx.first(
                "SELECT b.*, d.file_name FROM books b JOIN details d ON d.book_id = b.id WHERE b.id = %(id)s",
                id=lease.row.id,
            )
            sharing = tx.values(
                """SELECT f.book_id FROM api.files_view own JOIN api.files_view f USING (file_id)
                   WHERE own.book_id = %(id)s AND f.book_id <> own.book_id ORDER BY f.created_at""",
                id=book.id,
            )
            file_id = tx.value("SELECT file_id FROM api.files_view WHERE book_id = %(id)s", id=book.id) or book.id
        try:
            admit_ocr = partial(ocr_allowance.take, lease.database, self._free_work, book)
            document, language = self._read(book, lease.row.tries, file_id, sharing, admit_ocr)
        except Unreadable as problem:
            with lease.finish() as tx:
                error = f"{problem.message} Nothing was charged."
                tx.execute("UPDATE details SET error = %(error)s WHERE book_id = %(id)s", error=error, id=book.id)
                outbox.send(
                    tx, Message(RejectImport(problem.code), book.id, book.workspace_id, tx.now, trace=book.trace)
                )
            return
        except Exception:
            log.exception("A file could not be read, and will be tried again", extra={"book_id": book.id})
            with lease.finish(again_in=backoff(lease.row.tries + 1, first=1, most=120)):
                return
        faults.point("pipeline.import.after_read")
        terms = _terms(document, language)
        with lease.database.transaction() as tx:
            earlier = _earlier_pages(tx, book)
        pages = editions.carry_over([page.segments for page in document.pages], earlier)
        with lease.finish() as tx:
            _stage(tx, book.id, document, pages, terms)
            _inherit_notes(tx, book)
            outbox.send(tx, Message(FinishImport(language), book.id, book.workspace_id, tx.now, trace=book.trace))
            faults.point("pipeline.import.before_commit")
        faults.point("pipeline.import.after_commit")

    def _read(
        self, book: Row, tries: int, file_id: str, sharing: Sequence[str], admit_ocr: Callable[[int], None]
    ) -> tuple[Document, str]:
        if tries >= self._settings.import_tries:
            raise Unreadable(
                "import_failed", "We could not read this file, for a fault on our side. Upload it again later."
            )
        faults.point("pipeline.import.before_read")
        with ExitStack() as stack:
            path = stack.enter_context(self._blobs.fetch(f"books/{file_id}/source"))
            notes = Path(stack.enter_context(TemporaryDirectory(prefix="octavo-"))) / "notes"
            self._copy_notes([it for it in (file_id, *sharing) if it != book.id], notes)
            options = {}
            with suppress(Missing), self._blobs.fetch(f"books/{file_id}/options") as given:
                options = json.loads(given.read_bytes())
            document = octavo_documents.read(
                path,
                name=book.file_name,
                language=book.source_language,
                notes=notes,
                encoding=options.get("encoding"),
                include=options.get("include", ()),
                admit_ocr=admit_ocr,
            )
            language = book.source_language or document.language
            if refusal := self._catalogue.refusal(book.tier_chosen_at and book.tier, language, book.target_language):
                raise Unreadable("language_pair", refusal)
            if notes.exists():
                self._blobs.put(f"books/{book.id}/notes", notes)
        return document, language

    def _copy_notes(self, book_ids: Sequence[str], to: Path) -> None:
        """What OCR or a converter made of the file for another book. A copy, since this book's reader may be newer."""
        for book_id in book_ids:
            with suppress(Missing), self._blobs.fetch(f"books/{book_id}/notes") as kept:
                shutil.copyfile(kept, to)
                return


def _terms(document: Document, language: str) -> list[tuple[str, int]]:
    """Only a convenience, so no failure here may hold up the book."""
    try:
        faults.point("pipeline.import.propose_terms")
        return glossary.propose((segment for page in document.pages for segment in page.segments), language)
    except Exception:
        log.exception("No terms could be proposed")
        return []


def _earlier_pages(tx: Transaction, book: Row) -> list[editions.EarlierPage]:
    if book.previous_book_id is None:
        return []
    rows = tx.all(
        """SELECT p.source, coalesce(p.translation, p.kept), p.by_hand, h.hand_segments
           FROM pages_view p JOIN hand_segments_view h USING (book_id, number) JOIN books b ON b.id = p.book_id
           WHERE b.id = %(id)s AND b.workspace_id = %(workspace)s AND coalesce(p.translation, p.kept) IS NOT NULL
           ORDER BY p.number""",
        id=book.previous_book_id,
        workspace=book.workspace_id,
    )
    return [editions.EarlierPage(*row) for row in rows]


def _inherit_notes(tx: Transaction, book: Row) -> None:
    """So that a revised edition spells its names as the paragraphs that it keeps do."""
    if book.previous_book_id:
        tx.execute(
            """INSERT INTO notes (book_id, notes) SELECT %(id)s, n.notes FROM notes n JOIN books b ON b.id = n.book_id
               WHERE b.id = %(previous)s AND b.workspace_id = %(workspace)s""",
            id=book.id,
            previous=book.previous_book_id,
            workspace=book.workspace_id,
        )


def _stage(tx: Transaction, book_id: str, document: Document, pages: list[editions.NewPage], terms: object) -> None:
    numbered = list(enumerate(zip(document.pages, pages, strict=True), 1))
    for start in range(0, len(numbered), 1000):
        sources = [
            {"book_id": book_id, "number": number, "chapter": read.chapter, "segments": read.segments, **vars(page)}
            for number, (read, page) in numbered[start : start + 1000]
        ]
        tx.upsert("sources", "book_id, number", sources)
    whole = [(number, page.kept) for number, (_, page) in numbered if page.kept and None not in page.kept]
    tx.upsert(
        "translations", "book_id, number", [{"book_id": book_id, "number": n, "segments": kept} for n, kept in whole]
    )
    tx.execute(
        """UPDATE details SET title = %(title)s, format = %(format)s, chapters = %(chapters)s, terms = %(terms)s,
                              cover = %(cover)s, cover_type = %(cover_type)s, report = %(report)s, notices = %(notices)s
           WHERE book_id = %(id)s""",
        id=book_id,
        title=document.title,
        format=document.format,
        chapters=Jsonb(document.chapters),
        terms=Jsonb(terms),
        report=document.report and Jsonb(asdict(document.report)),
        notices=document.report and Jsonb(document.report.notices),
        cover=document.cover and document.cover.content,
        cover_type=document.cover and document.cover.media_type,
    )
