"""Which series a book is in, and the guide that a series has for each language."""

from dataclasses import dataclass, replace

from octavo_api.guides import store as guide_store
from octavo_api.guides.store import Entries, Part
from octavo_api.notes import store as note_store
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import identifier
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id


def hold(tx: Transaction, workspace_id: str, series_id: str) -> None:
    """It is the workspace's, and cannot be deleted until the transaction ends."""
    query = "SELECT id FROM series WHERE (id, workspace_id) = (%(id)s, %(workspace)s) FOR KEY SHARE"
    if not tx.value(query, id=identifier(series_id, "series"), workspace=workspace_id):
        raise not_found("series")


def join(tx: Transaction, workspace_id: str, book_id: str, series_id: str | None) -> None:
    """With the books in other languages that were made from the same upload, since they are one volume."""
    if series_id is not None:
        hold(tx, workspace_id, series_id)
    tx.execute(
        """UPDATE uploads SET series_id = %(series)s
           WHERE coalesce(file_id, id) = (SELECT file_id FROM files_view WHERE book_id = %(id)s)""",
        series=series_id and identifier(series_id, "series"),
        id=book_id,
    )


@dataclass(frozen=True)
class _SeriesPart(Part):
    guide: "SeriesGuide"

    def lock(self, tx: Transaction) -> Entries:
        self.guide.create(tx)
        return super().lock(tx)


@dataclass(frozen=True)
class SeriesGuide:
    """A row of `guides` like a book's, so it has the same versions, merging and limits."""

    workspace_id: str
    series_id: str
    language: str

    @property
    def id(self) -> str:
        return derived_id(self.series_id, self.language)

    def create(self, tx: Transaction) -> None:
        hold(tx, self.workspace_id, self.series_id)
        tx.execute(
            "INSERT INTO guides (id, series_id, language) VALUES (%(id)s, %(series)s, %(language)s) ON CONFLICT DO NOTHING",
            id=self.id,
            series=self.series_id,
            language=self.language,
        )

    @property
    def glossary(self) -> Part:
        return _SeriesPart(**vars(guide_store.glossary_part(self.id, self.language, of_book=False)), guide=self)

    @property
    def style(self) -> Part:
        return _SeriesPart(**vars(replace(guide_store.style_part(self.id), of_book=False)), guide=self)

    @property
    def notes(self) -> Part:
        def read(tx: Transaction) -> Entries:
            stored = tx.value("SELECT corrections FROM guides WHERE id = %(id)s", id=self.id)
            return dict(sorted((stored or {}).items()))

        def write(tx: Transaction, entries: Entries) -> None:
            note_store.check_size({}, entries)
            tx.execute("UPDATE guides SET corrections = %(entries)s WHERE id = %(id)s", id=self.id, entries=entries)

        return _SeriesPart(self.id, False, "notes", note_store.TITLE, read, write, self)

    def notes_and_outranked(self, tx: Transaction) -> tuple[Entries, dict[str, str]]:
        entries = self.notes.read(tx)
        terms = guide_store.get_glossary(tx, self.workspace_id, self.language) | self.glossary.read(tx)
        return entries, note_store.outranked(entries, terms)
