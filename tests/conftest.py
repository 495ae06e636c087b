"""The end-to-end tests of one pytest process share a real stack, with two replicas of each service, and keep apart by workspace.

A module in tests/plugins may add fixtures, and may define `stack_settings(request) -> dict` to add to that stack's
environment: `request.getfixturevalue` gives it its own session-wide stand-ins.
"""

import importlib
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.standins.runpod import KEY, RunPod
from tests.support import invariants, privacy
from tests.support.compose import ComposeStack
from tests.support.stack import Stack

pytest_plugins = [
    f"tests.plugins.{path.stem}" for path in sorted((Path(__file__).parent / "plugins").glob("[a-z]*.py"))
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

QUICK = {
    "OCTAVO_RETRY_SECONDS": "0.1",
    "OCTAVO_CAPACITY_SECONDS": "1",
    "OCTAVO_CANARY_SECONDS": "0.5",
    "OCTAVO_CANCEL_SECONDS": "3",
    "OCTAVO_RUNPOD_POLL_SECONDS": "0.25",
    "OCTAVO_RUNPOD_WINDOW": "16",
    "OCTAVO_LEASE_SECONDS": "2",
    "OCTAVO_KAFKA_SESSION_SECONDS": "2",
    "OCTAVO_RESEND_SECONDS": "2",
    "OCTAVO_IDLE_SECONDS": "5",
    "OCTAVO_TRANSACTION_IDLE_SECONDS": "6",
    "OCTAVO_OUTCOME_SECONDS": "3",
    "OCTAVO_IN_FLIGHT_SECONDS": "5",
}


@pytest.fixture(scope="session")
def shared_runpod():
    endpoint = RunPod()
    yield endpoint
    endpoint.close()


@pytest.fixture(scope="session")
def shared_stack(request, tmp_path_factory, shared_runpod):
    environment = QUICK | {"OCTAVO_RUNPOD_URL": shared_runpod.url, "OCTAVO_RUNPOD_API_KEY": KEY}
    for plugin in map(importlib.import_module, pytest_plugins):
        environment |= getattr(plugin, "stack_settings", lambda _: {})(request)
    kind = ComposeStack if os.environ.get("OCTAVO_TEST_STACK") == "compose" else Stack
    with kind(tmp_path_factory.mktemp("stack"), environment, ["--replicas", "2"]) as stack:
        yield stack
        privacy.search(stack)


@pytest.fixture
def stack(shared_stack, shared_runpod):
    """After each test it is mended, and must then satisfy the invariants: a test that plants a breach removes it."""
    yield shared_stack
    shared_runpod.reset()
    shared_stack.mend()
    invariants.hold(shared_stack)


@pytest.fixture
def runpod(stack, shared_runpod):
    return shared_runpod


@pytest.fixture
def customer(stack):
    """A new workspace with $100."""
    return stack.customer()
