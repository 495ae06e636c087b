"""The table of grants against the services' source, so that a missing grant shows before any query runs."""

import re
from pathlib import Path

import pytest

from octavo.services import WITH_SCHEMA
from octavo_database.grants import READERS

SERVICES = Path(__file__).parents[2] / "services"
# The messaging library builds these names, so no service's source has them all.
MESSAGING = re.compile(r"\.(pending_commands|outcomes|streams|events|cursors)_view")
# The last release's replicas still read these during an upgrade.
RETIRING = {"pipeline.endpoint_view", "billing.statement_view"}


@pytest.mark.parametrize("service", WITH_SCHEMA)
def test_a_service_is_granted_the_views_that_it_names_and_no_others(service):
    sources = (path.read_text() for path in (SERVICES / service).rglob("*.py") if "migrations" not in path.parts)
    others = "|".join(set(WITH_SCHEMA) - {service})
    named = set(re.findall(rf"\b(?:{others})\.\w+_view\b", "".join(sources)))
    granted = {view for view, readers in READERS.items() if service in readers.split()}

    assert named - granted == set(), "add the reader to READERS in libs/database/octavo_database/grants.py"
    assert {view for view in granted - named - RETIRING if not MESSAGING.search(view)} == set()
