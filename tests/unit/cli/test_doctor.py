"""The doctor's sentence, at a stand-in of each kind of engine."""

import pytest

from octavo.diagnosis import engines
from tests.standins.llm import Llm
from tests.standins.runpod import KEY, RunPod


@pytest.fixture
def servers(tmp_path, monkeypatch):
    with RunPod() as gpu, Llm() as llm:
        (tmp_path / "catalogue.toml").write_text(f"""
            engines.gpu = {{ kind = "runpod", url = "{gpu.url}", api_key_env = "GPU_KEY" }}
            engines.hosted = {{ kind = "openai", url = "{llm.url}", model = "stand-in", api_key_env = "HOSTED_KEY" }}
            engines.vllm = {{ kind = "runpod-vllm", url = "{llm.runpod_url}", api_key_env = "HOSTED_KEY" }}
            engines.here = {{ kind = "local" }}
            tiers.standard = {{ price = "10", translate = ["gpu", "hosted", "vllm", "here"] }}""")
        monkeypatch.setenv("OCTAVO_CATALOGUE", str(tmp_path / "catalogue.toml"))
        monkeypatch.setenv("OCTAVO_HOME", str(tmp_path))
        monkeypatch.delenv("OCTAVO_WORKER_URL", raising=False)
        monkeypatch.setenv("GPU_KEY", KEY)
        monkeypatch.setenv("HOSTED_KEY", "hosted-key")
        yield gpu, llm


def tried(seconds=60):
    return {name.removeprefix("engine "): (ok, detail) for name, ok, detail in engines.try_each(seconds)}


def test_each_engine_shows_its_translation(servers):
    found = tried()

    assert [ok for ok, _ in found.values()] == [True] * 4
    assert all("” is “" in found[name][1] for name in ("gpu", "hosted", "vllm"))
    assert "not tried" in found["here"][1]
    assert engines.summary() == "4 engine(s); standard at $10.00 for a million characters"


def test_a_refused_key_is_named_and_not_shown(servers):
    gpu, llm = servers
    gpu.mode, llm.key = 401, "another"

    found = tried()

    assert not found["gpu"][0] and "GPU_KEY" in found["gpu"][1]
    assert not found["hosted"][0] and "HOSTED_KEY" in found["hosted"][1] and "hosted-key" not in str(found)


def test_an_engine_that_answers_with_errors_or_with_junk_is_to_be_mended(servers):
    gpu, llm = servers
    gpu.mode, llm.translate = 503, lambda text: ""

    found = tried()

    assert not found["gpu"][0] and "the url of [engines.gpu]" in found["gpu"][1]
    assert not found["hosted"][0] and "fails even a one-sentence job" in found["hosted"][1]


def test_a_job_that_gets_no_gpu_is_not_left_at_the_endpoint(servers):
    gpu, _ = servers
    gpu.mode = "throttled"

    ok, detail = tried(seconds=2)["gpu"]

    assert not ok and "no GPU" in detail
    assert [job.open for job in gpu.jobs.values()] == [False]
