"""Pages come back as they were saved, whichever of their columns a batch changed."""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from octavo_database import Database
from octavo_database.settings import DatabaseSettings
from octavo_messaging.envelope import Message, new_id
from octavo_pipeline import store
from octavo_pipeline.domain.book import Page, PageState, ParagraphRedo
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.transitions import State

WHEN = datetime(2030, 1, 2, 3, 4, 5, 678, UTC)
PLAIN = {number: Page(number, 10, 10) for number in (1, 2, 3)}
OTHER = Page(
    *(2, 20, 30, 400, PageState.FAILED, 2, "echo", True, 5, True, WHEN, 4, new_id(), True, WHEN, 3),
    ParagraphRedo(new_id(), 1, 50, 600),
)


class Rollback(Exception):
    pass


@pytest.fixture
def tx(shared_stack):
    """It is never committed, so the stack's services see none of it."""
    with (
        closing(Database("pipeline", DatabaseSettings(database_url=shared_stack.database_url))) as database,
        pytest.raises(Rollback),
        database.transaction() as tx,
    ):
        yield tx
        raise Rollback


@pytest.fixture
def book(tx):
    key = new_id()
    new = store.lock_books(tx, {key: Message(None, key, new_id(), WHEN)})[key]
    return save(tx, new, PLAIN)


def save(tx, before, pages):
    after = replace(before, state=State.READY, pages=pages)
    store.save(tx, [Change(before, after)])
    return after


def load(tx, book, needed=None):
    loaded = replace(book, pages={})
    store.load_pages(tx, {book.id: loaded}, {book.id: needed})
    return loaded.pages


def test_a_change_to_any_column_of_one_page_is_stored_beside_another_pages_change(tx, book):
    for column in Page._fields[1:]:
        changed = PLAIN[2]._replace(**{column: getattr(OTHER, column)})
        assert changed != PLAIN[2]

        for pages in PLAIN | {1: PLAIN[1]._replace(turn=1), 2: changed}, PLAIN:
            book = save(tx, book, pages)
            assert load(tx, book) == pages


def test_only_the_pages_asked_for_are_loaded(tx, book):
    book = save(tx, book, PLAIN | {2: OTHER})

    assert load(tx, book, PageState.PENDING) == {1: PLAIN[1], 3: PLAIN[3]}
    assert load(tx, book, {2, 9}) == {2: OTHER}
    assert load(tx, book, set()) == {}
