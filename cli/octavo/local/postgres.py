"""PostgreSQL with its data in the home."""

import os
import pwd
import re
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import psycopg

from octavo.errors import OctavoError
from octavo.local import child_processes
from octavo.local.ports import LOOPBACK
from octavo.local.supervisor import Child, tail
from octavo_programs import conda_prefix

OLDEST = 14
_DOWNLOADED = 17
_USUAL_PLACES = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


def url(port: int, password: str, database: str = "octavo") -> str:
    return f"postgresql://octavo:{password}@{LOOPBACK}:{port}/{database}"


def _account() -> dict[str, Any]:
    """Popen's options for running PostgreSQL, which refuses to run as root."""
    if os.geteuid() != 0:
        return {"cwd": "/"}
    nobody = pwd.getpwnam("nobody")
    return {"cwd": "/", "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _major(programs: Path) -> int:
    """0 unless the server is there and its account can run it."""
    try:
        answer = subprocess.run([programs / "postgres", "--version"], capture_output=True, text=True, **_account())
    except OSError:
        return 0
    version = re.search(r"\) (\d+)", answer.stdout)
    return int(version[1]) if version else 0


def installed_programs(major: int | None = None) -> Path | None:
    on_path = [Path(initdb).resolve().parent] if (initdb := shutil.which("initdb")) else []
    elsewhere = [folder for place in _USUAL_PLACES for folder in sorted(Path("/").glob(place), reverse=True)]
    for programs in on_path + elsewhere:
        found = _major(programs)
        if found == major or (major is None and found >= OLDEST):
            return programs
    return None


def find_programs(major: int | None = None) -> Path:
    if programs := installed_programs(major):
        return programs
    programs = conda_prefix("postgresql", [f"postgresql={major or _DOWNLOADED}"]) / "bin"
    if not _major(programs):
        raise OctavoError(
            f"The PostgreSQL in {programs} does not run. Under root it runs as `nobody`, so set OCTAVO_CACHE to a "
            "folder that every user can read. Or set OCTAVO_DATABASE_URL to a server that you run."
        )
    return programs


def programs_for(folder: Path) -> Path:
    """Data can be read only by the major version that wrote it."""
    version = folder / "data/PG_VERSION"
    return find_programs(int(version.read_text()) if version.exists() else None)


def server(folder: Path, port: int, password: str) -> Child:
    version, programs = folder / "data/PG_VERSION", programs_for(folder)
    folder.mkdir(mode=0o700, exist_ok=True)
    options: dict[str, Any] = _account() | {"env": {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}}
    seen_as = folder
    if "user" in options and Path("/proc/self/fd").exists():
        # `nobody` cannot walk down to a home under /root, so it is handed its folder already open.
        descriptor = os.open(folder, os.O_RDONLY)
        options["pass_fds"] = (descriptor,)
        seen_as = Path(f"/proc/self/fd/{descriptor}")

    def initialise() -> None:
        if not version.exists():
            shutil.rmtree(folder / "new", ignore_errors=True)
            (folder / "password").write_text(password)
        if "user" in options and not (version.exists() and version.stat().st_uid == options["user"]):
            for path in (folder, *folder.rglob("*")):
                os.lchown(path, options["user"], options["group"])
        if version.exists():
            return
        log = folder / "initdb.log"
        command = [str(programs / "initdb"), f"--pgdata={seen_as}/new", f"--pwfile={seen_as}/password"]
        command += ["--username=octavo", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        with log.open("wb") as output:
            if child_processes.run(command, stdout=output, stderr=output, **options):
                raise OctavoError(f"PostgreSQL could not prepare {folder}:\n{tail(log)}")
        (folder / "password").unlink()
        (folder / "new").rename(folder / "data")

    def ready() -> bool:
        try:
            with psycopg.connect(url(port, password, "postgres"), autocommit=True, connect_timeout=5) as connection:
                if not connection.execute("SELECT 1 FROM pg_database WHERE datname = 'octavo'").fetchall():
                    connection.execute("CREATE DATABASE octavo")
        except psycopg.OperationalError:
            return False
        return True

    parameters = {
        "listen_addresses": LOOPBACK,
        "port": port,
        "unix_socket_directories": "",
        "max_connections": 300,
        # The lock tables have this much room for each possible connection, and all of it is resident.
        "max_locks_per_transaction": 16,
        "max_pred_locks_per_transaction": 10,
        "max_logical_replication_workers": 0,
        "timezone": "UTC",
        # The details of an error quote rows, and rows hold book text.
        "log_error_verbosity": "terse",
    }
    command = [str(programs / "postgres"), "-D", str(seen_as / "data"), *(f"--{k}={v}" for k, v in parameters.items())]
    return Child("postgres", command, ready, options, stop=signal.SIGINT, before_start=initialise)
