"""`octavo backup` and `octavo restore`: one tar file of the database's dump, the files and the home's keys.

Kafka is left out, since whatever was on its way is sent again from the database.
"""

import os
import secrets
import tarfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from octavo.errors import OctavoError
from octavo.local import child_processes, postgres
from octavo.local.home import Home
from octavo.local.ports import Ports
from octavo.local.supervisor import Supervisor, tail
from octavo.settings import CommandSettings

_DUMP = "octavo.dump"
_DATA = ("postgres", "kafka", "blobs", "home.json")


def _local_home() -> Home:
    names = ("OCTAVO_URL", "OCTAVO_DATABASE_URL", "OCTAVO_KAFKA", "OCTAVO_S3_BUCKET", "OCTAVO_BLOB_FOLDER")
    if outside := next(filter(os.environ.get, names), None):
        raise OctavoError(
            f"{outside} is set, so the data is not all in the home. docs/deploy.md says how to back that up."
        )
    return Home(CommandSettings.load().home)


@contextmanager
def _database(home: Home, lock: int, folder: Path, password: str) -> Iterator[str]:
    """Runs PostgreSQL alone on this folder, and gives its URL."""
    supervisor = Supervisor(home, lock, CommandSettings.load())
    with closing(Ports()) as ports:
        port = ports.choose(None)
        supervisor.add(postgres.server(folder, port, password))
        try:
            supervisor.wait_for_all()
            yield postgres.url(port, password)
        finally:
            supervisor.stop(["postgres"])


def _client(home: Home, folder: Path, program: str, url: str, *arguments: str | Path) -> None:
    programs, log = postgres.programs_for(folder), home.logs / f"{program}.log"
    login, _, place = url.rpartition("@")
    secret = {"PGPASSWORD": login.rpartition(":")[2]}  # an argument would show to every user of the machine
    with log.open("wb") as output:
        command = [programs / program, f"--dbname=postgresql://octavo@{place}", *arguments]
        if child_processes.run(command, env=os.environ | secret, stdout=output, stderr=output):
            raise OctavoError(f"{program} failed, and nothing was changed:\n{tail(log)}")


def save(file: Path) -> None:
    home = _local_home()
    if "database_password" not in home.remembered():
        raise OctavoError(f"{home.path} has no data yet. Check OCTAVO_HOME.")
    folder = home.path / "postgres"
    with TemporaryDirectory(dir=file.absolute().parent, prefix=".octavo-") as scratch:
        dump, archive = Path(scratch, _DUMP), Path(scratch, "archive")
        if stack := home.running():
            _client(home, folder, "pg_dump", stack["database_url"], "--format=custom", "--file", dump)
        else:
            with home.claim() as lock, _database(home, lock, folder, home.remembered()["database_password"]) as url:
                _client(home, folder, "pg_dump", url, "--format=custom", "--file", dump)
        archive.touch(0o600)
        with tarfile.open(archive, "w") as tar:
            tar.add(dump, _DUMP)
            tar.add(home.path / "home.json", "home.json")
            for path in (home.path / "blobs").rglob("*"):  # after the dump, so that every book in it has its source
                with suppress(FileNotFoundError):
                    tar.add(path, path.relative_to(home.path), recursive=False)
        archive.replace(file)


def restore(file: Path) -> Path | None:
    """It is built beside the home's data, which is touched only once all has worked. Says where that went."""
    home = _local_home()
    with home.claim() as lock, TemporaryDirectory(dir=home.path, prefix=".restoring-") as scratch:
        new = Home(Path(scratch))
        try:
            with tarfile.open(file) as tar:
                tar.getmember(_DUMP)
                tar.extractall(scratch, filter="data")
        except (tarfile.TarError, KeyError):
            raise OctavoError(f"{file} is not a whole file from `octavo backup`. Nothing was changed.") from None
        new.remember(restored=True, database_password=(password := secrets.token_hex(32)))
        with _database(home, lock, folder := new.path / "postgres", password) as url:
            _client(
                home, folder, "pg_restore", url, "--no-owner", "--no-privileges", "--exit-on-error", new.path / _DUMP
            )
        aside = home.path / time.strftime("before-restore-%Y%m%d-%H%M%S")
        for source, target in ((home.path, aside), (new.path, home.path)):
            for name in (name for name in _DATA if (source / name).exists()):
                target.mkdir(exist_ok=True)
                (source / name).rename(target / name)
    return aside if aside.exists() else None
