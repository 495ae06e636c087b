"""The dispatcher's client against the stand-in, over HTTP: what each kind of answer leads to."""

import asyncio
from collections import deque

import pytest

from octavo_pipeline.dispatch.tasks import Claim, Task, perform
from octavo_pipeline.domain import answers
from octavo_pipeline.domain.answers import Answer, Failed, Lost, Misconfigured, NoCapacity, Transient, Waiting
from octavo_pipeline.domain.timing import Forecast, Pace
from octavo_pipeline.engines.client import RemoteJob
from octavo_pipeline.engines.monitor import Monitor
from octavo_pipeline.settings import DispatchSettings
from octavo_translation import catalogue, gate
from octavo_translation.page import PageInput
from tests.standins.runpod import KEY, RunPod

TEXT = "The keeper climbed the stairs."
PAGE = PageInput("en", "de", [TEXT])


@pytest.fixture
def endpoint(monkeypatch):
    with RunPod() as stand_in:
        monkeypatch.setenv("OCTAVO_RUNPOD_URL", stand_in.url)
        monkeypatch.setenv("OCTAVO_RUNPOD_API_KEY", KEY)
        yield stand_in


def run(work, **changes):
    settings = DispatchSettings(**{"runpod_poll_seconds": 0.02, "canary_seconds": 0.02} | changes)

    async def main():
        engine = Monitor(catalogue.load(), "default", settings, on_canary=lambda usage: None)
        try:
            async with asyncio.timeout(120):
                return await work(engine, settings)
        finally:
            await engine.client.close()

    return asyncio.run(main())


def ending(**changes):
    return run(lambda engine, _: engine.run(PAGE, RemoteJob()), **changes)


def verdicts(*texts):
    def one(text, engine, settings):
        task = Task(Claim("book", 1, 1, "lease"), "workspace", None, None, "default", None, RemoteJob())
        return perform(task, PageInput("en", "de", [text]), engine, settings)

    return run(lambda engine, settings: asyncio.gather(*(one(text, engine, settings) for text in texts)))


@pytest.mark.parametrize(
    ("fate", "expected"),
    [
        (401, Misconfigured("key_refused")),
        (403, Misconfigured("key_refused")),
        (402, Misconfigured("no_funds")),
        (404, Misconfigured("no_endpoint")),
        (400, Misconfigured("unexpected_answer")),
        (413, Misconfigured("unexpected_answer")),
        ({"status": "FAILED", "error": "vLLM returned HTTP 404"}, Misconfigured("model_refused")),
        ({"status": "PONDERING"}, Misconfigured("unexpected_answer")),
        ({"status": "FAILED", "error": "executionTimeout exceeded"}, Failed("worker_failed")),
        ("CANCELLED", Failed("job_cancelled")),
        ("TIMED_OUT", Failed("job_timed_out")),
        ("vanishes", Failed("job_vanished")),
        ("never_started", Lost()),
        ("lost", Lost()),
    ],
)
def test_each_way_for_a_job_to_end_is_told_apart(endpoint, fate, expected):
    endpoint.script(TEXT, fate)

    assert ending() == expected


@pytest.mark.parametrize("fate", [408, 429, 500, 503, "answer_lost"])
def test_a_transient_error_on_submission_is_tried_again(endpoint, fate):
    endpoint.script(TEXT, fate, fate)

    assert ending() == answers.Completed({"segments": ["Gur xrrcre pyvzorq gur fgnvef."]})
    assert endpoint.calls["run"] == 3


