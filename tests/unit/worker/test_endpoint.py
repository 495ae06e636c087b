import asyncio
import os
import socket
import subprocess
import sys
import threading
import time

import httpx
import pytest
from starlette.testclient import TestClient

from octavo_worker.endpoint import create_app
from octavo_worker.jobs import Jobs
from octavo_worker.settings import EndpointSettings
from tests.standins.llm import Llm
from tests.support.waiting import eventually


def job(text, **policy):
    return {"input": {"source_language": "en", "target_language": "de", "segments": [text]}, "policy": policy}


class Shouter:
    concurrency = 1

    async def run(self, page):
        if page.segments == ["hang"]:
            await asyncio.Event().wait()
        if page.segments == ["secret"]:
            raise ValueError(page.segments)
        return {"segments": [segment.upper() for segment in page.segments]}


def serve(load=Shouter, **settings):
    settings = EndpointSettings(**settings)
    app = create_app(Jobs(load, settings.worker_result_seconds), settings)
    return TestClient(app, base_url="http://worker/v2/local")


def status(client, submitted):
    return client.get(f"status/{submitted['id']}").json().get("status")


def test_jobs_queue_while_the_model_loads_and_run_once_it_has():
    loaded = threading.Event()
    with serve(lambda: loaded.wait() and Shouter()) as client:
        submitted, expired = client.post("run", json=job("a")).json(), client.post("run", json=job("b", ttl=1)).json()
        health = client.get("health").json()
        assert (health["jobs"]["inQueue"], health["workers"]["initializing"], health["workers"]["ready"]) == (2, 1, 0)
        assert [client.get(f"http://worker/{probe}").status_code for probe in ("healthz", "readyz")] == [200, 503]
        time.sleep(0.002)
        loaded.set()
        eventually(lambda: status(client, expired) == "TIMED_OUT")
        assert client.get(f"status/{submitted['id']}").json()["output"] == {"segments": ["A"]}
        assert client.get("health").json()["jobs"]["completed"] == 1
        assert client.get("http://worker/readyz").status_code == 200


def test_a_model_that_cannot_load_shows_as_unhealthy():
    with serve(lambda: 1 / 0) as client:
        eventually(lambda: client.get("health").json()["workers"]["unhealthy"] == 1)
        assert client.get("health").json()["workers"]["initializing"] == 0


def test_a_poll_that_waits_is_answered_when_the_job_ends_or_the_wait_does():
    with serve() as client:
        hanging = client.post("run", json=job("hang", executionTimeout=500)).json()["id"]
        assert client.get(f"status/{hanging}?wait=1").json()["status"] in ("IN_QUEUE", "IN_PROGRESS")
        assert client.get(f"status/{hanging}?wait=60000").json()["status"] == "FAILED"
        assert client.get(f"status/{hanging}?wait=soon").status_code == 400


def test_cancelling_frees_the_worker_and_a_full_queue_refuses():
    with serve(worker_queue=1) as client:
        running = client.post("run", json=job("hang")).json()
        eventually(lambda: status(client, running) == "IN_PROGRESS")
        waiting = client.post("run", json=job("hang")).json()
        assert client.post("run", json=job("a")).status_code == 429
        assert [client.post(f"cancel/{it['id']}").json()["status"] for it in (waiting, running)] == ["CANCELLED"] * 2
        done = client.post("runsync", json=job("a")).json()
        assert client.post(f"cancel/{done['id']}").json()["status"] == "COMPLETED"
        assert client.get("health").json()["jobs"] == {
            "completed": 1,
            "failed": 0,
            "inProgress": 0,
            "inQueue": 0,
            "retried": 0,
        }


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (job("hang", executionTimeout=10), "executionTimeout exceeded"),
        (job("secret"), "ValueError"),
        (job("<m1>secret"), "Segment 0"),
        ({"input": {"segments": "secret"}}, "segments, source_language"),
    ],
)
def test_a_failed_job_says_why_without_quoting_the_book(body, error):
    with serve() as client:
        failed = client.post("runsync", json=body).json()
    assert failed["status"] == "FAILED"
    assert error in failed["error"]
    assert "secret" not in failed["error"]


def test_old_results_are_forgotten():
    with serve(worker_result_seconds=0.01) as client:
        done = client.post("runsync", json=job("a")).json()
        eventually(lambda: client.get(f"status/{done['id']}").status_code == 404)


def test_the_key_is_demanded_and_a_bad_request_is_refused():
    with serve(runpod_api_key="key") as client:
        routes = [("POST", "run"), ("POST", "runsync"), ("GET", "status/1"), ("POST", "cancel/1"), ("GET", "health")]
        assert {client.request(*route, headers={"Authorization": "Bearer no"}).status_code for route in routes} == {401}
        client.headers["Authorization"] = "Bearer key"
        assert client.post("run", content="{").status_code == 400
        assert client.post("run", content=" " * 10_000_001).status_code == 413
        assert client.post("run", json=job("a")).status_code == 200


def test_the_process_serves_logs_no_text_and_ends_on_sigterm():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Llm() as llm, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
        settings = {"OCTAVO_PORT": str(port), "OCTAVO_LLM_URL": llm.url, "OCTAVO_LOG_LEVEL": "DEBUG"}
        command = [sys.executable, "-m", "octavo_worker.main"]
        with subprocess.Popen(command, env=os.environ | settings, stderr=subprocess.PIPE, text=True) as worker:
            try:
                eventually(lambda: client.get("/readyz").is_success)
                output = client.post("/v2/x/runsync", json=job("secret")).json()["output"]
                assert output["segments"] == ["frperg"] and output["usage"]["completion_tokens"]
                assert 'octavo_worker_jobs_total{status="COMPLETED"} 1' in client.get("/metrics").text
            finally:
                worker.terminate()
            log = worker.stderr.read()
    assert worker.returncode == 0
    assert "secret" not in log
    assert "frperg" not in log
