"""Turns a file into a book. Two uploads have no key in common, so a unique claim here is what makes them one."""

import asyncio
import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO

from octavo_api import commands
from octavo_api.access import activity, confirmations
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.editions import store as edition_store
from octavo_api.guides import store as guide_store
from octavo_api.guides import typography
from octavo_api.series import store as series_store
from octavo_api.shop import free_work
from octavo_api.web.context import Api
from octavo_api.web.idempotency import Repeats, fingerprint
from octavo_api.web.problems import Problem
from octavo_database import Transaction
from octavo_documents import text_encoding
from octavo_documents.omissions import INCLUDABLE
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.book_commands import ImportBook
from octavo_runtime import faults
from octavo_segments import NOT_IN_XML
from octavo_translation import languages


@dataclass(frozen=True)
class Upload:
    file: BinaryIO
    name: str
    target_language: str
    source_language: str | None = None
    glossary: dict[str, str] | None = None
    previous_book_id: str | None = None
    tier: str | None = None
    encoding: str | None = None
    include: Sequence[str] = ()
    series_id: str | None = None
    holds_rights: bool = False


def language(text: str) -> str:
    try:
        return languages.normalise(text)
    except languages.UnknownLanguage as error:
        raise Problem(422, "unknown_language", str(error)) from None


def require_offer(api: Api, tier: str | None, source: str | None, target: str) -> None:
    if refusal := api.catalogue.refusal(tier, source, target):
        raise Problem(422, "language_pair" if tier is None or tier in api.catalogue.tiers else "no_such_tier", refusal)


@requires(Permission.ADD_BOOKS)
async def accept(api: Api, actor: Actor, repeats: Repeats, upload: Upload) -> tuple[Book, bool]:
    """The book, and whether it is new. It waits a few seconds for the import."""
    target = language(upload.target_language)
    source = language(upload.source_language) if upload.source_language else None
    require_offer(api, upload.tier, source, target)
    previous = await books.look_up(api, actor, upload.previous_book_id) if upload.previous_book_id else None
    if previous and previous.target_language != target:
        detail = (
            f"The earlier edition was translated into {previous.target_language}, not {target}. Name another, or none."
        )
        raise Problem(422, "other_language", detail)
    command = ImportBook(target, source, previous.id if previous else None, upload.tier)
    options = _options(upload)
    if upload.series_id:
        await api.run(series_store.hold, actor.workspace_id, upload.series_id)
    with NamedTemporaryFile(prefix="octavo-") as copy:
        digest = await asyncio.to_thread(_copy, upload.file, Path(copy.name))
        claim = claim_of(digest, command, options, upload.glossary)
        async with repeats.identify(actor.workspace_id, claim.hex() + (upload.tier or "")) as new_id:
            meant_as_new = repeats.key is not None
            arrival = Arrival(actor.workspace_id, new_id, claim, meant_as_new, upload.tier, api.default_tier)
            book_id = await api.run(arrival.stage, api.settings.abandoned_upload_seconds)
            if created := book_id is None:
                await asyncio.to_thread(api.blobs.put, f"books/{new_id}/source", Path(copy.name))
                if options:
                    await asyncio.to_thread(_store_options, api, new_id, options)
                faults.point("api.upload.after_store")
                size = Path(copy.name).stat().st_size
                try:
                    book_id = await api.run(arrival.create, api, upload, command, digest, size, options)
                except Problem as refusal:
                    if refusal.status_code < 500:  # or refused files could fill the store for an hour
                        await api.run(arrival.abandon)
                    raise
                faults.point("api.upload.after_commit")
            assert book_id is not None
            created = created and book_id == new_id
            if upload.series_id and not created:
                await api.run(series_store.join, actor.workspace_id, book_id, upload.series_id)
            if upload.holds_rights:
                entry_id = derived_id(book_id, "rights")
                await api.run(
                    activity.record, actor.workspace_id, "rights_confirmed", entry_id=entry_id, book_id=book_id
                )
            return await imported(api, actor, book_id), created


def _options(upload: Upload) -> dict[str, object]:
    """How to read the file, as far as that is not the usual way."""
    encoding = upload.encoding and text_encoding.named(upload.encoding)
    if upload.encoding and not encoding:
        raise Problem(422, "unknown_encoding", "That encoding is not known. Use a name such as windows-1257 or koi8-r.")
    if not set(upload.include) <= set(INCLUDABLE):
        raise Problem(422, "invalid_request", f"`include` takes only {', '.join(INCLUDABLE)}.")
    return {name: it for name, it in (("encoding", encoding), ("include", sorted(set(upload.include)))) if it}


def _store_options(api: Api, book_id: str, options: dict[str, object]) -> None:
    with NamedTemporaryFile("w", prefix="octavo-") as file:
        json.dump(options, file)
        file.flush()
        api.blobs.put(f"books/{book_id}/options", Path(file.name))


def claim_of(
    digest: str, command: ImportBook, options: Mapping[str, object], glossary: Mapping[str, str] | None = None
) -> bytes:
    """What two uploads have in common if they are the same. The tier is left out, since a book's tier can change."""
    asked = {name: it for name, it in asdict(command).items() if name != "tier"}
    return fingerprint(digest, asked | dict(sorted(options.items())), sorted((glossary or {}).items()))


