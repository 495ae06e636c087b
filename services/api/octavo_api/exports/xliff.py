"""The book as XLIFF for an editor's own tools, and their edits back."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import Response

from octavo_api import commands
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.comments import xliff_notes
from octavo_api.exports.responses import TemporaryFile, file_name
from octavo_api.exports.schemas import SkippedEdit, XliffReport
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Repeats
from octavo_api.web.problems import Problem, not_found
from octavo_database import Transaction
from octavo_documents import Unreadable, sandbox
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.book_commands import EditPages
from octavo_segments.versions import version

XLIFF = "application/xliff+xml"
_PAGES_PER_READ = 200
_ROUNDS = 5


def _page_lines(tx: Transaction, book: Book, after: int) -> str | None:
    """As text, so that this process parses none of it."""
    lines: str | None = tx.value(
        f"""SELECT string_agg(translate(json_build_array(number, source, coalesce(translation, kept), hand_segments,
                                                         {xliff_notes.OF_PAGE})::text,
                                        E'\\n', ' ') || E'\\n', '' ORDER BY number)
           FROM (SELECT * FROM pipeline.pages_view WHERE book_id = %(id)s AND number BETWEEN %(first)s AND %(last)s) p
                JOIN pipeline.hand_segments_view USING (book_id, number)""",
        id=book.id,
        first=after + 1,
        last=after + _PAGES_PER_READ,
    )
    return lines


async def _in_child(api: Api, book: Book, folder: Path, job: str, **arguments: object) -> Any:
    """Runs a function of `xliff_jobs` on the book's text as it is now. It writes to `out` in the folder."""
    async with api.export_turns.of(book.workspace_id), api.exports:
        with (folder / "pages").open("w", encoding="utf-8") as file:
            for after in range(0, book.pages.total, _PAGES_PER_READ):
                if not (lines := await api.run(_page_lines, book, after)):
                    raise not_found("book")
                await asyncio.to_thread(file.write, lines)
        name, files = f"octavo_api.exports.xliff_jobs:{job}", {"path": folder / "pages", "out": folder / "out"}
        try:
            return await asyncio.to_thread(sandbox.run, name, book_id=book.id, **files, **arguments)
        except Unreadable as problem:
            raise Problem(422, problem.code, problem.message) from None


@requires(Permission.READ)
async def export_xliff(api: Context, actor: Caller, book: OwnBook) -> Response:
    """Source and translation as XLIFF 2, with the comments as notes."""
    books.require_pages(book)
    with ExitStack() as stack:
        folder = TemporaryDirectory(prefix="octavo-")
        path = Path(stack.enter_context(folder))
        languages = {"source_language": book.source_language, "target_language": book.target_language}
        await _in_child(api, book, path, "export", **languages)
        response = TemporaryFile(path / "out", media_type=XLIFF, filename=file_name(book, "xlf"))
        response.folder = folder
        stack.pop_all()
        return response


@requires(Permission.CORRECT)
async def correct_from_xliff(
    api: Api,
    actor: Actor,
    book: Book,
    content: AsyncIterator[bytes],
    repeats: Repeats,
    response: Response,
    *,
    overwrite: bool,
) -> XliffReport:
    books.require_pages(book)
    report = XliffReport()
    with TemporaryDirectory(prefix="octavo-") as name:
        folder, digest = Path(name), hashlib.sha256()
        with (folder / "file").open("wb") as file:
            async for chunk in content:
                digest.update(chunk)
                file.write(chunk)
        async with repeats.identify(book.workspace_id, (digest.hexdigest(), overwrite)) as request_id:
            for rounds_left in reversed(range(_ROUNDS)):
                plan = await _in_child(api, book, folder, "plan", file=folder / "file", overwrite=overwrite)
                report.unchanged_segments = max(0, plan["unchanged"] - report.changed_segments)
                report.skipped_segments = plan["skipped"]
                report.skipped = [SkippedEdit(**it) for it in plan["listed"]]
                try:
                    await _send(api, book, folder / "out", request_id, report, response)
                    break
                except Problem as refusal:  # somebody saved one of its pages just now, so what is left is planned again
                    if refusal.code != "edit_conflict" or not rounds_left:
                        raise
            async with api.turns.of(book.workspace_id):
                report.new_comments, refused = await api.run(xliff_notes.add, actor, book, folder / "notes")
            report.skipped_comments = refused + plan["notes_cut"]
    report.changed_pages = sorted(set(report.changed_pages))
    return report


async def _send(api: Api, book: Book, plan: Path, request_id: str, report: XliffReport, response: Response) -> None:
    """One command at a time. Once the pipeline is late, the rest are left for it with no more waiting."""
    with plan.open("rb") as lines:
        for edits, segments in map(json.loads, lines):
            command, command_id = EditPages(list(map(int, edits))), derived_id(request_id, version(edits))
            async with api.turns.of(book.workspace_id):
                await api.run(commands.send, command, book.id, book.workspace_id, command_id, edits)
            if response.status_code != 202 and not await commands.outcome(api, command, book.id, command_id):
                books.on_its_way(response, book.id)
            report.changed_pages += command.pages
            report.changed_segments += segments
