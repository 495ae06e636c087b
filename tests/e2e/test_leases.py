"""A lease's transactions, on real PostgreSQL."""

import pytest
import sqlalchemy

from octavo_database import Database
from octavo_database.leases import Lease
from octavo_database.settings import DatabaseSettings


@pytest.fixture
def lease(stack):
    stack.sql("CREATE SCHEMA leasing")
    stack.sql("CREATE TABLE leasing.work AS SELECT 1 AS id, now() AS due_at, gen_random_uuid() AS lease_id, 0 AS done")
    database = Database("leasing", DatabaseSettings(database_url=stack.database_url))
    with database.transaction() as tx:
        row = tx.first("SELECT * FROM work")
    yield Lease(database, "work", row)
    database.close()
    stack.sql("DROP SCHEMA leasing CASCADE")


def cut_connections(stack):
    query = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'octavo-leasing'"
    assert stack.sql(query) == [(True,)]


def test_a_result_is_stored_although_its_connection_was_cut(stack, lease):
    cut_connections(stack)
    with lease.finish() as tx:
        tx.execute("UPDATE work SET done = done + 1")
    assert stack.sql("SELECT done, lease_id, due_at FROM leasing.work") == [(1, None, None)]


def test_a_transaction_that_is_cut_in_the_middle_fails_and_keeps_the_lease(stack, lease):
    with pytest.raises(sqlalchemy.exc.OperationalError), lease.finish() as tx:
        tx.execute("UPDATE work SET done = done + 1")
        cut_connections(stack)
    assert stack.sql("SELECT done, lease_id FROM leasing.work") == [(0, lease.row.lease_id)]
