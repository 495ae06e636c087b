"""Prometheus and its checker, from PATH or else unpacked from the system's packages into the cache."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import yaml

from octavo_programs import cached
from tests.support.customer import NO_CERTIFICATES

MONITORING = Path(__file__).parents[2] / "deploy/monitoring"
ALERTS = [
    rule for group in yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"] for rule in group["rules"]
]
PANELS = [panel for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"] if "targets" in panel]


def _unpack(folder):
    """conda-forge's build has no promtool."""
    assert shutil.which("apt-get"), "These tests need prometheus and promtool: put both on PATH."
    lists = folder / "lists"  # our own, so that this needs no root and changes nothing on the machine
    (lists / "partial").mkdir(parents=True)
    options = (f"Dir::State::Lists={lists}", f"Dir::Cache={lists}", "Acquire::Retries=3", "Acquire::Languages=none")
    apt = ["apt-get", "-qq", *(f"-o{option}" for option in options)]
    subprocess.run([*apt, "update"], check=False)  # one broken source does not matter
    subprocess.run([*apt, "download", "?exact-name(prometheus)", "?exact-name(promtool)"], cwd=folder, check=True)
    for package in folder.glob("*.deb"):  # two since Debian 13
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        package.unlink()
    shutil.rmtree(lists)


def _program(name):
    return shutil.which(name) or cached("prometheus", "apt", _unpack) / "usr/bin" / name


def promtool(*arguments):
    result = subprocess.run([_program("promtool"), *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@contextmanager
def scraping(pods, folder):
    """A server with the shipped configuration, given what Kubernetes would tell it of each (service, name, address)."""
    config = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
    config |= {"global": {"scrape_interval": "1s"}, "rule_files": []}
    (job,) = config["scrape_configs"]
    del job["kubernetes_sd_configs"]
    job["static_configs"] = [
        {
            "targets": [address],
            "labels": {
                "__meta_kubernetes_pod_name": name,
                "__meta_kubernetes_pod_container_port_name": "http",
                "__meta_kubernetes_pod_label_app_kubernetes_io_name": "octavo",
                "__meta_kubernetes_pod_label_app_kubernetes_io_component": service,
            },
        }
        for service, name, address in pods
    ]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    program = _program("prometheus")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [program, "--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder) as server, httpx.Client(timeout=30, verify=NO_CERTIFICATES) as http:

        def query(expression):
            answer = http.get(f"http://{address}/api/v1/query", params={"query": expression})
            assert answer.is_success, answer.text
            return [(series["metric"], float(series["value"][1])) for series in answer.json()["data"]["result"]]

        try:
            yield query
        finally:
            server.kill()
