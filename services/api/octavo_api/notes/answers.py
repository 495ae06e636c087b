"""Notes as the API gives them: a list for each kind. A book and a series answer alike."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import Response
from pydantic_core import to_json

from octavo_api.notes import store as note_store
from octavo_api.notes.schemas import KINDS
from octavo_api.web import versions
from octavo_api.web.problems import Conflict
from octavo_api.web.versions import EditConflict
from octavo_segments.versions import version
from octavo_translation.notes import Entries


def _lists(entries: Entries) -> dict[str, object]:
    return {kind: [entry for key, entry in entries.items() if note_store.kind(key) == kind] for kind in KINDS}


def respond(entries: Entries, outranked: dict[str, str], *, in_use: bool) -> Response:
    body = _lists(entries) | {"in_use": in_use, "outranked": outranked}
    response = Response(to_json(body), media_type="application/json")
    versions.tag(response, version(entries))
    return response


@contextmanager
def conflicts_as_lists() -> Iterator[None]:
    try:
        yield
    except EditConflict as error:
        assert isinstance(error.merged, dict)
        places = [Conflict(**dict(it) | {"key": str(it.key).replace("\t", "/")}) for it in error.conflicts]
        raise EditConflict(note_store.TITLE, places, _lists(error.merged), error.version) from None
