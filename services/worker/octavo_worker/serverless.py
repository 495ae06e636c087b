"""`python -m octavo_worker.serverless` is the command of a worker image on RunPod."""

import sys
from typing import Any

from octavo_runtime import logs
from octavo_runtime.settings import BadSetting, ProcessSettings
from octavo_worker.handler import handle, load_engine
from octavo_worker.prepare import ModelUnavailable


def main() -> None:
    try:
        import runpod
    except ImportError:
        sys.exit("The runpod SDK is not installed. In Octavo's folder, run: pip install '.[runpod]'")
    try:
        level = ProcessSettings.load().log_level
        logs.configure("worker", level)
        engine = load_engine()
    except (BadSetting, ModelUnavailable) as error:
        sys.exit(str(error))
    # The SDK starts at DEBUG, where it logs every job's output.
    runpod.RunPodLogger().set_level("WARN")

    async def handler(job: dict[str, Any]) -> dict[str, Any]:
        return await handle(engine, job)

    runpod.serverless.start({"handler": handler, "concurrency_modifier": lambda _: engine.concurrency})


if __name__ == "__main__":
    main()
