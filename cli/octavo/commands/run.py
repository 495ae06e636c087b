"""Running the service: on one machine, or one process at a time in a deployment."""

import gc
import importlib
from pathlib import Path

import click

from octavo.errors import OctavoError
from octavo.services import SERVICES, WITH_SCHEMA


@click.command()
@click.option("--replicas", type=click.IntRange(1, 8), default=1, help="How many to run of each service.")
@click.option("--without", type=click.Choice(SERVICES), multiple=True, help="Leave this service out.")
@click.option("--quiet", is_flag=True, help="Report only downloads and trouble.")
def up(replicas: int, without: tuple[str, ...], quiet: bool) -> None:
    """Run everything on this machine until Ctrl-C.

    Starts Kafka, PostgreSQL and each service, downloading what is missing, and restarts whatever dies.
    """
    from octavo.local import stack

    stack.up(replicas=replicas, without=without, quiet=quiet)


@click.command()
@click.argument("name", type=click.Choice(SERVICES))
def serve(name: str) -> None:
    """Run one service, as its OCTAVO_* variables say."""
    gc.set_threshold(100_000)  # imports make little garbage, and looking for it is a tenth of start-up
    importlib.import_module(f"octavo_{name}.main").main()


_AFTER_A_RESTORE = (
    "UPDATE billing.invoice_counters SET counted_in = NULL",
    "UPDATE reconciler.listings SET due_at = now()",
)


@click.command()
@click.option("--restored", is_flag=True, help="The database is from a backup: begin a new series of invoice numbers.")
def migrate(restored: bool) -> None:
    """Bring the database and the topics up to date."""
    from confluent_kafka import KafkaException
    from sqlalchemy.exc import OperationalError

    from octavo_messaging import setup

    try:
        setup.migrate(WITH_SCHEMA, _AFTER_A_RESTORE if restored else ())
    except OperationalError as error:
        raise OctavoError(f"PostgreSQL failed: {error.orig}\nCheck the server and OCTAVO_DATABASE_URL.") from None
    except (KafkaException, TimeoutError) as error:
        raise OctavoError(f"Kafka failed: {error}\nCheck the brokers and the OCTAVO_KAFKA* settings.") from None


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Save the local stack's database, files and keys. It may be running."""
    from octavo.local import backups

    backups.save(file)
    click.echo(file)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Make the local stack's home from a backup. What the home had is set aside, not deleted."""
    from octavo.local import backups

    aside = backups.restore(file)
    click.echo(f"Restored. Start it with `octavo up`.{f' The earlier data is in {aside}.' if aside else ''}")


@click.command()
@click.option("--all", "every", is_flag=True, help="Also the model that checks meaning, even if no tier uses it.")
def prepare(every: bool) -> None:
    """Download the worker's models ahead of their first use."""
    importlib.import_module("octavo_worker.prepare").prepare(every=every)
