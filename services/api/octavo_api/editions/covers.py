"""A book's cover: the one that was uploaded for it, a plain one, or the source's."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import Response

from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.editions import metadata, store
from octavo_api.exports import renderings
from octavo_api.exports.renderings import Rendering
from octavo_api.exports.responses import RenderedFile
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem, not_found
from octavo_documents import Unreadable, sandbox

_MOST_MEGABYTES = 20
# It is the user's file, and an SVG could hold a script.
_HEADERS = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "private, max-age=3600"}


def as_published(book: Book, edition: store.Edition, details: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a job that needs the edition's metadata and not its text."""
    languages = {"source_language": book.source_language, "target_language": book.target_language}
    return languages | {"details": details, "publication": asdict(edition.publication())}


async def rendered(api: Api, book: Book) -> tuple[Rendering, dict[str, Any]]:
    """The cover at its full size, with its `media_type`, `width` and `height`."""
    source, of_source = await metadata.described(api, book)
    edition = await api.run(store.load, book)
    match metadata.cover_kind(edition, source):
        case "source":
            return of_source, of_source.result["cover"]
        case "uploaded":
            cover = await renderings.of_files(api, book, "uploaded_cover", {}, cover_version=edition.cover.version)
        case "plain":
            cover = await renderings.of_files(
                api, book, "plain_cover", {}, **as_published(book, edition, asdict(source))
            )
    return cover, cover.result


async def _stored(api: Api, book: Book, uploaded: str) -> Response:
    query = f"""SELECT {uploaded} FROM covers WHERE book_id = %(id)s UNION ALL
                SELECT cover, cover_type FROM pipeline.details_view WHERE book_id = %(id)s AND cover IS NOT NULL
                                                                      AND NOT EXISTS (SELECT FROM covers WHERE book_id = %(id)s)"""
    if not (row := await api.run(lambda tx: tx.first(query, id=book.id))):
        raise not_found("cover")
    return Response(row[0], headers=_HEADERS, media_type=row[1])


@requires(Permission.READ)
async def get_cover(api: Context, actor: Caller, book: OwnBook) -> Response:
    """If `has_cover`: the one that you uploaded, or else a small picture of the source's."""
    return await _stored(api, book, "content, media_type")


@requires(Permission.READ)
async def get_thumbnail(api: Api, actor: Actor, book: Book) -> Response:
    return await _stored(api, book, "thumbnail, 'image/jpeg'")


@requires(Permission.READ)
async def get_edition_cover(api: Context, actor: Caller, book: OwnBook) -> Response:
    """The cover to give to a shop, at its full size: the uploaded one, the plain one or the source's."""
    cover, about = await rendered(api, book)
    return RenderedFile(api, cover, about["media_type"], headers=_HEADERS | {"Cache-Control": "no-store"})


@requires(Permission.SPEND)
async def upload_cover(api: Api, actor: Actor, book: Book, content: AsyncIterator[bytes]) -> Book:
    with TemporaryDirectory(prefix="octavo-") as folder:
        files = {name: Path(folder, name) for name in ("path", "out", "thumbnail")}
        with files["path"].open("wb") as file:
            async for chunk in content:
                if file.tell() + len(chunk) > _MOST_MEGABYTES << 20:
                    raise Problem(413, "too_large", f"This cover is over {_MOST_MEGABYTES} MB. Save it as a JPEG.")
                file.write(chunk)
        try:
            async with api.export_turns.of(book.workspace_id), api.exports:
                cover = await asyncio.to_thread(sandbox.run, "take_cover", **files)
        except Unreadable as problem:
            raise Problem(422, problem.code, problem.message) from None
        cover |= {"content": files["out"].read_bytes(), "thumbnail": files["thumbnail"].read_bytes()}
    await api.run(store.set_cover, book.id, cover)
    return await books.reload(api, book)


@requires(Permission.SPEND)
async def delete_cover(api: Context, actor: Caller, book: OwnBook) -> None:
    """Remove the uploaded cover, if there is one."""
    await api.run(lambda tx: tx.execute("DELETE FROM covers WHERE book_id = %(id)s", id=book.id))
