"""The reconciler: polls the payment providers, and audits the other services through their views."""

from prometheus_client import REGISTRY

from octavo_messaging.node import join
from octavo_reconciler import polling
from octavo_reconciler.metrics import CheckMetrics
from octavo_reconciler.requests import Requests
from octavo_reconciler.scheduler import Scheduler
from octavo_reconciler.settings import ReconcilerSettings


def main() -> None:
    settings, node = ReconcilerSettings.load(), join("reconciler")
    polling.install(node.service, node.database)
    Requests(node, Scheduler(node.service, node.database, settings), settings)
    REGISTRY.register(CheckMetrics(node.database))
    node.service.run()
