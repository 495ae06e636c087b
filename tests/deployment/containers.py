"""Containers' commands and environments, run as plain processes. Only addresses and paths are changed."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx

from octavo.local.ports import LOOPBACK
from tests.deployment.servers import running
from tests.support.customer import Customer

ROOT = Path(__file__).parents[2]


def image_environment():
    """The settings that the image's ENV gives, over this machine's own variables less Octavo's."""
    (line,) = re.findall(r"^ENV (.*)", (ROOT / "deploy/Dockerfile").read_text(), re.MULTILINE)
    settings = dict(pair.split("=", 1) for pair in line.split() if pair.startswith("OCTAVO_"))
    outside = {name: value for name, value in os.environ.items() if not name.startswith("OCTAVO_")}
    return outside | settings | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def run_to_end(command, environment):
    result = subprocess.run(command, env=image_environment() | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@contextmanager
def services(containers, ports, folder):
    """`containers` maps each name to its command and environment. Yields a customer of the API, with credit."""
    (root := folder / "root").mkdir()
    with ExitStack() as stack, httpx.Client(timeout=60) as http:
        waits = []
        for name, (command, environment) in containers.items():
            environment = image_environment() | environment
            assert (environment["OCTAVO_HOST"], environment["OCTAVO_PORT"]) == ("0.0.0.0", "8000")
            environment |= {"OCTAVO_HOST": LOOPBACK, "OCTAVO_PORT": str(ports[name])}

            def ready(name=name):
                return http.get(f"http://{LOOPBACK}:{ports[name]}/readyz").is_success

            process = running(command, folder / f"{name}.log", ready, env=environment, cwd=root)
            waits.append(stack.enter_context(process))
        for wait in waits:
            wait()
        http.base_url = url = f"http://{LOOPBACK}:{ports['api']}"
        http.headers["Authorization"] = f"Bearer {containers['api'][1]['OCTAVO_ADMIN_KEY']}"
        yield Customer(SimpleNamespace(url=url, admin=http), "100")
    assert list(root.iterdir()) == [], "A container cannot write to its working folder."
