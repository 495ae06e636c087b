"""Answers that are files."""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import PurePath
from tempfile import TemporaryDirectory

from fastapi.responses import FileResponse, StreamingResponse
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from octavo_api.books.schemas import Book
from octavo_api.exports.renderings import Rendering
from octavo_api.web.context import Api

BINARY = {"schema": {"type": "string", "format": "binary"}}
_CHUNK_BYTES = 256 << 10


def file_name(book: Book, extension: str) -> str:
    return f"{PurePath(book.file_name).stem}.{book.target_language}.{extension.lstrip('.')}"


class TemporaryFile(FileResponse):
    folder: TemporaryDirectory[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.folder:  # gone even if the client hangs up
            await super().__call__(scope, receive, send)


class RenderedFile(FileResponse):
    """It streams from the store, so it starts at once whatever its size. A request for a range gets a local copy's."""

    def __init__(
        self, api: Api, rendering: Rendering, media_type: str, name: str | None = None, headers: Mapping[str, str] = {}
    ) -> None:
        super().__init__("", headers=headers, media_type=media_type, filename=name)
        self._blobs, self._blob = api.blobs, rendering.blob

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as stack:
            if "range" in Headers(scope=scope):
                self.path = await asyncio.to_thread(stack.enter_context, self._blobs.fetch(self._blob))
                await super().__call__(scope, receive, send)
                return
            size, content = await asyncio.to_thread(self._blobs.open, self._blob)
            chunks = iter(partial(stack.enter_context(closing(content)).read, _CHUNK_BYTES), b"")
            await StreamingResponse(chunks, headers={**self.headers, "content-length": str(size)})(scope, receive, send)
