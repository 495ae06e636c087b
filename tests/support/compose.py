"""The twin of `Stack` on deploy/compose, for `make test-compose`. It needs Docker on Linux.

The containers share this machine's network and process IDs, so that they reach the stand-ins on loopback and the
tests can signal them. A thread here does what `octavo up` does: it restarts what exits and writes `stack.json`.
"""

import json
import os
import secrets
import shutil
import subprocess
import threading
from contextlib import closing, suppress
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP

import httpx

from octavo.local import postgres
from octavo.local.home import Home
from octavo.local.ports import LOOPBACK, Ports
from octavo.services import WITH_SCHEMA
from tests.support.stack import Stack
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]


def choose_ports(free, replicas):
    extra = [f"{name}-{n}" for name in WITH_SCHEMA if name != "analytics" for n in range(2, replicas + 1)]
    return {name: free.choose() for name in (*WITH_SCHEMA, *extra, "kafka", "kafka-controller", "postgres")}


def overrides(folder, ports, settings, password):
    broker, controller = (f"{LOOPBACK}:{ports[name]}" for name in ("kafka", "kafka-controller"))
    settings = settings | {
        "OCTAVO_HOST": LOOPBACK,
        "OCTAVO_KAFKA": broker,
        "OCTAVO_DATABASE_URL": postgres.url(ports["postgres"], password),
        "OCTAVO_PUBLIC_URL": f"http://{LOOPBACK}:{ports['api']}",
        "OCTAVO_BLOB_FOLDER": str(folder / "home/blobs"),
        "OCTAVO_CACHE": str(folder / "cache"),
        "OCTAVO_LANGUAGE_PAIRS": settings.get("OCTAVO_LANGUAGE_PAIRS", "any"),
    }
    services = {
        "kafka": {
            "environment": {
                "KAFKA_CONTROLLER_QUORUM_VOTERS": f"1@{controller}",
                "KAFKA_LISTENERS": f"PLAINTEXT://{broker},CONTROLLER://{controller}",
                "KAFKA_ADVERTISED_LISTENERS": f"PLAINTEXT://{broker}",
            },
            "healthcheck": {"test": ["CMD", "bash", "-c", f"</dev/tcp/{broker.replace(':', '/')}"]},
        },
        "postgres": {
            "command": ["postgres", "--max_connections=300", f"--listen_addresses={LOOPBACK}"],
            "environment": {"PGPORT": ports["postgres"], "POSTGRES_PASSWORD": password},
        },
    }
    for name in (name for name in ("migrate", *ports) if not name.startswith(("kafka", "postgres"))):
        services[name] = {
            "pid": "host",
            "user": f"{os.getuid()}:{os.getgid()}",
            "entrypoint": [],
            "volumes": [f"{folder}:{folder}"],
            "environment": settings | {"OCTAVO_PORT": ports.get(name, 0)},
        }
        if "-" in name:
            services[name]["extends"] = {"file": "compose.yaml", "service": name.partition("-")[0]}
    common = {"network_mode": "host", "restart": "no", "ports": "RESET"}
    services = {name: service | common for name, service in services.items()}
    services["migrate"]["pull_policy"] = "never"  # built beforehand, from the checkout rather than from this copy
    services["worker"] = {"profiles": ["unused"]}
    text = json.dumps({"name": f"octavo-test-{ports['api']}", "services": services}, indent=1)
    return text.replace("$", "$$").replace('"RESET"', "!reset []")


class ComposeStack(Stack):
    def start(self):
        import docker
        from testcontainers.compose import DockerCompose

        folder, password = self.home.parent, secrets.token_hex()
        for made in ("home/logs", "home/blobs", "home/hold", "cache"):
            (folder / made).mkdir(parents=True, exist_ok=True)
        shutil.copytree(ROOT / "deploy/compose", folder / "compose", ignore=shutil.ignore_patterns(".env"))
        subprocess.run([folder / "compose/make-env"], check=True)
        subprocess.run(["docker", "build", "-f", "deploy/Dockerfile", "-t", "octavo:local", "."], cwd=ROOT, check=True)
        replicas = (
            int(self._arguments[self._arguments.index("--replicas") + 1]) if "--replicas" in self._arguments else 1
        )
        with closing(Ports()) as free:
            ports = choose_ports(free, replicas)
        settings = {name: value for name, value in self.environment.items() if name.startswith("OCTAVO_")}
        admin_key = settings.setdefault("OCTAVO_ADMIN_KEY", secrets.token_hex())
        (folder / "compose/overrides.yaml").write_text(overrides(folder, ports, settings, password))
        self._compose = DockerCompose(folder / "compose", ["compose.yaml", "overrides.yaml"], wait=False)
        self._compose.start()
        self._docker, self._project = docker.from_env(), f"octavo-test-{ports['api']}"
        self.url, self.kafka = f"http://{LOOPBACK}:{ports['api']}", f"{LOOPBACK}:{ports['kafka']}"
        self.database_url = postgres.url(ports["postgres"], password)
        self.admin = httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {admin_key}"}, timeout=60)
        self._description = {"url": self.url, "admin_key": admin_key, "kafka": self.kafka, "ports": ports}
        self._description |= {"database_url": self.database_url, "logs": str(self.home / "logs")}
        self._stopping = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)
        self._keeper.start()
        eventually((self.home / "stack.json").exists, "the containers")
        self.wait_until_ready()

    def stop(self):
        self._stopping.set()
        self._keeper.join()
        self._compose.stop()

    def logs(self):
        return "".join(container.logs().decode(errors="replace") for container in self._containers().values())

    def signal(self, children, number=SIGKILL):
        children = [children] if isinstance(children, str) else children
        pids = {eventually(lambda child=child: self.info["pids"].get(child), f"{child} to run") for child in children}
        for child in children:
            self._containers()[child].kill(int(number))
        if number not in (SIGSTOP, SIGCONT):
            eventually(lambda: pids.isdisjoint(self.info["pids"].values()), f"{children} to exit")

    def mend(self):
        for path in self.faults.iterdir():
            path.unlink(missing_ok=True)
        for container in self._containers().values():
            with suppress(OSError):  # it is between two lives
                container.kill(int(SIGCONT))
        self.wait_until_ready()

    def _containers(self):
        found = self._docker.containers.list(all=True, filters={"label": f"com.docker.compose.project={self._project}"})
        return {name: it for it in found if (name := it.labels["com.docker.compose.service"]) != "migrate"}

    def _keep(self):
        while not self._stopping.wait(0.2):
            containers = self._containers()
            pids = {name: it.attrs["State"]["Pid"] for name, it in containers.items() if it.status == "running"}
            Home(self.home).write("stack.json", self._description | {"pids": pids})
            for name in containers.keys() - pids.keys():
                if not (self.home / "hold" / name).exists():
                    containers[name].start()
