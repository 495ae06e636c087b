"""A file is made once. It is kept under a digest of all that goes into it, and everybody who asks for it waits for that row."""

import asyncio
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import octavo_blobs
import octavo_documents
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.web.changes import POLL_SECONDS
from octavo_api.web.context import Api
from octavo_api.web.problems import Problem, not_found, too_many
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id

_MOST_WAITING = 100
_CONTENT = ("publication", "cover_version", "details", "text_version", "inputs", "pages")
"""Arguments that change with the book. A file that differs only in these replaces the earlier one."""
# Every change to a translation or an approval moves its time, so this changes with them and reads no text.
_TEXT_VERSION = """
    SELECT (SELECT (count(*), sum(extract(epoch FROM written_at))) FROM pipeline.page_history_view
            WHERE book_id = %(id)s AND position IS NULL)::text
        || (SELECT (count(*), sum(extract(epoch FROM approved_at))) FROM approvals WHERE book_id = %(id)s)::text
"""


@dataclass(frozen=True)
class Rendering:
    id: str
    blob: str
    result: dict[str, Any]


@cache
def _writers_version() -> str:
    """So that no file of an earlier release is handed out."""
    files = sorted(it for it in Path(octavo_documents.__file__).parent.rglob("*") if it.suffix in (".py", ".typ"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def _ask(tx: Transaction, book: Book, key: str, request: Mapping[str, Any], days: float) -> dict[str, Any] | None:
    """Its result, once it has one."""
    row = tx.first("SELECT result, lease_id FROM renderings WHERE id = %(id)s FOR UPDATE", id=key)
    if row is None:
        _add(tx, book, key, request)
    if row is None or row.result is None or row.lease_id:  # with a result and a lease, it is being removed
        return None
    if "problem" not in row.result:
        tx.execute(
            "UPDATE renderings SET due_at = now() + %(days)s * interval '1 day' WHERE id = %(id)s", id=key, days=days
        )
    return dict(row.result)


def _add(tx: Transaction, book: Book, key: str, request: Mapping[str, Any]) -> None:
    if not tx.value("SELECT id FROM uploads WHERE id = %(id)s FOR KEY SHARE", id=book.id):
        raise not_found("book")
    waiting = "SELECT count(*) FROM renderings WHERE workspace_id = %(id)s AND result IS NULL"
    if tx.value(waiting, id=book.workspace_id) >= _MOST_WAITING:
        raise too_many(f"This workspace has {_MOST_WAITING} files waiting to be made.", 10)
    options = {name: value for name, value in request.items() if name not in _CONTENT}
    tx.execute(
        """INSERT INTO renderings (id, book_id, workspace_id, variant, blob, request)
           VALUES (%(id)s, %(book)s, %(workspace)s, %(variant)s, %(blob)s, %(request)s) ON CONFLICT DO NOTHING""",
        id=key,
        book=book.id,
        workspace=book.workspace_id,
        variant=derived_id(json.dumps(options, sort_keys=True)),
        blob=_blob(book, key),
        request=dict(request),
    )


def _blob(book: Book, key: str) -> str:
    return f"books/{book.id}/renderings/{key}"


def is_stored(api: Api, blob: str) -> bool:
    try:
        api.blobs.open(blob).content.close()
    except octavo_blobs.Missing:
        return False
    return True


async def of_files(api: Api, book: Book, job: str, inputs: Mapping[str, Rendering], **arguments: Any) -> Rendering:
    """The file that a job of the sandbox writes. `inputs` are its arguments that are earlier renderings."""
    request = {"job": job, "inputs": {name: it.blob for name, it in inputs.items()}, **arguments}
    key = derived_id(book.id, _writers_version(), json.dumps(request, sort_keys=True))
    with api.changes.watch(key) as wait:
        while True:
            if (result := await api.run(_ask, book, key, request, api.settings.export_days)) is None:
                await wait(POLL_SECONDS)
            elif "problem" in result:
                await books.reload(api, book)  # a 404, if it was deleted meanwhile
                raise Problem(*result["problem"])
            elif await asyncio.to_thread(is_stored, api, _blob(book, key)):
                return Rendering(key, _blob(book, key), result)
            else:  # as after the database was restored
                await api.run(
                    lambda tx: tx.execute("DELETE FROM renderings WHERE id = %(id)s AND lease_id IS NULL", id=key)
                )


async def of_book(api: Api, book: Book, job: str, *, of_translation: bool = True, **arguments: Any) -> Rendering:
    """The same for a job that reads the book's file and its text. Its result also counts the `untranslated` pages."""
    books.require_pages(book)
    version = of_translation and await api.run(lambda tx: tx.value(_TEXT_VERSION, id=book.id))
    languages = {"source_language": book.source_language, "target_language": book.target_language}
    return await of_files(api, book, job, {}, file_id=book.file_id, text_version=version, **languages, **arguments)
