"""`octavo up`: starts everything in order, and keeps `stack.json` true until it is stopped."""

import os
import secrets
import signal
from collections.abc import Collection
from contextlib import closing, suppress
from functools import partial
from typing import Any

import httpx

from octavo.errors import OctavoError
from octavo.local import child_processes, forks, kafka, postgres
from octavo.local.home import Home
from octavo.local.ports import LOOPBACK, Ports
from octavo.local.supervisor import Child, Supervisor
from octavo.local.temporary import OCTAVO
from octavo.local.workspace import ensure_workspace
from octavo.output import say
from octavo.services import SERVICES
from octavo.settings import CommandSettings
from octavo_runtime import cores
from octavo_runtime.settings import ProcessSettings
from octavo_translation import catalogue

_SERVERS = ("kafka", "postgres")
_NEVER_REPLICATED = ("worker", "analytics")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_USUAL_PORT = 8000
_OCTAVO = () if forks.AVAILABLE else OCTAVO


def up(*, replicas: int, without: Collection[str], quiet: bool) -> None:
    settings = CommandSettings.load()
    home = Home(settings.home)
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            signal.signal(number, _interrupt)
    with suppress(KeyboardInterrupt), home.claim() as lock, closing(Ports()) as ports:
        supervisor = Supervisor(home, lock, settings)
        try:
            stack = _Stack(home, supervisor, ports, settings)
            description = stack.start(replicas, without)
            stack.publish(description)
            if not quiet:
                stack.print_ready(description)
            supervisor.watch(partial(stack.publish, description))
        finally:
            _ignore_signals()
            home.stack_file.unlink(missing_ok=True)
            supervisor.stop([name for name in supervisor.children if name not in _SERVERS])
            supervisor.stop(list(supervisor.children))


def _interrupt(*_: object) -> None:
    _ignore_signals()
    raise KeyboardInterrupt


def _ignore_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


