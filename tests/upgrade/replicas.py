"""Replicas of an earlier release, beside those of a running stack."""

import re
import subprocess
from contextlib import ExitStack, closing, contextmanager

import httpx

from octavo.local.ports import LOOPBACK, Ports
from tests.support import metrics
from tests.support.waiting import eventually

# Those of the first release. A service that is added later has no old replica.
SERVICES = ("api", "pipeline", "billing", "notifier", "reconciler", "analytics")


@contextmanager
def old_replicas(stack, python, services=SERVICES):
    """Yields the URL of each, by service. None may end by itself."""
    with ExitStack() as running, closing(Ports()) as free:
        urls, processes = {}, {}
        for service in services:
            port = free.choose()
            log = running.enter_context((stack.home / "logs" / f"{service}-old.log").open("a"))
            environment = stack.environment_of(service) | {"OCTAVO_PORT": str(port)}
            command = [python, "-m", "octavo", "serve", service]
            processes[service] = running.enter_context(
                subprocess.Popen(command, env=environment, stdout=log, stderr=log)
            )
            urls[service] = f"http://{LOOPBACK}:{port}"
        for process in processes.values():
            running.callback(process.terminate)
        with httpx.Client(timeout=30) as http:
            for service, url in urls.items():
                eventually(lambda url=url: http.get(f"{url}/readyz").is_success, f"the old {service}")
        yield urls
        assert [service for service, process in processes.items() if process.poll() is not None] == []


def messages_handled(url):
    return sum(metrics.samples(url, "octavo_messages_handled_total"))


def failed_statements(stack):
    """The log lines, of either release, that tell of SQL which does not fit the schema or the service's rights."""
    errors = "Undefined(Column|Table|Function)|AmbiguousColumn|InsufficientPrivilege|NotNullViolation|CheckViolation"
    return [line for line in stack.logs().splitlines() if re.search(errors, line)]
