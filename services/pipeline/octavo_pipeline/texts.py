"""Makes the stored text follow the decisions: accepts what was staged, and empties deleted books."""

from collections.abc import Mapping, Sequence

from octavo_database import Transaction, columns, records
from octavo_messaging import outbox
from octavo_messaging.envelope import Message
from octavo_pipeline.domain.change import Change

IMPORTS, PURGES = "pipeline_imports", "pipeline_purges"


class TextMissing(Exception):
    """No page may count as translated without its text, so the transaction must not commit."""


def store_translations(tx: Transaction, changes: Sequence[Change]) -> None:
    """Before the dispatches that hold the staged text are removed."""
    accepted = [(it.after.id, page.number, page.text_turn) for it in changes for page in it.accepted()]
    replace = "ON CONFLICT (book_id, number) DO UPDATE SET segments = excluded.segments, flags = excluded.flags"
    stored = accepted and tx.execute(
        f"""INSERT INTO translations SELECT a.book_id, a.page, staged.*
            FROM unnest(%(book)s::uuid[], %(page)s::int[], %(turn)s::int[]) a (book_id, page, turn),
                 LATERAL (SELECT segments, flags FROM dispatches
                          WHERE (book_id, page, turn) = (a.book_id, a.page, a.turn) AND segments IS NOT NULL OFFSET 0) staged
            {replace}""",
        **columns("book page turn", accepted),
    )
    if (stored or 0) != len(accepted):
        raise TextMissing


def rewrite(
    tx: Transaction, book_id: str, pages: Mapping[int, Sequence[str | None]], cause: str, author: str | None = None
) -> None:
    """New text for these pages: as their translation or, where there is none yet, as what they keep of an earlier edition."""
    if pages:
        tx.execute(
            """WITH new AS (SELECT * FROM json_to_recordset(%(pages)s::json) new (number int, segments json)),
                    translated AS (
                        UPDATE translations t
                        SET segments = new.segments, change_id = gen_random_uuid(), cause = %(cause)s, author = %(author)s
                        FROM new WHERE t.book_id = %(id)s AND t.number = new.number RETURNING t.number)
               UPDATE sources s SET kept = new.segments FROM new
               WHERE s.book_id = %(id)s AND s.number = new.number AND new.number NOT IN (SELECT number FROM translated)""",
            id=book_id,
            pages=records({"number": number, "segments": segments} for number, segments in pages.items()),
            cause=cause,
            author=author,
        )


def begin_import(tx: Transaction, command: Message[object]) -> None:
    name = outbox.attachment(tx, "api", command).get("name", "book")
    tx.execute(
        """WITH named AS (INSERT INTO details (book_id, file_name) VALUES (%(id)s, %(name)s))
           INSERT INTO imports (id, workspace_id) VALUES (%(id)s, %(workspace)s)""",
        id=command.key,
        name=name,
        workspace=command.workspace_id,
    )
    tx.notify(IMPORTS)


def prepare_redo(tx: Transaction, command: Message[object], pages: list[int]) -> None:
    note = outbox.attachment(tx, "api", command).get("note")
    tx.execute(
        "UPDATE sources SET note = %(note)s, kept = NULL WHERE book_id = %(id)s AND number = ANY(%(pages)s::int[])",
        note=note,
        id=command.key,
        pages=pages,
    )


def remove_unneeded(tx: Transaction, changes: Sequence[Change]) -> None:
    ended = [it.after.id for it in changes if it.import_ended]
    deleted = [it.after.id for it in changes if it.deleted]
    if ended:  # first, as it waits for an importer that is just staging, and fences one that is still reading
        tx.execute("DELETE FROM imports WHERE id = ANY(%(ids)s::uuid[])", ids=ended)
        tx.notify(IMPORTS)  # books that share its file have waited for it
    if finished := [it.after.id for it in changes if it.finished]:  # an accepted page's draft shows what was edited
        tx.execute(
            """DELETE FROM drafts d WHERE book_id = ANY(%(ids)s::uuid[])
               AND turn IS DISTINCT FROM (SELECT text_turn FROM pages WHERE (book_id, number) = (d.book_id, d.number))""",
            ids=finished,
        )
    if deleted:
        for table in ("details", "sources", "translations", "pages"):
            tx.execute(f"DELETE FROM {table} WHERE book_id = ANY(%(ids)s::uuid[])", ids=deleted)
        tx.execute("INSERT INTO purges (id) SELECT unnest(%(ids)s::uuid[])", ids=deleted)
        tx.notify(PURGES)
