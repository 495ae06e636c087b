"""Book text and secrets must reach neither Kafka nor the logs."""

import re

import psycopg

from tests.support.books import rot13
from tests.support.topics import Topic

_TOPICS = ("book.commands", "book.events", "wallet.commands", "wallet.events", "dead-letters")
_IN_MOST_BOOKS = "harbour lantern"


def search(stack, *more):
    """Fails if any is found. Gives all that was searched."""
    records = [record for name in _TOPICS for record in Topic(stack, name).records()]
    written = stack.logs() + "".join(f"{record.key()}{record.value()}{record.headers()}" for record in records)
    secrets = [stack.info["admin_key"], psycopg.conninfo.conninfo_to_dict(stack.database_url)["password"]]
    secrets += [it for name, it in stack.environment.items() if re.fullmatch("OCTAVO_.*(KEY|SECRET|PASSWORD)", name)]
    assert [it for it in (_IN_MOST_BOOKS, rot13(_IN_MOST_BOOKS), *secrets, *more) if it in written] == []
    return written
