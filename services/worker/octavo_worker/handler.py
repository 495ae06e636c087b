"""The one handler: the `runpod` SDK runs it when deployed, and the local endpoint runs it here."""

import logging
from typing import Any

from pydantic import TypeAdapter, ValidationError

from octavo_runtime import logs
from octavo_segments import TAG, fault
from octavo_translation.page import PageInput
from octavo_translation.protocol import job_error
from octavo_worker.engine import Engine, EngineError
from octavo_worker.meaning.settings import MeaningSettings
from octavo_worker.settings import LlmSettings, SmallModelSettings

log = logging.getLogger(__name__)
_PAGE = TypeAdapter(PageInput)


def load_engine() -> Engine:
    """Slow the first time, when the small model is downloaded. Only the chosen engine's libraries are imported."""
    if (llm := LlmSettings.load()).llm_url:
        from octavo_worker.llm import LlmEngine

        return LlmEngine(llm)
    from octavo_worker.local import LocalEngine

    return LocalEngine(SmallModelSettings.load(), MeaningSettings.load())


async def handle(engine: Engine, job: dict[str, Any]) -> dict[str, Any]:
    """The job's output, or its `error`. It never raises: the SDK would publish the message, which may quote the book."""
    try:
        return await engine.run(_page(job.get("input")))
    except EngineError as error:
        log.warning("A job failed", extra={"job": job.get("id"), "kind": error.kind, "reason": str(error)})
        return {"error": job_error(error.kind, str(error))}
    except Exception as error:
        log.exception("A job crashed", extra={"job": job.get("id")})
        return {"error": job_error("failed", logs.cause(error))}


def _page(given: object) -> PageInput:
    try:
        page = _PAGE.validate_python(given)
    except ValidationError as error:
        names = sorted({str(problem["loc"][0]) if problem["loc"] else "input" for problem in error.errors()})
        raise EngineError("failed", f"The job lacks a valid {', '.join(names)}.") from None
    if page.task in ("edit", "check") and len(page.draft or ()) != len(page.segments):
        raise EngineError("failed", "The job lacks a draft for each segment.")
    for index, segment in enumerate(page.segments):
        unclosed = sum(-1 if closes else not empty for closes, _, empty in TAG.findall(segment))
        if problem := fault(segment, segment) or (unclosed and "a tag is not closed"):
            raise EngineError("failed", f"Segment {index} is not well-formed: {problem}.")
    return page
