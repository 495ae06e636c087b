"""More replicas of the API beside the shared stack's, with other settings."""

import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import httpx

from octavo.local.ports import Ports
from tests.support.waiting import eventually


@contextmanager
def api_replicas(stack, count=1, **settings):
    """Their URLs. `{url}` in a setting is the first one's."""
    environment = stack.environment_of("api")
    del environment["OCTAVO_FAULT_FOLDER"]
    with ExitStack() as running, closing(Ports()) as free:
        ports = [free.choose(None) for _ in range(count)]
        urls = [f"http://127.0.0.1:{port}" for port in ports]
        environment |= {name: value.replace("{url}", urls[0]) for name, value in settings.items()}
        log = running.enter_context((stack.home / "logs" / "api-extra.log").open("a"))
        for port in ports:
            command, own = [sys.executable, "-m", "octavo", "serve", "api"], {"OCTAVO_PORT": str(port)}
            process = running.enter_context(subprocess.Popen(command, env=environment | own, stdout=log, stderr=log))
            running.callback(process.terminate)
        with httpx.Client(timeout=30) as http:
            for url in urls:
                eventually(lambda url=url: http.get(f"{url}/readyz").is_success, "another replica of the API")
        yield urls
