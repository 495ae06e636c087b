"""Makes the files that `renderings` has asked for, and removes those that are no longer wanted. Any replica may."""

import json
import logging
from contextlib import ExitStack, suppress
from datetime import UTC
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import octavo_blobs
from octavo_api.review.approvals import extent_of_review
from octavo_api.web.context import Api
from octavo_api.web.problems import Problem, not_found
from octavo_database import Row, Transaction, transient
from octavo_database.leases import Lease, LeasedWork, LeaseLost
from octavo_documents import Unreadable, sandbox
from octavo_documents.json_lines import write_lines
from octavo_documents.model import UNPLACED
from octavo_runtime import faults

log = logging.getLogger(__name__)
_TRIES = 10
"""Crashes and outages say nothing of the file, so many may pass before it is given up."""
_TRIES_AFTER_ERROR = 3
_FAILED = 500, "export_failed", "We could not make this file, for a fault on our side. Try again later."
_PROBLEM_SECONDS = 10
"""Long enough for all who wait to hear of it. Whoever asks later gets a new try."""
_REPLACED_SECONDS = 600
"""A download of the earlier file may be under way."""
# Removals first, and then each workspace's oldest, unless it already has its share of the places.
_DUE = """
    SELECT id FROM renderings r WHERE due_at <= now() AND (result IS NOT NULL OR book_id IS NULL OR (
        id = (SELECT id FROM renderings WHERE workspace_id = r.workspace_id AND result IS NULL ORDER BY due_at LIMIT 1)
        AND (SELECT count(*) FROM renderings WHERE workspace_id = r.workspace_id AND result IS NULL AND due_at > now()) < {share}))
    ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED
"""


def install(api: Api) -> None:
    node, places = api.node, api.settings.export_concurrency
    due = _DUE.format(share=max(1, places - 1))
    LeasedWork(
        node.service,
        node.database,
        "renderings",
        partial(_work, api),
        concurrency=places,
        poll_seconds=2,
        candidates=due,
    )


def _work(api: Api, lease: Lease) -> None:
    row = lease.row
    if row.result is not None or row.book_id is None:
        api.blobs.delete(row.blob)
        with lease.finish(0) as tx:
            tx.execute("DELETE FROM renderings WHERE id = %(id)s", id=row.id)
            tx.notify("changes", row.id)
        return
    with lease.fenced() as tx:
        tx.execute("UPDATE renderings SET tries = tries + 1 WHERE id = %(id)s", id=row.id)
    try:
        result = _render(api, row)
    except Problem as problem:
        result = {"problem": [problem.status_code, problem.code, problem.detail]}
    except Exception as error:
        log.exception("A file could not be made", extra={"book_id": row.book_id})
        if transient(error) or row.tries + 1 < _TRIES_AFTER_ERROR:
            with lease.finish(again_in=1):
                return
        result = {"problem": _FAILED}
    faults.point("api.rendering.before_commit")
    try:
        _finish(api, lease, result)
    except LeaseLost:
        with lease.database.transaction() as tx:
            wanted = tx.value("SELECT true FROM renderings WHERE id = %(id)s", id=row.id)
        if not wanted:  # its book was deleted while this process stood still
            api.blobs.delete(row.blob)


def _finish(api: Api, lease: Lease, result: dict[str, Any]) -> None:
    row = lease.row
    with lease.finish(_PROBLEM_SECONDS if "problem" in result else api.settings.export_days * 86_400) as tx:
        tx.execute("UPDATE renderings SET result = %(result)s WHERE id = %(id)s", id=row.id, result=result)
        tx.execute(
            """UPDATE renderings SET due_at = least(due_at, now() + %(seconds)s * interval '1s') WHERE id IN (
                   SELECT id FROM renderings WHERE (book_id, variant) = (%(book)s, %(variant)s) AND created_at < %(made)s
                   AND result IS NOT NULL AND lease_id IS NULL FOR UPDATE SKIP LOCKED)""",
            seconds=_REPLACED_SECONDS,
            book=row.book_id,
            variant=row.variant,
            made=row.created_at,
        )
        tx.notify("changes", row.id)


def _stored(tx: Transaction, book_id: str, arguments: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The arguments that are too large for a request, or that depend on when it is carried out."""
    found: dict[str, Any] = {}
    if "file_id" in arguments:
        query = "SELECT source, translation FROM pipeline.pages_view WHERE book_id = %(id)s ORDER BY number"
        found["pages"] = write_lines(folder / "pages", map(tuple, tx.stream(query, id=book_id)))
        if not found["pages"].stat().st_size:
            raise not_found("book")
    if arguments.get("publication"):
        now = {"modified": f"{tx.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}", "review": extent_of_review(tx, book_id)}
        found["publication"] = arguments["publication"] | now
    if arguments.get("cover_version") and (
        cover := tx.value("SELECT content FROM covers WHERE book_id = %(id)s", id=book_id)
    ):
        found["cover"] = folder / "cover"
        found["cover"].write_bytes(cover)
    return found


def _render(api: Api, row: Row) -> dict[str, Any]:
    if row.tries >= _TRIES:
        raise Problem(*_FAILED)
    with ExitStack() as stack:
        folder, request = Path(stack.enter_context(TemporaryDirectory(prefix="octavo-"))), dict(row.request)
        with api.node.database.transaction() as tx:
            request |= _stored(tx, row.book_id, request, folder)
        job, blobs, file_id = request.pop("job"), request.pop("inputs"), request.pop("file_id", None)
        arguments = {name: value for name, value in request.items() if not name.endswith("_version")}
        if file_id:
            blobs, arguments["notes"] = {"path": f"books/{file_id}/source"}, None
            with suppress(octavo_blobs.Missing):
                arguments["notes"] = stack.enter_context(api.blobs.fetch(f"books/{row.book_id}/notes"))
        arguments |= {name: stack.enter_context(api.blobs.fetch(blob)) for name, blob in blobs.items()}
        (out := folder / "out").touch()
        try:
            result = sandbox.run(job, out=out, **arguments)
        except Unreadable as problem:
            if problem.code == UNPLACED:
                log.error("Translated text has no place in its file", extra={"book_id": row.book_id})
            raise Problem(500 if problem.code == UNPLACED else 422, problem.code, problem.message) from None
        faults.point("api.rendering.before_store")
        api.blobs.put(row.blob, out)
        if file_id:
            lines = stack.enter_context(arguments["pages"].open("rb"))
            result["untranslated"] = sum(done is None for _, done in map(json.loads, lines))
    return result