def inherit(tx: Transaction, book_id: str, previous_book_id: str | None) -> None:
    if previous_book_id:
        guide_store.inherit(tx, book_id, previous_book_id)
        typography.inherit(tx, book_id, previous_book_id)
        edition_store.inherit(tx, book_id, previous_book_id)


def _copy(file: BinaryIO, path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("wb") as out:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
            out.write(chunk)
        if not out.tell():
            raise Problem(
                422, "empty_file", "The file is empty. Choose the book's file and upload it. Nothing was charged."
            )
    return digest.hexdigest()


async def imported(api: Api, actor: Actor, book_id: str) -> Book:
    book = await books.look_up(api, actor, book_id)

    async def look() -> Book | None:
        found = await books.look_up(api, actor, book_id)
        return None if found.state == "importing" else found

    if book.state == "importing":
        with suppress(Problem):
            return await api.changes.until(book_id, look, api.settings.outcome_seconds) or book
    return book


@dataclass(frozen=True)
class Arrival:
    workspace_id: str
    id: str
    claim: bytes
    meant_as_new: bool
    tier: str | None
    default_tier: str

    def stage(self, tx: Transaction, seconds: float) -> str | None:
        """The book that this upload repeats; or None, with a note that its file is about to be stored."""
        if repeated := self._repeated(tx):
            return repeated
        tx.execute(
            """INSERT INTO stagings (id, due_at) VALUES (%(id)s, now() + %(seconds)s * interval '1s')
               ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at, lease_id = NULL""",
            id=self.id,
            seconds=seconds,
        )
        return None

    def lock(self, tx: Transaction) -> str | None:
        """The book that this upload repeats. If there is none, nobody else makes it until the transaction ends."""
        tx.execute("SELECT pg_advisory_xact_lock(hashtext(%(claim)s))", claim=self.workspace_id + self.claim.hex())
        return self._repeated(tx)

    def abandon(self, tx: Transaction) -> None:
        tx.execute("UPDATE stagings SET due_at = now() WHERE id = %(id)s", id=self.id)

    def create(
        self,
        tx: Transaction,
        api: Api,
        upload: Upload,
        command: ImportBook,
        digest: str,
        size: int,
        options: dict[str, object],
    ) -> str:
        confirmations.lock(tx, self.workspace_id)  # before the claim's lock, as where languages are added
        if repeated := self.lock(tx):
            if repeated != self.id:
                self.abandon(tx)
            return repeated
        free_work.admit_import(tx, api, self.workspace_id, size)
        name = NOT_IN_XML.sub("", upload.name).replace("\\", "/").rpartition("/")[2].strip()[-200:] or "book"
        tx.execute(
            """WITH unstaged AS (DELETE FROM stagings WHERE id = %(id)s),
                    uploaded AS (
                        INSERT INTO uploads (id, workspace_id, file_name, source_language, target_language, tier, fingerprint,
                                             digest, options, bytes, previous_book_id, series_id)
                        VALUES (%(id)s, %(workspace)s, %(name)s, %(source)s, %(target)s, %(tier)s, %(claim)s,
                                %(digest)s, %(options)s, %(size)s, %(previous)s,
                                (SELECT s.id FROM series s JOIN uploads u ON u.series_id = s.id
                                 WHERE u.id = %(previous)s FOR KEY SHARE OF s)))
               INSERT INTO upload_claims VALUES (%(workspace)s, %(claim)s, %(id)s)
               ON CONFLICT (workspace_id, fingerprint) DO UPDATE SET book_id = excluded.book_id""",
            id=self.id,
            workspace=self.workspace_id,
            name=name,
            source=command.source_language,
            target=command.target_language,
            tier=self.tier,
            claim=self.claim,
            digest=digest,
            options=options,
            size=size,
            previous=command.previous_book_id,
        )
        inherit(tx, self.id, command.previous_book_id)
        if upload.series_id:
            series_store.join(tx, self.workspace_id, self.id, upload.series_id)
        if upload.glossary is not None:
            guide_store.set_glossary(tx, self.id, command.target_language, upload.glossary, of_book=True)
        commands.send(tx, command, self.id, self.workspace_id, self.id, {"name": name})
        return self.id

    def _repeated(self, tx: Transaction) -> str | None:
        """An upload that names a tier repeats only a copy that has it now. Any other repeats the newest copy."""
        if self.meant_as_new:
            query = (
                "SELECT id FROM uploads WHERE id = %(id)s UNION SELECT id FROM pipeline.books_view WHERE id = %(id)s"
            )
        else:
            query = f"""
                SELECT id FROM uploads u LEFT JOIN pipeline.books_view b USING (id)
                WHERE id IN (SELECT id FROM uploads WHERE workspace_id = %(workspace_id)s AND fingerprint = %(claim)s
                             UNION SELECT book_id FROM upload_claims
                             WHERE workspace_id = %(workspace_id)s AND fingerprint = %(claim)s)
                  AND coalesce(b.state, '') NOT IN ('cancelling', 'cancelled', 'rejected', 'deleted')
                  AND (%(tier)s::text IS NULL OR %(tier)s = coalesce({books.TIER}, %(default_tier)s))
                ORDER BY u.created_at DESC LIMIT 1"""
        found: str | None = tx.value(query, **asdict(self))
        return found
