"""Services with other settings than the shared stack's, on its servers, with a database and topics of their own."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.support.stack import Stack


@contextmanager
def beside(shared, name, folder, settings, without=(), *, inherit=True):
    """Unless it inherits the shared stack's settings, it knows none of that stack's stand-ins."""
    with shared.connect(autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    inherited = {key: value for key, value in shared.environment.items() if key.startswith("OCTAVO_")}
    del inherited["OCTAVO_HOME"], inherited["OCTAVO_FAULT_FOLDER"]
    own = {
        "OCTAVO_KAFKA": shared.kafka,
        "OCTAVO_TOPIC_PREFIX": name,
        "OCTAVO_TOPIC_PARTITIONS": "2",
        "OCTAVO_DATABASE_URL": urlsplit(shared.database_url)._replace(path=f"/{name}").geturl(),
    }
    environment = (inherited if inherit else {}) | own | settings
    with Stack(folder, environment, [f"--without={service}" for service in without]) as stack:
        yield stack
