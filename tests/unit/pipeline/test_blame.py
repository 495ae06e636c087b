import pytest

from octavo_pipeline.domain import blame
from octavo_pipeline.domain.answers import Completed, Failed, Lost, Misconfigured, NoCapacity
from octavo_pipeline.domain.blame import Ruling, Run
from octavo_pipeline.domain.health import Health
from octavo_translation import protocol
from octavo_translation.gate import Refused
from octavo_translation.page import PageInput

PAGE, CANARY = PageInput("en", "de", ["The end"]), protocol.canary("en", "de")
TRANSLATED, COPIED = Completed({"segments": ["Das Ende"]}), Completed({"segments": ["The end"]})
PASSED = Completed({"segments": ["Das Haus ist klein, und der Garten ist schön."]})
FAILURE = Run(PAGE, Failed("worker_failed"), began=10, ended=12)


@pytest.fixture
def health():
    return Health(failover_seconds=5, capacity_seconds=120)


def test_a_failure_is_the_pages_once_something_sent_after_it_is_translated(health):
    assert blame.of_page(health, FAILURE, last_loss=False) == Ruling(Refused("worker_failed"), if_sound=True)

    blame.of_page(health, Run(PAGE, TRANSLATED, began=9, ended=13), last_loss=False)
    blame.of_page(health, Run(PAGE, TRANSLATED, began=13, ended=14, resumed=True), last_loss=False)
    blame.of_page(health, Run(PAGE, COPIED, began=13, ended=14), last_loss=False)
    assert blame.was_sound(health, FAILURE) is None

    blame.of_page(health, Run(PAGE, TRANSLATED, began=13, ended=14), last_loss=False)
    assert blame.was_sound(health, FAILURE) is True


@pytest.mark.parametrize(
    ("ending", "sound"),
    [
        (Failed("worker_failed"), False),
        (Completed({"segments": CANARY.segments}), False),
        (Misconfigured("key_refused"), False),
        (Lost(), False),
        (NoCapacity(), True),
    ],
)
def test_a_failure_is_the_engines_if_the_canary_shows_a_fault_first(health, ending, sound):
    assert not blame.of_canary(health, Run(CANARY, ending, began=12, ended=13))
    assert blame.of_canary(health, Run(CANARY, PASSED, began=20, ended=21))

    assert blame.was_sound(health, FAILURE) is sound and health.status(30).state == "up"


@pytest.mark.parametrize("ending", [Failed("job_cancelled"), Completed("junk"), COPIED])
def test_a_job_that_was_taken_over_is_sent_again_before_its_page_is_blamed_or_charged_unchanged(health, ending):
    assert blame.of_page(health, Run(PAGE, ending, 10, 12, resumed=True), last_loss=True) == Ruling()


def test_only_the_last_loss_can_spend_an_attempt(health):
    lost = Run(PAGE, Lost(), 10, 12)
    assert blame.of_page(health, lost, last_loss=False) == Ruling(lost=True)
    assert blame.of_page(health, lost, last_loss=True) == Ruling(Refused("job_lost"), lost=True, if_sound=True)
