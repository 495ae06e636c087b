"""Each service runs under its own database role, which can do what the table of grants says and nothing more."""

import uuid
from contextlib import closing

import psycopg
import pytest
import sqlalchemy

from octavo.services import WITH_SCHEMA
from octavo_database import Database
from octavo_database.grants import READ_ONLY, READERS, grant
from octavo_database.settings import DatabaseSettings

CHANGE = {"SELECT", "INSERT", "UPDATE", "DELETE"}
_RIGHTS = """
    SELECT service, nspname AS schema, relname AS name, array(
        SELECT it FROM unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES,TRIGGER}'::text[]) it
        WHERE has_table_privilege('octavo_' || service, c.oid, it)) AS rights
    FROM unnest(%(services)s::text[]) service, pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'v', 'p', 'm') AND nspname NOT IN ('pg_catalog', 'information_schema')"""


def rights(connection):
    rows = connection.exec_driver_sql(_RIGHTS, {"services": list(WITH_SCHEMA)})
    return {(row.service, f"{row.schema}.{row.name}"): set(row.rights) for row in rows}


def intended(service, relation):
    schema, name = relation.split(".")
    if schema == "messaging":
        return {"SELECT"} if name in READ_ONLY else CHANGE
    if schema == service:
        return CHANGE
    return {"SELECT"} if service in READERS.get(relation, "").split() else set()


@pytest.fixture
def owner(shared_stack):
    """A transaction that is rolled back."""
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(shared_stack.database_url),
        poolclass=sqlalchemy.NullPool,
    )
    with engine.connect() as connection:
        yield connection


def test_every_role_has_exactly_the_rights_in_the_table_whatever_it_had_before(owner):
    found = rights(owner)
    assert found == {pair: intended(*pair) for pair in found}

    owner.exec_driver_sql("GRANT SELECT ON ALL TABLES IN SCHEMA api, billing, pipeline TO octavo_analytics")
    assert rights(owner) != found
    grant(owner, WITH_SCHEMA, "messaging")

    assert rights(owner) == found
    for view, readers in {
        "api.webhook_endpoints_view": {"api", "notifier"},
        "api.mail_settings_view": {"api", "notifier"},
        "billing.cards_view": {"billing", "api"},
        "pipeline.pages_view": {"pipeline", "api", "reconciler"},
    }.items():
        assert {service for service in WITH_SCHEMA if found[service, view]} == readers


def test_a_sign_in_link_or_a_correction_shows_only_to_the_service_that_it_is_for(owner):
    run, values = owner.exec_driver_sql, {"id": uuid.uuid4(), "data": '{"secret": true}'}
    run("INSERT INTO api.errands VALUES (%(id)s, 'notifier', 'link', %(data)s, now(), now() + interval '1h')", values)
    run(
        """INSERT INTO api.outbox (id, topic, key, value, headers, receiver, attachment)
           VALUES (%(id)s, '', '', '', '', 'pipeline', %(data)s)""",
        values,
    )

    def sees(service, query):
        run(f"SET LOCAL ROLE octavo_{service}")
        return run(f"{query} WHERE id = %(id)s", values).scalar_one() is not None

    for query, services in {
        "SELECT data FROM api.errands_view": {"api": True, "notifier": True, "reconciler": False},
        "SELECT attachment FROM api.pending_commands_view": {"api": True, "pipeline": True, "billing": False},
    }.items():
        assert {service: sees(service, query) for service in services} == services


@pytest.mark.parametrize("service", WITH_SCHEMA)
def test_a_service_takes_on_its_role_even_with_the_owners_login(shared_stack, service):
    """So every test on the local stack meets a missing grant, as production would."""
    settings = DatabaseSettings(database_url=shared_stack.database_url)
    with closing(Database(service, settings)) as database, database.transaction() as tx:
        assert tx.value("SELECT current_user") == f"octavo_{service}"
