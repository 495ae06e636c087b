"""What a customer has set for an edition: on the book, else on its series, else on the workspace."""

from dataclasses import dataclass, replace
from typing import Any

from octavo_api.books.schemas import Book
from octavo_api.guides.store import Entries, Part
from octavo_api.series import store as series_store
from octavo_api.web.problems import not_found
from octavo_database import Row, Transaction
from octavo_documents.publication import Publication
from octavo_messaging.envelope import derived_id


def part(owner_id: str, *, of_book: bool) -> Part:
    def read(tx: Transaction) -> Entries:
        return dict(tx.value("SELECT metadata FROM guides WHERE id = %(id)s", id=owner_id) or {})

    def write(tx: Transaction, entries: Entries) -> None:
        tx.execute("UPDATE guides SET metadata = %(entries)s WHERE id = %(id)s", id=owner_id, entries=entries)

    return Part(owner_id, of_book, "metadata", "The metadata", read, write)


def add_series(tx: Transaction, workspace_id: str, series_id: str) -> None:
    """The row for its defaults, which goes with it."""
    series_store.hold(tx, workspace_id, series_id)
    tx.execute("INSERT INTO guides (id, series_id) VALUES (%(id)s, %(id)s) ON CONFLICT DO NOTHING", id=series_id)


@dataclass(frozen=True)
class Edition:
    first_id: str
    defaults: dict[str, Any]
    own: Entries
    cover: Row
    """The uploaded one, without its content."""

    def publication(self, *, bilingual: bool = False) -> Publication:
        """The renderer fills in when it was modified. A bilingual edition is another product, so it has no ISBN."""
        identifier = derived_id(self.first_id, "bilingual edition" if bilingual else "edition")
        found = Publication(f"urn:uuid:{identifier}", modified="", **self.defaults | self.own)
        return replace(found, isbn="", print_isbn="") if bilingual else found


def load(tx: Transaction, book: Book) -> Edition:
    owners = [book.workspace_id, book.series_id, book.id]
    query = "SELECT id, metadata, first_edition_id FROM guides WHERE id = ANY(%(ids)s::uuid[])"
    rows = {row.id: row for row in tx.all(query, ids=owners)}
    workspace, series, own = (dict(rows[owner].metadata if owner in rows else ()) for owner in owners)
    first_id = (book.id in rows and rows[book.id].first_edition_id) or book.id
    cover = tx.first("SELECT version, media_type, width, height FROM covers WHERE book_id = %(id)s", id=book.id)
    return Edition(first_id, {"published": book.created_at.date().isoformat()} | workspace | series, own, cover)


def set_cover(tx: Transaction, book_id: str, cover: dict[str, Any]) -> None:
    if not tx.value("SELECT id FROM uploads WHERE id = %(id)s FOR KEY SHARE", id=book_id):
        raise not_found("book")
    tx.execute(
        """INSERT INTO covers AS c (book_id, media_type, width, height, content, thumbnail)
           VALUES (%(id)s, %(media_type)s, %(width)s, %(height)s, %(content)s, %(thumbnail)s)
           ON CONFLICT (book_id) DO UPDATE SET (version, media_type, width, height, content, thumbnail) = (
               excluded.version, excluded.media_type, excluded.width, excluded.height, excluded.content, excluded.thumbnail)
           WHERE c.content <> excluded.content""",
        id=book_id,
        **cover,
    )


def inherit(tx: Transaction, book_id: str, previous_book_id: str) -> None:
    """A revised edition is the same product, so a shop takes it as an update."""
    values = {"id": book_id, "previous": previous_book_id}
    tx.execute(
        """INSERT INTO guides (id, book_id, metadata, first_edition_id)
           SELECT %(id)s, %(id)s, coalesce(g.metadata, '{}'), coalesce(g.first_edition_id, u.id)
           FROM uploads u LEFT JOIN guides g USING (id) WHERE u.id = %(previous)s
           ON CONFLICT (id) DO UPDATE SET metadata = excluded.metadata, first_edition_id = excluded.first_edition_id""",
        **values,
    )
    tx.execute(
        """INSERT INTO covers SELECT %(id)s, version, media_type, width, height, content, thumbnail
           FROM covers WHERE book_id = %(previous)s""",
        **values,
    )
