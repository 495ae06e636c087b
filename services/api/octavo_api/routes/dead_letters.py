"""Messages that a service could not handle."""

import base64
from datetime import datetime

from fastapi import APIRouter

from octavo_api.auth import OPERATOR
from octavo_api.context import Context
from octavo_api.problems import not_found
from octavo_api.shapes import Listing, Paging, Resource, identifier
from octavo_database import Row, Transaction
from octavo_messaging import dead_letters

router = APIRouter(prefix="/v1/admin/dead-letters", tags=["Operator"], dependencies=[OPERATOR])


class DeadLetter(Resource):
    id: str
    service: str
    topic: str
    key: str
    cause: str
    headers: dict[str, str]
    value: str
    """In base64."""
    time: datetime


def _letter(row: Row) -> DeadLetter:
    return DeadLetter.model_validate({**row._mapping, "value": base64.b64encode(row.value)})


def _find(tx: Transaction, letter_id: str) -> DeadLetter:
    if row := tx.first(
        "SELECT * FROM messaging.dead_letters WHERE id = %(id)s", id=identifier(letter_id, "dead letter")
    ):
        return _letter(row)
    raise not_found("dead letter")


@router.get("")
async def list_dead_letters(api: Context, window: Paging) -> Listing[DeadLetter]:
    """Oldest first. One that is handled after all leaves the list by itself."""
    query = "SELECT * FROM messaging.dead_letters"
    return await api.run(window.by_time, query, _letter, column="time", oldest_first=True)


@router.get("/{letter_id}")
async def get_dead_letter(api: Context, letter_id: str) -> DeadLetter:
    """The message, and why it failed."""
    return await api.run(_find, letter_id)


@router.post("/{letter_id}/replay")
async def replay_dead_letter(api: Context, letter_id: str) -> DeadLetter:
    """Send it to its topic again. That is safe at any time; if it fails again, it comes back here."""
    letter = await api.run(_find, letter_id)
    await api.run(dead_letters.replay, letter.id)
    return letter


@router.delete("/{letter_id}")
async def discard_dead_letter(api: Context, letter_id: str) -> DeadLetter:
    """Take it off the list."""
    letter = await api.run(_find, letter_id)
    await api.run(dead_letters.discard, letter.id)
    return letter
