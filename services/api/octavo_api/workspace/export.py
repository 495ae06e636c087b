"""All that a workspace has, as one archive of ordinary files."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from pathlib import PurePath

from fastapi import Response

import octavo_blobs
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.exports.downloads import written
from octavo_api.invoices import files as invoice_files
from octavo_api.invoices.service import OF_WORKSPACE
from octavo_api.wallet import statement
from octavo_api.web import attachments
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem
from octavo_database import Transaction
from octavo_translation import glossary

Pieces = AsyncIterator[tuple[str, bytes]]
_ROWS_AT_ONCE, _CHUNK_BYTES = 500, 1 << 20
# Each query gives its rows in a fixed order. Secrets (the digests of keys, webhooks' signing keys) are left out.
_OF_WORKSPACE = {
    "workspace": """SELECT id, name, created_at, (SELECT details FROM billing_details WHERE workspace_id = id) AS billing_details,
                           (SELECT address FROM mail_settings WHERE workspace_id = id) AS notification_address
                    FROM workspaces WHERE id = %(id)s""",
    "people": "SELECT email, role, book_ids, created_at FROM members WHERE workspace_id = %(id)s ORDER BY created_at, id",
    "keys": """SELECT name, role, book_ids, created_at, last_used_at FROM api_keys
               WHERE workspace_id = %(id)s ORDER BY created_at, id""",
    "webhooks": "SELECT url, kinds, created_at FROM webhook_endpoints WHERE workspace_id = %(id)s ORDER BY created_at, id",
    "activity": """SELECT created_at, actor, action, subject, book_id, amount_micros FROM activity
                   WHERE workspace_id = %(id)s ORDER BY created_at, id""",
    "notifications": """SELECT time, kind, book_id, data FROM notifier.notifications_view
                        WHERE workspace_id = %(id)s ORDER BY time, id""",
    "series": "SELECT id, name, created_at FROM series WHERE workspace_id = %(id)s ORDER BY created_at, id",
}
_OF_BOOK = {
    "pages": "SELECT number, chapter, state, source, translation FROM pipeline.pages_view WHERE book_id = %(id)s ORDER BY number",
    "history": """SELECT number AS page, written_at, author, cause, segments AS translation FROM pipeline.page_history_view
                  WHERE book_id = %(id)s ORDER BY number, position""",
    "comments": """SELECT id, page, segment, reply_to, author, text, created_at, resolved_at FROM comments
                   WHERE book_id = %(id)s ORDER BY created_at, id""",
    "approvals": "SELECT page, approved_by, approved_at FROM approvals WHERE book_id = %(id)s ORDER BY page",
    "notes": "SELECT notes FROM pipeline.notes_view WHERE book_id = %(id)s",
    "events": "SELECT sequence, time, type, data FROM pipeline.events_view WHERE key = %(id)s ORDER BY sequence",
}
_GUIDES = "SELECT series_id, language, glossary, style, formality, corrections AS notes, metadata FROM guides"


def _rows(tx: Transaction, query: str, owner_id: str, skipped: int) -> str | None:
    """As text, so that this process parses none of it."""
    page = f"SELECT string_agg(to_jsonb(r)::text, E',\\n') FROM ({query} OFFSET %(skipped)s LIMIT {_ROWS_AT_ONCE}) r"
    rows: str | None = tx.value(page, id=owner_id, skipped=skipped)
    return rows


async def _tables(api: Api, folder: str, queries: dict[str, str], owner_id: str) -> Pieces:
    for name, query in queries.items():
        path, skipped = f"{folder}{name}.json", 0
        while rows := await api.run(_rows, query, owner_id, skipped):
            yield path, f"{',' if skipped else '['}\n{rows}".encode()
            skipped += _ROWS_AT_ONCE
        if skipped:
            yield path, b"\n]\n"


async def _guides(api: Api, folder: str, which: str, owner_id: str) -> Pieces:
    for row in await api.run(lambda tx: tx.all(f"{_GUIDES} WHERE {which}", id=owner_id)):
        place = f"{folder}series/{row.series_id}/{row.language}/" if row.series_id else folder
        for language, terms in row.glossary.items():
            yield f"{place}glossary.{language}.csv", (await asyncio.to_thread(glossary.write_csv, terms)).encode()
        rest = {name: getattr(row, name) for name in ("style", "formality", "notes", "metadata")}
        yield f"{place}guide.json", json.dumps(rest, ensure_ascii=False, indent=2).encode()


async def _blob(api: Api, path: str, key: str) -> Pieces:
    with suppress(octavo_blobs.Missing), closing((await asyncio.to_thread(api.blobs.open, key)).content) as file:
        while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
            yield path, chunk


def _safe(name: str) -> str:
    """As a part of a path, on any system."""
    return re.sub(r"[^\w .,()'-]", "_", name).encode()[:100].decode(errors="ignore").strip(" .")


async def _book(api: Api, book: Book) -> AsyncIterator[Pieces | tuple[str, bytes]]:
    folder = f"books/{_safe(book.title)} ({book.target_language}) {book.id}/"
    yield f"{folder}book.json", book.model_dump_json(indent=2).encode()
    extension = _safe(PurePath(book.file_name).suffix) or book.format or "bin"
    yield _blob(api, f"{folder}original.{extension}", f"books/{book.file_id}/source")
    yield _tables(api, folder, _OF_BOOK, book.id)
    yield _guides(api, folder, "id = %(id)s", book.id)
    if cover := await api.look_up("SELECT content, media_type FROM covers WHERE book_id = %(id)s", id=book.id):
        yield f"{folder}cover.{cover.media_type.partition('/')[2]}", cover.content
    if book.pages.translated:
        try:
            file = await written(api, book, None)
        except Problem as problem:
            if problem.status_code == 503:
                raise
            yield f"{folder}translation-not-made.txt", f"{problem.detail}\nIts text is in pages.json.\n".encode()
        else:
            yield _blob(api, f"{folder}translation.{file.result['extension']}", file.blob)


async def _parts(api: Api, actor: Actor) -> AsyncIterator[Pieces | tuple[str, bytes]]:
    own = actor.workspace_id
    yield _tables(api, "", _OF_WORKSPACE, own)
    yield _guides(api, "", "id = %(id)s", own)
    yield _guides(api, "", "series_id IN (SELECT id FROM series WHERE workspace_id = %(id)s)", own)
    yield "statement.csv", await api.run(statement.as_csv, own)
    async for name, content in invoice_files.each(api, await api.run(lambda tx: tx.all(OF_WORKSPACE, workspace=own))):
        yield f"invoices/{name}", content
    for book_id in await api.run(lambda tx: tx.values("SELECT id FROM uploads WHERE workspace_id = %(id)s", id=own)):
        try:
            book = await books.look_up(api, actor, book_id)
        except Problem as problem:
            if problem.status_code != 404:  # or else it was deleted meanwhile
                raise
            continue
        async for part in _book(api, book):
            yield part


async def _pieces(api: Api, actor: Actor) -> Pieces:
    async for part in _parts(api, actor):
        if isinstance(part, tuple):
            yield part
        else:
            async for piece in part:
                yield piece


@requires(Permission.MANAGE)
async def export_workspace(api: Context, actor: Caller) -> Response:
    """A zip of the originals, translations, glossaries, history, statement and invoices. It is sent as it is made."""
    return attachments.zip_file(f"workspace-{actor.workspace_id}.zip", _pieces(api, actor))
