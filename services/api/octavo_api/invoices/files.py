"""Invoices as PDFs. Each is set once and kept, so no later logo or release changes it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import Response

from octavo_api.exports.renderings import is_stored
from octavo_api.invoices.domain.wording import wording
from octavo_api.invoices.schemas import countries
from octavo_api.web.context import Api
from octavo_database import Row
from octavo_documents import sandbox

_AT_ONCE = 50


def _key(row: Row) -> str:
    return f"invoices/{row.id}.pdf"


def _read(api: Api, row: Row) -> bytes:
    with closing(api.blobs.open(_key(row)).content) as file:
        return file.read()


def _make(api: Api, rows: Sequence[Row]) -> None:
    """Two who make the same one at once write the same bytes."""
    documents = {row.id: wording(row, countries()) for row in rows}
    with TemporaryDirectory(prefix="octavo-") as folder:
        look = {"logo": api.shop.logo, "colour": api.shop.settings.shop_colour or "#1d5c4d"}
        sandbox.run("octavo_api.invoices.typesetting:write", out=folder, documents=documents, **look)
        for row in rows:
            api.blobs.put(_key(row), Path(folder, row.id))


async def each(api: Api, rows: Sequence[Row]) -> AsyncIterator[tuple[str, bytes]]:
    """The name and content of each."""
    for start in range(0, len(rows), _AT_ONCE):
        batch = rows[start : start + _AT_ONCE]
        if missing := [row for row in batch if not await asyncio.to_thread(is_stored, api, _key(row))]:
            async with api.export_turns.of(missing[0].workspace_id), api.exports:
                await asyncio.to_thread(_make, api, missing)
        for row in batch:
            yield f"{row.number}.pdf", await asyncio.to_thread(_read, api, row)


async def response(api: Api, row: Row) -> Response:
    ((name, content),) = [it async for it in each(api, [row])]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/pdf", headers=headers)
