"""Glossaries and style notes. The dispatcher reads them as it sends each page, so a change applies from the next one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import UploadFile

from octavo_api.web import rate_limits, turns
from octavo_api.web.problems import Conflict, Problem, too_many
from octavo_api.web.versions import EditConflict
from octavo_database import Transaction
from octavo_documents import Unreadable
from octavo_documents.text_encoding import decode
from octavo_segments.versions import merge, version
from octavo_translation import glossary

Entries = dict[str, Any]
_VERSIONS_KEPT = 20
_TERMS_PER_SECOND, _BURST_SECONDS = 2000, 100


@dataclass(frozen=True)
class Part:
    """A mapping in a row of `guides` that people edit. It has a version of its own, and merges key by key."""

    guide_id: str
    """A book's ID, or a workspace's."""
    of_book: bool
    name: str
    title: str
    """For messages: "The glossary"."""
    read: Callable[[Transaction], Entries]
    write: Callable[[Transaction, Entries], None]
    """The row exists, and is locked. It raises a `Problem` if the merged entries are past a limit."""

    def save(self, tx: Transaction, yours: Entries, seen: str | Mapping[str, Any] | None) -> Entries:
        """Stores `yours`, merged with all changes since `seen`, or raises `EditConflict`. With None, it overwrites.

        `seen` is a version, or the entries that were shown: a form with only some of them then leaves the rest alone.
        """
        stored = self.lock(tx)
        present = version(stored)
        base = stored if seen is None or seen == present else self.earlier(tx, seen) if isinstance(seen, str) else seen
        merged, keys = merge(base, yours, stored)
        if keys:
            conflicts = [Conflict(key=key, yours=yours.get(key), theirs=stored.get(key)) for key in keys]
            raise EditConflict(self.title, conflicts, merged, present)
        if merged != stored:
            self.write(tx, merged)
            self.keep(tx, present, stored)
        return merged

    def lock(self, tx: Transaction) -> Entries:
        """The entries, which nobody else can change until the transaction ends."""
        tx.execute(
            "INSERT INTO guides (id, book_id) VALUES (%(id)s, %(book)s) ON CONFLICT (id) DO UPDATE SET id = guides.id WHERE false",
            id=self.guide_id,
            book=self.guide_id if self.of_book else None,
        )
        return self.read(tx)

    def earlier(self, tx: Transaction, seen: str) -> Entries | None:
        query = "SELECT content FROM guide_versions WHERE (guide_id, part, version) = (%(id)s, %(part)s, %(version)s)"
        content: Entries | None = tx.value(query, id=self.guide_id, part=self.name, version=seen)
        return content

    def keep(self, tx: Transaction, replaced: str, content: Entries) -> None:
        """Remembers a version, to merge a later save against."""
        own = {"id": self.guide_id, "part": self.name}
        tx.execute(
            """INSERT INTO guide_versions VALUES (%(id)s, %(part)s, %(version)s, %(content)s, clock_timestamp())
               ON CONFLICT (guide_id, part, version) DO UPDATE SET replaced_at = excluded.replaced_at""",
            version=replaced,
            content=content,
            **own,
        )
        tx.execute(
            """DELETE FROM guide_versions WHERE (guide_id, part) = (%(id)s, %(part)s) AND version IN (
                   SELECT version FROM guide_versions WHERE (guide_id, part) = (%(id)s, %(part)s)
                   ORDER BY replaced_at DESC OFFSET %(kept)s)""",
            kept=_VERSIONS_KEPT,
            **own,
        )


def _limit_rate(tx: Transaction, terms: int) -> None:
    """The dispatcher, which all workspaces share, indexes a glossary anew after each change."""
    name = f"glossary terms of {turns.workspace.get()}"
    if (wait := rate_limits.add_to_buckets(tx, {name: terms / _TERMS_PER_SECOND})[name] - _BURST_SECONDS) > 0:
        raise too_many("This workspace has saved long glossaries many times in a row.", wait)


def glossary_part(owner_id: str, language: str, *, of_book: bool) -> Part:
    def write(tx: Transaction, terms: Entries) -> None:
        if len(terms) > glossary.MOST_TERMS:
            raise Problem(422, "bad_glossary", glossary.TOO_MANY_TERMS)
        _limit_rate(tx, len(terms))
        statement = "UPDATE guides SET glossary = glossary || %(glossary)s WHERE id = %(id)s"
        tx.execute(statement, id=owner_id, glossary={language: terms})

    name = f"glossary {language}"
    return Part(owner_id, of_book, name, "The glossary", lambda tx: get_glossary(tx, owner_id, language), write)


def style_part(book_id: str) -> Part:
    def read(tx: Transaction) -> Entries:
        row = tx.first("SELECT style, formality FROM guides WHERE id = %(id)s", id=book_id)
        return {name: value for name, value in row._mapping.items() if value is not None} if row else {}

    def write(tx: Transaction, entries: Entries) -> None:
        statement = "UPDATE guides SET style = %(style)s, formality = %(formality)s WHERE id = %(id)s"
        tx.execute(statement, id=book_id, style=entries.get("style"), formality=entries.get("formality"))

    return Part(book_id, True, "style", "The style", read, write)


def read_table(data: bytes, target_language: str) -> glossary.Reading:
    try:
        return glossary.read_table(decode(data), target_language)
    except (glossary.BadGlossary, Unreadable) as error:
        raise Problem(422, "bad_glossary", str(error)) from None


def read_csv(data: bytes, target_language: str) -> dict[str, str]:
    return read_table(data, target_language).terms


async def upload_bytes(sent: UploadFile | str | None, megabytes: int) -> bytes:
    """A glossary in a form, whose own limit is that of a book."""
    most = megabytes << 20
    data = await sent.read(most + 1) if isinstance(sent, UploadFile) else (sent or "").encode()
    if len(data) > most:
        raise Problem(413, "too_large", f"The glossary is over {megabytes} MB. Send a shorter one.")
    return data


async def read_upload(sent: UploadFile | str | None, target_language: str, megabytes: int) -> dict[str, str] | None:
    data = await upload_bytes(sent, megabytes)
    return await turns.in_thread(read_csv, data, target_language) if data else None


def checked(terms: dict[str, str]) -> dict[str, str]:
    try:
        return glossary.checked(terms)
    except glossary.BadGlossary as error:
        raise Problem(422, "bad_glossary", str(error)) from None


def get_glossary(tx: Transaction, owner_id: str, language: str) -> dict[str, str]:
    terms = tx.value(
        "SELECT glossary -> %(language)s::text FROM guides WHERE id = %(id)s", id=owner_id, language=language
    )
    return dict(sorted((terms or {}).items()))


def set_glossary(tx: Transaction, owner_id: str, language: str, terms: dict[str, str], *, of_book: bool) -> None:
    glossary_part(owner_id, language, of_book=of_book).save(tx, terms, None)


def inherit(tx: Transaction, book_id: str, previous_book_id: str) -> None:
    statement = """INSERT INTO guides (id, book_id, glossary, style, formality, corrections)
                   SELECT %(id)s, %(id)s, glossary, style, formality, corrections FROM guides WHERE id = %(previous)s"""
    tx.execute(statement, id=book_id, previous=previous_book_id)
