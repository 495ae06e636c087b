"""`octavo up` itself: its home, its children, and coming back from the worst."""

import os
import shutil
import socket
import subprocess
from contextlib import closing, suppress
from decimal import Decimal

import psutil
import pytest

from octavo.local import postgres
from octavo_runtime import cores
from tests.conftest import QUICK
from tests.deployment.servers import create_logins, postgres_server
from tests.standins.runpod import KEY, RunPod
from tests.support import command, invariants
from tests.support.stack import Stack
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def endpoint():
    with closing(RunPod()) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def module_stack(tmp_path_factory, endpoint):
    settings = QUICK | {"OCTAVO_RUNPOD_URL": endpoint.url, "OCTAVO_RUNPOD_API_KEY": KEY}
    with Stack(tmp_path_factory.mktemp("own stack"), settings) as stack:
        yield stack


@pytest.fixture
def own(module_stack):
    """Started again if a test stopped it."""
    if module_stack.process.poll() is not None:
        (module_stack.home / "stack.json").unlink(missing_ok=True)
        module_stack.start()
    return module_stack


def family(stack):
    return psutil.Process(stack.process.pid).children(recursive=True)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return found


def half_translated(stack, endpoint):
    book = stack.customer().book(6)
    for number in (4, 5, 6):
        endpoint.script(book.on_page(number), then="hold")
    book.do("process")
    book.wait_for(translated=3)
    return book


def assert_finishes(book):
    charged = Decimal(book.wait_for("complete")["charged"])
    assert book.delivered() == [1, 2, 3, 4, 5, 6]
    eventually(lambda: book.customer.wallet == {"balance": 100 - charged, "held": 0, "available": 100 - charged})


@pytest.mark.slow
def test_only_its_user_can_read_the_keys_and_nothing_listens_beyond_loopback(own):
    assert (own.home / "stack.json").stat().st_mode & 0o777 == 0o600
    assert {"api", "pipeline", "billing", "kafka", "postgres"} <= own.info["pids"].keys()
    sockets = [it for pid in own.info["pids"].values() for it in psutil.Process(pid).net_connections("tcp")]
    assert {it.laddr.ip.removeprefix("::ffff:") for it in sockets if it.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.slow
@pytest.mark.skipif(len(cores.bindable()) < 2, reason="needs Linux and two cores")
def test_the_pipelines_busy_threads_are_batch_work_on_one_core(own):
    bound = []
    for thread in psutil.Process(own.info["pids"]["pipeline"]).threads():
        with suppress(ProcessLookupError):
            if os.sched_getscheduler(thread.id) == os.SCHED_BATCH:
                bound.append(os.sched_getaffinity(thread.id))
    assert len(bound) >= 3 and len(set.union(*bound)) == 1


@pytest.mark.slow
def test_the_command_finds_the_running_stack_and_its_funded_workspace(own):
    out, _ = command.run("wallet", env=command.environment(home=own.home))
    assert "10000.00" in out


@pytest.mark.slow
def test_a_home_in_use_is_refused_and_its_stack_is_unharmed(own):
    _, said = command.run("up", env=own.environment, expect=1)
    assert f"process {own.process.pid}" in said and "OCTAVO_HOME" in said
    assert own.info["url"] == own.url


def test_a_taken_port_is_refused_by_name(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        _, said = command.run("up", env=command.environment(home=tmp_path, port=taken.getsockname()[1]), expect=1)
    assert "OCTAVO_PORT" in said


@pytest.mark.slow
def test_with_outside_servers_none_is_started_and_a_bad_setting_stops_start_up_by_name(own, tmp_path):
    outside = {"OCTAVO_HOME": str(tmp_path), "OCTAVO_KAFKA": own.kafka, "OCTAVO_DATABASE_URL": own.database_url}
    others = [f"--without={name}" for name in ("pipeline", "billing", "notifier", "reconciler", "analytics")]
    _, said = command.run("up", *others, env=own.environment | outside | {"OCTAVO_UPLOAD_MEGABYTES": "0"}, expect=78)
    assert said.startswith("Error: OCTAVO_UPLOAD_MEGABYTES")
    assert not (tmp_path / "kafka").exists() and not (tmp_path / "postgres").exists()


@pytest.mark.slow
def test_after_kill_9_no_process_is_left_and_the_next_start_finishes_the_book(own, endpoint):
    book, before, children = half_translated(own, endpoint), own.info, family(own)
    psutil.Process(before["pids"]["billing"]).suspend()
    own.process.kill()
    own.process.wait()
    eventually(lambda: not alive(children), "the children to end")
    command.run("wallet", env=own.environment, expect=6)
    (own.home / "stack.json").unlink()
    endpoint.release(book.mark)
    own.start()
    assert (own.info["api_key"], own.info["ports"]) == (before["api_key"], before["ports"])
    assert_finishes(book)


@pytest.mark.slow
def test_a_backup_taken_in_mid_book_is_restored_beside_an_empty_kafka_and_the_book_finishes(own, endpoint, tmp_path):
    book, programs, dump = half_translated(own, endpoint), postgres.find_programs(), tmp_path / "octavo.dump"
    subprocess.run([programs / "pg_dump", "--format=custom", "--file", dump, own.database_url], check=True)
    shutil.copytree(own.home / "blobs", tmp_path / "restored/home/blobs")
    # The first stack goes on past the backup, and the endpoint forgets its jobs, as it would in a real loss.
    endpoint.release(book.mark)
    book.wait_for("complete")
    children = family(own)
    own.stop()
    assert own.process.returncode == 0 and not (own.home / "stack.json").exists()
    eventually(lambda: not alive(children), "the children to end")
    endpoint.forget(book.mark)

    with postgres_server(tmp_path) as server:
        url = create_logins(server)["migrate"]
        subprocess.run([programs / "pg_restore", "--no-owner", "--no-privileges", "--dbname", url, dump], check=True)
        settings = QUICK | {"OCTAVO_RUNPOD_URL": endpoint.url, "OCTAVO_RUNPOD_API_KEY": KEY, "OCTAVO_DATABASE_URL": url}
        with Stack(tmp_path / "restored", settings) as restored:
            book.customer.http.base_url = restored.url
            assert_finishes(book)
            invariants.hold(restored)
            command.run("admin", "audit", env=restored.environment)