@pytest.mark.parametrize("mode", [503, "garbage"])
def test_an_outage_is_waited_out_without_blind_resends(endpoint, mode):
    endpoint.mode = mode

    async def work(engine, _):
        job = asyncio.create_task(engine.run(PAGE, RemoteJob()))
        while endpoint.calls["health"] < 10:
            await asyncio.sleep(0.01)
        endpoint.mode = "ok"
        return await job

    assert isinstance(run(work), answers.Completed)
    assert endpoint.calls["run"] == 2


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("cold", NoCapacity()), ("throttled", NoCapacity())]
    + [(mode, Misconfigured("no_workers")) for mode in ("unhealthy", "no_workers", "idle")],
)
def test_past_the_queue_deadline_the_job_is_cancelled_and_health_says_whose_fault_it_is(endpoint, mode, expected):
    endpoint.mode = mode

    assert ending(runpod_queue_seconds=0.05) == expected
    assert [job.status for job in endpoint.jobs.values()] == ["CANCELLED"]


def test_a_failure_is_the_pages_only_if_the_canary_passes(endpoint):
    endpoint.script(TEXT, "FAILED")
    assert verdicts(TEXT) == [gate.Refused("worker_failed")]

    endpoint.script("", "FAILED", "FAILED", "FAILED")
    assert isinstance(verdicts(TEXT)[0], gate.Accepted)


def test_a_page_that_alone_is_refused_or_too_large_fails_instead_of_blocking_the_rest(endpoint):
    endpoint.script(TEXT, then=400)

    assert verdicts(TEXT, "word " * 2_100_000) == [gate.Refused("job_lost"), gate.Refused("page_too_large")]


def test_a_rate_limit_is_learnt_rather_than_hammered(endpoint):
    endpoint.calls_per_second = 100

    assert all(isinstance(verdict, gate.Accepted) for verdict in verdicts(*[TEXT] * 120))
    assert len(endpoint.jobs) == 120 and 0 < endpoint.calls[429] < 3 * 240


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Answer(200, {"status": "RUNNING"}), Waiting(running=True)),
        (Answer(200, {"status": "IN_QUEUE"}), Waiting(running=False)),
        (Answer(0, {}), Transient()),
        (Answer(422, {}), Misconfigured("unexpected_answer")),
    ],
)
def test_an_unfinished_status(answer, expected):
    assert answers.of_status(answer, seen_running=False) == expected


def test_throttled_workers_beside_ready_ones_are_no_throttle():
    def health(**workers):
        return Answer(200, {"workers": workers})

    assert answers.throttled(health(throttled=2, idle=0))
    assert not any(
        answers.throttled(health(throttled=2, **{state: 1})) for state in ("ready", "running", "initializing")
    )


def test_the_pace_slows_once_for_each_spell_of_refusals_and_then_lifts_entirely():
    pace = Pace()
    for second in range(5):
        pace.refused(sent_at=second + 0.5, now=second + 1)
    once = pace.gap
    assert pace.free_at == 5 + 0.8

    pace.accepted(sent_at=6)
    pace.refused(sent_at=7, now=8, retry_after=30)
    assert 0 < once < pace.gap < 2 * once and pace.free_at == 38

    for _ in range(10_000):
        pace.accepted(sent_at=40)
    assert pace.gap == 0


@pytest.mark.parametrize("idle_seconds", [0, 10])
def test_the_pace_stays_close_to_a_limit_of_so_many_calls_in_any_second(idle_seconds):
    pace, taken, now = Pace(), deque([-1.0] * 100, maxlen=100), 0.0
    for call in range(2000):
        now += idle_seconds * (call == 1000)
        while (now := pace.reserve(now)) - taken[0] < 1:
            pace.refused(sent_at=now, now=now)
        taken.append(now)
        pace.accepted(sent_at=now)

    assert 2000 / (now - idle_seconds) > 93


def test_a_queued_job_is_polled_in_the_middle_of_its_run_and_then_at_its_end():
    forecast = Forecast()
    forecast.learn(queued=3, ran=1, ahead=96)

    assert forecast.wait(age=0, ahead=96, began=None, seen_queued=False) == pytest.approx(3.5, abs=0.1)
    assert forecast.wait(age=3.5, ahead=96, began=2.7, seen_queued=False) == pytest.approx(0.2, abs=0.02)
    assert forecast.wait(age=0, ahead=0, began=None, seen_queued=False) == pytest.approx(1, abs=0.1)
