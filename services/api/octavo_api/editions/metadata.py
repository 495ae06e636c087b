"""An edition's metadata, and the defaults of a workspace and a series."""

from dataclasses import asdict, replace

from fastapi import Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.editions import store
from octavo_api.editions.schemas import CoverKind, Metadata, MetadataChange, MetadataDefaults, SourceEdition
from octavo_api.exports import renderings
from octavo_api.exports.renderings import Rendering
from octavo_api.guides.store import Entries, Part
from octavo_api.series.service import OwnSeries
from octavo_api.web import versions
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem
from octavo_api.web.versions import IfMatch
from octavo_database import Transaction
from octavo_documents.languages import Languages
from octavo_documents.publication import Details
from octavo_documents.publishing.wording import words
from octavo_segments.versions import version


async def described(api: Api, book: Book) -> tuple[Details, Rendering]:
    """What its file says, as translated so far. The rendering is the file's cover."""
    found = await renderings.of_book(api, book, "describe", name=book.file_name)
    return Details(**found.result["details"]), found


def cover_kind(edition: store.Edition, source: Details) -> CoverKind:
    return (
        "uploaded"
        if edition.cover
        else "source"
        if source.has_cover and not edition.own.get("plain_cover")
        else "plain"
    )


def in_force(book: Book, edition: store.Edition, source: Details) -> Metadata:
    own = edition.publication()
    fields = asdict(own) | asdict(own.over(source))
    fields |= {"identifier": own.unique_identifier, "publisher": own.publisher, "rights": own.rights}
    fields["contents_title"] = own.contents_title or words(book.target_language).contents
    original = SourceEdition(**asdict(source) | {"title": source.original_title})
    return Metadata(**fields, cover=cover_kind(edition, source), original=original)


def _save(tx: Transaction, part: Part, changes: Entries, seen: str | None) -> Entries:
    """Only the fields in `changes` are the caller's. The others stay as they were in the version that the caller saw."""
    stored = part.lock(tx)
    base = stored if seen in (None, version(stored)) else part.earlier(tx, seen or "")
    yours = {name: value for name, value in ((stored if base is None else base) | changes).items() if value is not None}
    return part.save(tx, yours, seen)


@requires(Permission.READ)
async def get_metadata(api: Context, actor: Caller, book: OwnBook, response: Response) -> Metadata:
    """What the book's files will say of it. Until you set them, its title, subtitle, description and subjects are translated."""
    source, _ = await described(api, book)
    edition = await api.run(store.load, book)
    versions.tag(response, version(edition.own))
    return in_force(book, edition, source)


@requires(Permission.SPEND)
async def set_metadata(
    api: Context, actor: Caller, book: OwnBook, change: MetadataChange, response: Response, seen: IfMatch = None
) -> Metadata:
    """It is free. A field that equals its default goes on following that default."""
    if change.vertical and not Languages("", book.target_language).may_be_vertical:
        raise Problem(422, "not_vertical", "Only Japanese and Chinese can be set vertically. Leave `vertical` off.")
    source, _ = await described(api, book)
    sent = change.model_dump(mode="json", exclude_unset=True)
    sent |= {"title": sent["title"] or None} if "title" in sent else {}

    def save(tx: Transaction) -> store.Edition:
        edition = store.load(tx, book)
        default = in_force(book, replace(edition, own={}), source).model_dump(mode="json")
        changes = {name: None if value == default[name] else value for name, value in sent.items()}
        own = _save(tx, store.part(book.id, of_book=True), changes, seen)
        if own.get("isbn") and own["isbn"] == own.get("print_isbn"):
            raise Problem(422, "same_isbn", "The e-book and the paperback each need an ISBN of their own. Change one.")
        return replace(edition, own=own)

    edition = await api.run(save)
    versions.tag(response, version(edition.own))
    return in_force(book, edition, source)


def _defaults(entries: Entries, response: Response) -> MetadataDefaults:
    versions.tag(response, version(entries))
    return MetadataDefaults(**entries)


def _changes(change: MetadataDefaults) -> Entries:
    return {name: value or None for name, value in change.model_dump(exclude_unset=True).items()}


@requires(Permission.ADD_BOOKS)
async def get_metadata_defaults(api: Context, actor: Caller, response: Response) -> MetadataDefaults:
    """For all of the workspace's books."""
    return _defaults(await api.run(store.part(actor.workspace_id, of_book=False).read), response)


@requires(Permission.ADD_BOOKS)
async def set_metadata_defaults(
    api: Context, actor: Caller, change: MetadataDefaults, response: Response, seen: IfMatch = None
) -> MetadataDefaults:
    """They apply at once, wherever neither a book nor its series has its own."""
    part = store.part(actor.workspace_id, of_book=False)
    return _defaults(await api.run(_save, part, _changes(change), seen), response)


@requires(Permission.ADD_BOOKS)
async def get_series_metadata_defaults(
    api: Context, actor: Caller, series: OwnSeries, response: Response
) -> MetadataDefaults:
    """For its books, in every language."""
    return _defaults(await api.run(store.part(series.id, of_book=False).read), response)


@requires(Permission.ADD_BOOKS)
async def set_series_metadata_defaults(
    api: Context, actor: Caller, series: OwnSeries, change: MetadataDefaults, response: Response, seen: IfMatch = None
) -> MetadataDefaults:
    """They outrank the workspace's, and a book's own outrank them."""

    def save(tx: Transaction) -> Entries:
        store.add_series(tx, actor.workspace_id, series.id)
        return _save(tx, store.part(series.id, of_book=False), _changes(change), seen)

    return _defaults(await api.run(save), response)
