"""Alembic histories, one per package, each run inside a schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

import psycopg
import sqlalchemy
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from octavo_database.grants import grant as grant
from octavo_database.settings import DatabaseSettings


@contextmanager
def migrating() -> Iterator[sqlalchemy.Connection]:
    """One transaction, one migrator at a time: an upgrade happens whole or not at all."""
    url = DatabaseSettings.load().database_url.get_secret_value()
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(url, connect_timeout=10), poolclass=sqlalchemy.NullPool
    )
    with engine.begin() as connection:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('octavo migrate'))")
        yield connection


def upgrade(connection: sqlalchemy.Connection, schema: str, package: str, folder: str = "migrations") -> None:
    """Run the revisions in the package's folder. It may hold several heads, for features that share no table."""
    connection.exec_driver_sql(f"CREATE SCHEMA IF NOT EXISTS {schema}; SET LOCAL search_path = {schema}")
    config = Config()
    config.set_main_option("path_separator", "newline")
    config.set_main_option("script_location", str(files(__package__) / "alembic").replace("%", "%%"))
    config.set_main_option("version_locations", str(files(package) / folder).replace("%", "%%"))
    options = {"version_table": _version_table(connection, package), "version_table_schema": schema}
    applied = MigrationContext.configure(connection, opts=options).get_current_heads()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    # An unknown revision is a later release's, which has run all of these too: this is a rollback.
    if known.issuperset(applied):
        config.attributes.update(connection=connection, **options)
        command.upgrade(config, "heads")


def _version_table(connection: sqlalchemy.Connection, package: str) -> str:
    """The first release refuses to start if its table names a revision that it lacks, so that table is left as it was."""
    first, table = f"{package}_version", f"{package}_revisions"
    if connection.exec_driver_sql(
        f"SELECT to_regclass('{first}') IS NOT NULL AND to_regclass('{table}') IS NULL"
    ).scalar():
        connection.exec_driver_sql(
            f"CREATE TABLE {table} (LIKE {first} INCLUDING ALL); INSERT INTO {table} TABLE {first}"
        )
    return table
