"""Lists reach PostgreSQL as they are, by either way of writing them."""

from contextlib import closing

import pytest
import sqlalchemy
from hypothesis import example, given
from hypothesis import strategies as st

from octavo_database import Database
from octavo_database.settings import DatabaseSettings

TEXT = st.text("\"\\{}[],' \tnNULé\u2028😀") | st.text(st.characters(codec="utf-8", exclude_characters="\0"))


@pytest.fixture(scope="module")
def database(shared_stack):
    with closing(Database("pipeline", DatabaseSettings(database_url=shared_stack.database_url))) as database:
        yield database


@given(st.lists(TEXT | st.none()), st.lists(st.integers(-(2**63), 2**63 - 1) | st.none()))
@example(["null", "NULL", None, "", '","', '\\"', "\n"], [])
@example(["null", "NULL", None, "", '","', " {a} "], [None])
def test_strings_and_integers_come_back_unchanged(database, texts, numbers):
    with database.transaction() as tx:
        assert tuple(tx.first("SELECT %(a)s::text[], %(b)s::bigint[]", a=texts, b=numbers)) == (texts, numbers)


def test_booleans_come_back_unchanged(database):
    with database.transaction() as tx:
        assert tx.value("SELECT %(a)s::bool[]", a=[True, None, False]) == [True, None, False]


@pytest.mark.parametrize(("text", "error"), [("a\0", sqlalchemy.exc.DataError), ("\ud800", UnicodeEncodeError)])
def test_what_postgresql_cannot_hold_is_refused_and_not_altered(database, text, error):
    with pytest.raises(error), database.transaction() as tx:
        tx.value("SELECT %(a)s::text[]", a=[text])
