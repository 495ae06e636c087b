"""A real `octavo up`, and the means to break it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

import httpx
import psutil
import psycopg
from psycopg.rows import namedtuple_row
from psycopg.types.string import TextLoader

from tests.support.customer import Customer
from tests.support.waiting import eventually


class Stack:
    python = sys.executable
    """Another environment's makes it the stack of the release that is installed there."""

    def __init__(self, folder, settings, arguments=()):
        self.home, self.faults = folder / "home", folder / "faults"
        self.faults.mkdir(parents=True, exist_ok=True)
        self._output = folder / "up.log"
        self._arguments = arguments
        outside = {name: value for name, value in os.environ.items() if not name.startswith("OCTAVO_")}
        self.environment = outside | {"OCTAVO_HOME": str(self.home), "OCTAVO_FAULT_FOLDER": str(self.faults)} | settings

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self._output.open("a") as output:
            command = [self.python, "-m", "octavo", "up", *self._arguments]
            self.process = subprocess.Popen(
                command, env=self.environment, stdout=output, stderr=output, stdin=subprocess.DEVNULL
            )
        try:
            # The first start on a machine downloads Kafka.
            eventually(lambda: self.process.poll() is not None or (self.home / "stack.json").exists(), "octavo up", 900)
            assert self.process.poll() is None, self._output.read_text()
        except BaseException:
            self.stop()
            raise
        info = self.info
        self.url, self.kafka, self.database_url = info["url"], info["kafka"], info["database_url"]
        self.admin = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {info['admin_key']}"}, timeout=60
        )

    def stop(self):
        self.process.terminate()
        self.process.wait(90)

    @property
    def info(self):
        return json.loads((self.home / "stack.json").read_text())

    def replicas(self, service):
        return [name for name in self.info["ports"] if name == service or name.removeprefix(f"{service}-").isdecimal()]

    def url_of(self, child):
        return f"http://127.0.0.1:{self.info['ports'][child]}"

    def environment_of(self, service):
        """A forked service shows only what `octavo up` was given."""
        own = self.info.get("settings", {}) | {"OCTAVO_PORT": str(self.info["ports"][service])}
        return psutil.Process(self.info["pids"][service]).environ() | own

    def customer(self, credit="100"):
        return Customer(self, credit)

    def connect(self, **options):
        connection = psycopg.connect(self.database_url, row_factory=namedtuple_row, **options)
        connection.adapters.register_loader("uuid", TextLoader)
        return connection

    def sql(self, statement, *values):
        """As the database's owner, to plant a fault or to look behind the API."""
        with self.connect() as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description is not None else cursor.rowcount

    def logs(self):
        return "".join(path.read_text(errors="replace") for path in sorted((self.home / "logs").iterdir()))

    def signal(self, children, number=SIGKILL):
        """One child or a list. Unless they are only frozen or thawed, waits until they have gone."""
        children = [children] if isinstance(children, str) else children
        pids = {eventually(lambda child=child: self.info["pids"].get(child), f"{child} to run") for child in children}
        for pid in pids:
            os.kill(pid, number)
        if number not in (SIGSTOP, SIGCONT):
            eventually(lambda: pids.isdisjoint(self.info["pids"].values()), f"{children} to exit")

    @contextmanager
    def down(self, *services, number=SIGKILL):
        """Every replica of these services or servers is dead inside the block, and ready again after it."""
        children = [child for service in services for child in self.replicas(service)]
        with self.not_restarted(*children):
            self.signal(children, number)
            yield
        self.wait_until_ready()

    @contextmanager
    def not_restarted(self, *children):
        (self.home / "hold").mkdir(exist_ok=True)
        for child in children:
            (self.home / "hold" / child).touch()
        try:
            yield
        finally:
            for child in children:
                (self.home / "hold" / child).unlink()

    @contextmanager
    def replaced(self, service, prelude="", **settings):
        """Inside the block the only replica of the service is one with these settings, which first runs `prelude`."""
        environment = self.environment_of(service) | settings
        code = f"{prelude}\nfrom octavo_{service}.main import main\nmain()"
        with self.down(service, number=SIGTERM), (self.home / "logs" / f"{service}-replaced.log").open("a") as log:
            process = subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=log, stderr=log)
            try:
                eventually(lambda: _PROBES.get(f"{self.url_of(service)}/readyz").is_success, f"the other {service}")
                yield process
            finally:
                process.terminate()
                process.wait(60)

    def arm(self, point, action="kill"):
        """The next process to reach the fault point is killed, is frozen ("freeze") or gets an I/O error ("fail")."""
        for taken in self.faults.glob(f"{point}.taken-by-*"):
            taken.unlink()
        (self.faults / "draft").write_text(action)
        (self.faults / "draft").rename(self.faults / point)

    def reached(self, point):
        """Waits for that, and gives the ID of the process."""
        taken = eventually(lambda: list(self.faults.glob(f"{point}.taken-by-*")), f"the fault point {point}")
        return int(taken[0].name.rpartition("-")[2])

    def mend(self):
        """Undoes whatever a test left broken."""
        for path in self.faults.iterdir():
            path.unlink(missing_ok=True)
        for pid in self.info["pids"].values():
            with suppress(ProcessLookupError):
                os.kill(pid, SIGCONT)
        self.wait_until_ready()

    def wait_until_ready(self):
        services = [child for child in self.info["ports"] if not child.startswith(("kafka", "postgres"))]
        for child in services:
            if (self.home / "hold" / child).exists():
                continue
            eventually(
                lambda child=child: _PROBES.get(f"{self.url_of(child)}/readyz").is_success, f"{child} to be ready"
            )


_PROBES = httpx.Client(timeout=30)
