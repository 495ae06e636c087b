"""Serves the local RunPod-protocol endpoint."""

import os
import signal

import uvicorn

from octavo_runtime import logs
from octavo_runtime.settings import ProcessSettings
from octavo_translation.settings import LanguageSettings
from octavo_worker.endpoint import create_app
from octavo_worker.handler import load_engine
from octavo_worker.jobs import Jobs
from octavo_worker.meaning.settings import MeaningSettings
from octavo_worker.settings import EndpointSettings, LlmSettings, SmallModelSettings


def main() -> None:
    process, settings = ProcessSettings.load(), EndpointSettings.load()
    # The engine loads in the background, but a bad setting must stop start-up.
    for later in (LlmSettings, SmallModelSettings, MeaningSettings, LanguageSettings):
        later.load()
    logs.configure("worker", process.log_level)
    # uvicorn raises the signal again once it has stopped. A page in hand is not waited for: its result
    # could no longer be fetched, and the pipeline submits it again.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))
    uvicorn.run(
        create_app(Jobs(load_engine, settings.worker_result_seconds), settings),
        host=process.host,
        port=process.port,
        log_config=None,
        access_log=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=1,
    )


if __name__ == "__main__":
    main()
