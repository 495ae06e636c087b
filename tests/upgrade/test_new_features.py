"""What the first release's replicas do with work that they have never heard of."""

from contextlib import closing
from decimal import Decimal
from signal import SIGTERM

import pytest

from tests.conftest import QUICK
from tests.standins.runpod import KEY, RunPod
from tests.support import invariants
from tests.support.books import rot13
from tests.support.customer import prose
from tests.support.stack import Stack
from tests.support.waiting import eventually
from tests.upgrade import replicas
from tests.upgrade.releases import RELEASES, install

pytestmark = [pytest.mark.slow, pytest.mark.soak, pytest.mark.timeout(1800)]
_CATALOGUE = """
    engines.gpu = {{ kind = "runpod", url = "{url}", api_key_env = "OCTAVO_RUNPOD_API_KEY" }}
    tiers.standard = {{ price = "10", translate = ["gpu"] }}
    tiers.publish = {{ price = "40", read = ["gpu"], translate = ["gpu"], edit = ["gpu"], check = ["gpu"] }}
"""


@pytest.fixture
def runpod():
    with closing(RunPod()) as endpoint:
        endpoint.steps.edit = lambda paragraph: f"{paragraph} Fertig."
        yield endpoint


@pytest.fixture
def own(tmp_path, runpod):
    (tmp_path / "catalogue.toml").write_text(_CATALOGUE.format(url=runpod.url))
    settings = QUICK | {"OCTAVO_RUNPOD_URL": runpod.url, "OCTAVO_RUNPOD_API_KEY": KEY}
    with Stack(tmp_path, settings | {"OCTAVO_CATALOGUE": str(tmp_path / "catalogue.toml")}) as stack:
        yield stack


def to_publish(customer):
    mark, paragraphs = prose(2)
    book = customer.upload("\n\n".join(paragraphs).encode(), tier="publish")
    book.mark, book.paragraphs = mark, paragraphs
    return book


def dead_letters(stack):
    return stack.admin.get("/v1/admin/dead-letters").json()["items"]


def test_a_new_tier_and_a_new_command_wait_for_a_new_replica_and_hold_up_no_other_book(tmp_path, own, runpod):
    old, customer = install(RELEASES[0], tmp_path / "release", own_dependencies=False), own.customer()
    drafted, unstarted, plain, edited = to_publish(customer), to_publish(customer), customer.book(), customer.book()
    edited.translate()
    runpod.script(drafted.mark, then="hold", task="edit")
    drafted.do("process")
    eventually(lambda: len(runpod.with_text(drafted.mark, "edit")) == 2, "the drafts")

    with replicas.old_replicas(own, old, ["pipeline"]), own.down("pipeline", number=SIGTERM):
        runpod.release(drafted.mark)
        unstarted.do("process")
        version = {"If-Match": customer.get(page := f"{edited.path}/pages/1").headers["etag"]}
        assert customer.http.put(page, json={"translation": ["Von Hand."]}, headers=version).status_code == 202
        [letter] = eventually(lambda: dead_letters(own), "a dead letter")
        assert letter["key"] == edited.id and letter["cause"].startswith("UnknownCommand")
        # It knows no tiers, so it quotes its one price, for the one step that it can do.
        late = to_publish(customer)
        assert Decimal(late.status["quote"]) * 4 == Decimal(unstarted.status["quote"])

        plain.translate()
        invariants.hold(own)
        assert [Decimal(book.status["charged"]) for book in (drafted, unstarted)] == [0, 0]
        assert runpod.with_text(unstarted.mark) == []

    for book in (drafted, unstarted):
        assert Decimal(book.wait_for("complete")["charged"]) == sum(map(len, book.paragraphs)) * Decimal(40) / 10**6
        assert book.download().decode().split() == " ".join(f"{rot13(it)} Fertig." for it in book.paragraphs).split()
    assert len(runpod.with_text(drafted.mark, "translate")) == 2
    eventually(lambda: customer.get(page).json()["translation"] == ["Von Hand."], "the correction")
    eventually(lambda: dead_letters(own) == [], "the dead letter to go")
    assert Decimal(late.translate()["charged"]) == sum(late.prices) and late.delivered() == [1, 2]
    invariants.hold(own)
    assert replicas.failed_statements(own) == []
