"""Calls the engines. Each kind has a file, and all have the interface in `client.py`."""

from collections.abc import Callable

from octavo_pipeline.engines.client import Client
from octavo_pipeline.engines.openai import OpenAiClient
from octavo_pipeline.engines.runpod import RunPodClient
from octavo_pipeline.engines.vllm import VllmClient
from octavo_pipeline.settings import DispatchSettings
from octavo_translation.catalogue import Engine, Kind

_KINDS: dict[Kind, Callable[[Engine, DispatchSettings], Client]] = {
    "openai": OpenAiClient,
    "runpod": RunPodClient,
    "runpod-vllm": VllmClient,
    "local": RunPodClient,
}


def connect(engine: Engine, settings: DispatchSettings) -> Client:
    return _KINDS[engine.kind](engine, settings)
