"""The shared stack's database, as the reconciler reaches it."""

from contextlib import closing

import pytest

from octavo_database import Database
from octavo_database.settings import DatabaseSettings


@pytest.fixture(scope="module")
def as_reconciler(shared_stack):
    with closing(Database("reconciler", DatabaseSettings(database_url=shared_stack.database_url))) as database:
        yield database
