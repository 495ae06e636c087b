"""Answers that are a spreadsheet or an archive."""

import asyncio
import csv
import io
import time
import zipfile
from collections.abc import AsyncIterator, Iterable
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from octavo_segments.cells import guard

ZIP: dict[int | str, dict[str, Any]] = {
    200: {"content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}}
}


def as_csv(kind: type[BaseModel], items: Iterable[BaseModel]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(kind.model_fields), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for item in items:
        texts = {
            name: guard(value) for name, value in item if isinstance(value, str)
        }  # an amount may begin with a minus
        writer.writerow(item.model_dump(mode="json") | texts)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses another encoding


def _named(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}


def csv_file(name: str, content: bytes) -> Response:
    return Response(content, headers=_named(name), media_type="text/csv; charset=utf-8")


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def zip_file(name: str, pieces: AsyncIterator[tuple[str, bytes]]) -> Response:
    """Sent as it is made, so its size costs no memory. Pieces that follow each other under one name are one file."""

    async def stream() -> AsyncIterator[bytes]:
        with zipfile.ZipFile(pipe := _Pipe(), "w") as archive:
            piece = await anext(pieces, None)
            while piece:
                entry = zipfile.ZipInfo(piece[0], time.gmtime()[:6])
                entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
                with archive.open(entry, "w", force_zip64=True) as file:
                    while piece and piece[0] == entry.orig_filename:
                        await asyncio.to_thread(file.write, piece[1])
                        yield pipe.drain()
                        piece = await anext(pieces, None)
        yield pipe.drain()

    return StreamingResponse(stream(), headers=_named(name), media_type="application/zip")
