"""Adds a batch of events to the figures, in the transaction that moves their cursors."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from octavo_analytics.domain.figures import Book, Cell, Figures, of_books, of_wallets
from octavo_database import Database, Transaction, records
from octavo_messaging.envelope import Message

_ADDITIONS = ", ".join(f"{field.name} = figures.{field.name} + excluded.{field.name}" for field in fields(Figures))


def count_book_events(tx: Transaction, events: list[Message[Any]]) -> None:
    books = {event.key: Book() for event in events}
    rows = tx.all(
        "SELECT id, source_language, target_language, started_at, completed FROM books WHERE id = ANY(%(ids)s::uuid[])",
        ids=list(books),
    )
    stored = {book_id: values for book_id, *values in rows}
    books |= {book_id: Book(*values) for book_id, values in stored.items()}
    _add(tx, of_books(books, events))
    tx.upsert(
        "books", "id", [{"id": id, **vars(book)} for id, book in books.items() if book != Book(*stored.get(id, ()))]
    )


def count_wallet_events(tx: Transaction, events: list[Message[Any]]) -> None:
    _add(tx, of_wallets(events))


def _add(tx: Transaction, cells: Mapping[Cell, Figures]) -> None:
    if cells:
        tx.execute(
            f"""INSERT INTO figures SELECT * FROM json_populate_recordset(NULL::figures, %(rows)s::json)
                ON CONFLICT ({", ".join(Cell._fields)}) DO UPDATE SET {_ADDITIONS}""",
            rows=records(cell._asdict() | vars(cells[cell]) for cell in sorted(cells)),  # one order, so no deadlock
        )


def record_gpu_price(database: Database, hour_micros: int) -> None:
    """The first price on record also covers the days before it."""
    with database.transaction() as tx:
        tx.execute(
            """INSERT INTO gpu_prices
               SELECT CASE WHEN EXISTS (SELECT FROM gpu_prices) THEN current_date ELSE 'epoch' END, %(price)s
               WHERE %(price)s IS DISTINCT FROM (SELECT hour_micros FROM gpu_prices ORDER BY since DESC LIMIT 1)
               ON CONFLICT (since) DO UPDATE SET hour_micros = excluded.hour_micros""",
            price=hour_micros,
        )