class _Stack:
    def __init__(self, home: Home, supervisor: Supervisor, ports: Ports, settings: CommandSettings) -> None:
        self._home = home
        self._supervisor = supervisor
        self._free_ports = ports
        self._ports: dict[str, int] = {}
        self._published: dict[str, int] | None = None
        self._migrated = False
        self._http = httpx.Client(trust_env=False, timeout=15)
        self._environment = {name: value for name, value in os.environ.items() if value or "OCTAVO_" not in name}
        self._api = ProcessSettings.load()
        if self._api.port and not ports.claim(self._api.port, self._api.host):
            raise OctavoError(f"OCTAVO_PORT: port {self._api.port} is taken. Choose another, or unset it.")
        usual = home.remembered().get("ports", {}).get("api", None if settings.home else _USUAL_PORT)
        self._ports["api"] = self._api.port or ports.choose(usual, self._api.host)

    def start(self, replicas: int, without: Collection[str]) -> dict[str, Any]:
        environment = self._environment
        self._http.base_url = url = self._url("api")
        environment.setdefault("OCTAVO_PUBLIC_URL", url)
        environment.setdefault("OCTAVO_BLOB_FOLDER", str(self._home.path / "blobs"))
        environment.setdefault("OCTAVO_ADMIN_KEY", self._secret("admin_key"))
        environment.setdefault("OCTAVO_SECRET_KEY", self._secret("secret_key"))
        environment.setdefault("OCTAVO_RETENTION_DAYS", "0")
        environment.setdefault("OCTAVO_CHECK_CONCURRENCY", "2")  # each takes a database connection
        services = [name for name in SERVICES if name not in without]
        engines = catalogue.load()
        engines.require_keys()
        self._start_servers()
        if any(engine.url is None for engine in engines.engines.values()):
            self._use_local_worker(download="worker" in services)
        else:
            services = [name for name in services if name != "worker"]
        if not forks.AVAILABLE:
            self._prepare_servers()
        prepared, preparing = os.pipe()  # forks load their code meanwhile
        for service in services:
            for number in range(1, 2 if service in _NEVER_REPLICATED else replicas + 1):
                self._add_service(service, number, prepared)
        if forks.AVAILABLE:
            self._prepare_servers()
        os.close(preparing)
        self._home.remember(ports=self._home.remembered().get("ports", {}) | self._ports)
        self._supervisor.wait_for_all()
        admin_key = environment["OCTAVO_ADMIN_KEY"]
        if "api" in services:
            step = partial(ensure_workspace, self._http, self._home, admin_key)
            self._supervisor.wait_until(partial(step, wait_for_credit=False), "api")
            if "billing" in services:  # apart, so that a credit that never comes is reported with billing's log
                self._supervisor.wait_until(partial(step, wait_for_credit=True), "billing")
        return {
            "url": url,
            "api_key": self._home.remembered().get("workspace", {}).get("api_key"),
            "admin_key": admin_key,
            "kafka": environment["OCTAVO_KAFKA"],
            "database_url": environment["OCTAVO_DATABASE_URL"],
            "ports": self._ports,
            "logs": str(self._home.logs),
            "settings": {name: value for name, value in environment.items() if value != os.environ.get(name)},
        }

    def publish(self, description: dict[str, Any]) -> None:
        if (pids := self._supervisor.pids()) != self._published:
            self._home.write(self._home.stack_file.name, description | {"pids": pids})
            self._published = pids

    def print_ready(self, description: dict[str, Any]) -> None:
        lines = [f"Octavo is ready at {description['url']}"]
        with suppress(httpx.HTTPError):
            link = self._http.post("/v1/sign-in-links", headers={"Authorization": f"Bearer {description['api_key']}"})
            lines.append(f"  Sign in:  {link.raise_for_status().json()['url']}  (`octavo console` gives another link)")
        say(
            "\n".join(
                [*lines, f"  Keys:     {self._home.stack_file}", f"  Logs:     {self._home.logs}", "Ctrl-C stops it."]
            )
        )

    def _use_local_worker(self, *, download: bool) -> None:
        # The pipeline calls an LLM itself, so beside a catalogue this setting must not make the worker call one.
        self._environment.pop("OCTAVO_LLM_URL", None)
        # In a process of its own, which gives back the memory that converting a model takes.
        if download and (code := child_processes.run([*OCTAVO, "prepare"], env=self._environment)):
            raise SystemExit(code)
        self._environment["OCTAVO_WORKER_URL"] = f"{self._url('worker')}/v2/local"
        self._environment.setdefault("OCTAVO_RUNPOD_API_KEY", self._secret("worker_key"))

    def _start_servers(self) -> None:
        environment, supervisor = self._environment, self._supervisor
        if "OCTAVO_KAFKA" not in environment:
            port, controller = self._port("kafka"), self._port("kafka-controller")
            supervisor.add(kafka.broker(self._home.path / "kafka", port, controller, on_empty=self._topics_lost))
            environment["OCTAVO_KAFKA"] = f"{LOOPBACK}:{port}"
        if "OCTAVO_DATABASE_URL" not in environment:
            port, password = self._port("postgres"), self._secret("database_password")
            supervisor.add(postgres.server(self._home.path / "postgres", port, password))
            environment["OCTAVO_DATABASE_URL"] = postgres.url(port, password)
        supervisor.tick()

    def _prepare_servers(self) -> None:
        # Kafka is the slower to start, and a migration needs it last, and waits for it.
        if database := self._supervisor.children.get("postgres"):
            self._supervisor.wait_until(database.ready, database.name)
        self._migrate()
        for child in [it for name, it in self._supervisor.children.items() if name in (*_SERVERS, "migrate")]:
            self._supervisor.wait_until(child.ready, child.name)
        self._migrated = True
        self._home.remember(restored=False)

    def _topics_lost(self) -> None:
        if self._migrated:
            self._migrate()

    def _migrate(self) -> None:
        def done() -> bool:
            return "migrate" not in self._supervisor.children

        command = [*_OCTAVO, "migrate", *["--restored"] * bool(self._home.remembered().get("restored"))]
        self._supervisor.add(
            Child("migrate", command, done, {"env": self._environment}, once=True, forked=forks.AVAILABLE)
        )

    def _add_service(self, service: str, number: int, prepared: int) -> None:
        name = service if number == 1 else f"{service}-{number}"

        def ready() -> bool:
            try:
                return self._http.get(f"{self._url(name)}/readyz").is_success
            except httpx.TransportError:
                return False

        address = {"OCTAVO_HOST": self._host(name), "OCTAVO_PORT": str(self._port(name))}
        environment = self._environment | address
        if service == "pipeline" and (choices := cores.bindable()):
            # Counted from the port, so that the stacks of one machine do not all take the same core.
            environment.setdefault("OCTAVO_PIPELINE_CORE", str(choices[(self._ports["api"] + number) % len(choices)]))
        options = {"env": environment} | ({"after": prepared} if forks.AVAILABLE else {})
        self._supervisor.add(Child(name, [*_OCTAVO, "serve", service], ready, options, forked=forks.AVAILABLE))

    def _host(self, name: str) -> str:
        """Only the API follows OCTAVO_HOST: nothing else should be reached from another machine."""
        return self._api.host if name == "api" else LOOPBACK

    def _url(self, name: str) -> str:
        host = self._host(name)
        host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self._port(name)}"

    def _port(self, name: str) -> int:
        if name not in self._ports:
            self._ports[name] = self._free_ports.choose(self._home.remembered().get("ports", {}).get(name))
        return self._ports[name]

    def _secret(self, name: str) -> str:
        if name not in self._home.remembered():
            self._home.remember(**{name: secrets.token_hex(32)})
        return str(self._home.remembered()[name])
