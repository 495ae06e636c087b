import itertools
import os
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import octavo_programs
from octavo.errors import OctavoError
from octavo.local import kafka
from octavo.local.home import Home
from octavo.local.ports import Ports
from octavo.local.supervisor import Child, Supervisor
from octavo.settings import CommandSettings


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def supervisor(home):
    with home.claim() as lock:
        supervisor = Supervisor(home, lock, CommandSettings(log_bytes=1000, start_seconds=60))
        yield supervisor
        supervisor.stop(list(supervisor.children))


def run(supervisor, script):
    supervisor.add(child := Child("child", ["sh", "-c", script], lambda: False))
    supervisor.tick()
    return child


def kill(child):
    os.kill(child.process.pid, signal.SIGKILL)
    child.process.wait()


def test_a_child_that_is_killed_again_and_again_is_restarted_at_once(supervisor):
    child, pids = run(supervisor, "exec sleep 600"), set()
    for _ in range(10):
        kill(child)
        supervisor.tick()
        pids.add(supervisor.pids()["child"])
    assert len(pids) == 10


def test_a_child_stays_down_while_it_is_held(supervisor, home):
    child = run(supervisor, "exec sleep 600")
    (home.path / "hold/child").touch()
    kill(child)
    supervisor.tick()
    assert supervisor.pids() == {}
    (home.path / "hold/child").unlink()
    supervisor.tick()
    assert "child" in supervisor.pids()


def test_a_crash_loop_at_start_up_backs_off_and_is_reported_with_its_log(supervisor):
    child = run(supervisor, "echo no space left; exit 1")
    with pytest.raises(OctavoError, match=r"(?s)child keeps failing.*no space left"):
        supervisor.wait_for_all()
    assert child.due_at > child.started_at + 0.5


def test_a_log_does_not_grow_without_end(supervisor, home):
    run(supervisor, "seq 2000; exec sleep 600")
    supervisor.wait_until((home.logs / "child.log.1").exists, "child")
    assert (home.logs / "child.log.1").read_text().startswith("1\n2\n")
    assert not (home.logs / "child.log").read_text().startswith("1\n2\n")


def test_a_port_is_kept_from_other_stacks_while_nothing_listens_on_it():
    with closing(Ports()) as one, closing(Ports()) as other:
        port = one.choose()
        assert other.choose(port) != port


def test_a_download_happens_once_and_one_that_broke_off_is_not_trusted(tmp_path, monkeypatch):
    monkeypatch.setenv("OCTAVO_CACHE", str(tmp_path))

    def break_off(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        octavo_programs.cached("tool", "1", break_off)
    fills, together = [], threading.Barrier(8)

    def ask(_):
        together.wait()
        return octavo_programs.cached("tool", "1", fills.append)

    with ThreadPoolExecutor(8) as pool:
        (folder,) = set(pool.map(ask, range(8)))
    assert fills == [folder] and not (folder / "half").exists()


def test_a_failed_download_of_kafka_says_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "mvn").write_text("#!/bin/sh\necho Could not transfer artifact\nexit 1\n")
    (tmp_path / "mvn").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("OCTAVO_CACHE", str(tmp_path))
    with pytest.raises(octavo_programs.DownloadFailed, match=r"(?s)Could not transfer.*OCTAVO_KAFKA"):
        kafka.fetch_jars(tmp_path / "bin/java")


def test_a_failed_download_from_conda_forge_says_what_to_do(tmp_path, monkeypatch):
    with socket.socket() as dead_proxy:
        dead_proxy.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{dead_proxy.getsockname()[1]}")
        for name in ("OCTAVO_CACHE", "RATTLER_CACHE_DIR"):
            monkeypatch.setenv(name, str(tmp_path))
        with pytest.raises(octavo_programs.DownloadFailed, match=r"(?s)postgresql=17.*HTTPS_PROXY.*on PATH"):
            octavo_programs.conda_prefix("postgresql", ["postgresql=17"])


def test_ctrl_c_at_any_line_of_a_tick_leaves_the_child_stoppable(supervisor):
    child = run(supervisor, "exec sleep 600")

    for line in itertools.count():
        lines = itertools.count()

        def interrupt(_frame, event, _argument, lines=lines, line=line):
            if event == "line" and next(lines) == line:
                raise KeyboardInterrupt
            return interrupt

        sys.settrace(interrupt)
        try:
            supervisor.tick()
            break
        except KeyboardInterrupt:
            stuck = child.process._waitpid_lock.locked()  # waiting for it would never end
            if stuck:
                child.process._waitpid_lock.release()
            assert not stuck
        finally:
            sys.settrace(None)

    assert line > 10
