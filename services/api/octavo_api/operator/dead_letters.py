"""Messages that a service could not handle."""

import base64

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.operator.schemas import DeadLetter
from octavo_api.web.context import Context
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction
from octavo_messaging import dead_letters


def _letter(row: Row) -> DeadLetter:
    return DeadLetter.model_validate({**row._mapping, "value": base64.b64encode(row.value)})


def _find(tx: Transaction, letter_id: str) -> DeadLetter:
    if row := tx.first(
        "SELECT * FROM messaging.dead_letters WHERE id = %(id)s", id=identifier(letter_id, "dead letter")
    ):
        return _letter(row)
    raise not_found("dead letter")


@requires(Permission.OPERATE)
async def list_dead_letters(api: Context, actor: OperatorCaller, window: Paging) -> Listing[DeadLetter]:
    """Oldest first. One that is handled after all leaves the list by itself."""
    query = "SELECT * FROM messaging.dead_letters"
    return await api.run(window.by_time, query, _letter, column="time", oldest_first=True)


@requires(Permission.OPERATE)
async def get_dead_letter(api: Context, actor: OperatorCaller, letter_id: str) -> DeadLetter:
    """The message, and why it failed."""
    return await api.run(_find, letter_id)


@requires(Permission.OPERATE)
async def replay_dead_letter(api: Context, actor: OperatorCaller, letter_id: str) -> DeadLetter:
    """Send it to its topic again. That is safe at any time; if it fails again, it comes back here."""
    letter = await api.run(_find, letter_id)
    await api.run(dead_letters.replay, letter.id)
    return letter


@requires(Permission.OPERATE)
async def discard_dead_letter(api: Context, actor: OperatorCaller, letter_id: str) -> DeadLetter:
    """Take it off the list."""
    letter = await api.run(_find, letter_id)
    await api.run(dead_letters.discard, letter.id)
    return letter
