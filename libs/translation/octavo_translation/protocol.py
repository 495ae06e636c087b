"""What goes into a RunPod job and what comes out, for Octavo's worker and for the stock vLLM worker."""

import re
from dataclasses import replace
from typing import Any, Literal

from octavo_translation import gate, glossary, languages, prompt
from octavo_translation.gate import Accepted, Refused
from octavo_translation.page import PageInput

Worker = Literal["octavo", "vllm"]
Failure = Literal["failed", "capacity", "misconfigured"]

_OUR_ERROR = re.compile(r"octavo:(capacity|misconfigured):")
_VLLM_ERROR = re.compile(r"vLLM returned HTTP (\d{3})")
_VLLM_FAILURES: dict[str, Failure] = {"404": "misconfigured", "429": "capacity", "503": "capacity"}
_VLLM_MOST_TOKENS = 6000
_CANARIES = {
    "ar": "البيت صغير والحديقة جميلة.",
    "de": "Das Haus ist klein, und der Garten ist schön.",
    "en": "The house is small and the garden is beautiful.",
    "es": "La casa es pequeña y el jardín es bonito.",
    "fr": "La maison est petite et le jardin est beau.",
    "he": "הבית קטן והגינה יפה מאוד.",
    "it": "La casa è piccola e il giardino è bello.",
    "ja": "その家は小さくて、庭はとても美しいです。",
    "nl": "Het huis is klein en de tuin is mooi.",
    "pl": "Dom jest mały, a ogród jest piękny.",
    "pt": "A casa é pequena e o jardim é bonito.",
    "ro": "Casa este mică și grădina este frumoasă.",
    "ru": "Этот дом маленький, а сад очень красивый.",
    "zh": "这座房子很小，但是花园非常漂亮。",
}


def job_input(page: PageInput, worker: Worker, *, model: str | None = None) -> dict[str, Any]:
    """Only the glossary's terms that are on the page are sent. vLLM needs `model` only if it serves several."""
    if page.glossary:
        page = replace(page, glossary=glossary.on_page(page.glossary, page.segments))
    if worker == "octavo":
        return {key: value for key, value in vars(page).items() if value or key == "segments"}
    body = prompt.request(page)
    if model:
        body["model"] = model
    if body["max_tokens"] > _VLLM_MOST_TOKENS:
        # vLLM refuses a limit beyond its context. With none, it allows all that is left.
        del body["max_tokens"]
    return {"openai_route": "/v1/chat/completions", "openai_input": body}


def judge(page: PageInput, worker: Worker, output: object) -> Accepted | Refused:
    """The verdict on a completed job's output, which may be anything."""
    answers: list[str] | Refused
    match worker, output:
        case ("vllm", [completion]) | ("vllm", dict(completion)):
            answers = prompt.read(completion)
        case "octavo", {"refused": str(code)} if code in gate.REFUSALS:
            answers = Refused(code)
        case "octavo", {"segments": list(segments)} if all(isinstance(segment, str) for segment in segments):
            answers = segments
        case _:
            answers = Refused("malformed")
    return answers if isinstance(answers, Refused) else gate.check(page, answers)


def job_error(kind: Failure, reason: str) -> str:
    """The `error` with which our worker fails a job. `reason` never quotes the book."""
    return f"octavo:{kind}: {reason}"


def failure(error: object) -> Failure:
    """Whether a failed job is the page's fault, a lack of capacity, or a matter for the operator."""
    text = str(error)
    if ours := _OUR_ERROR.match(text):
        return "capacity" if ours[1] == "capacity" else "misconfigured"
    if vllm := _VLLM_ERROR.search(text):
        return _VLLM_FAILURES.get(vllm[1], "failed")
    return "failed"


def canary(source_language: str, target_language: str) -> PageInput:
    """A page that any sound engine can translate, so its failure is the engine's."""
    if sentence := _CANARIES.get(languages.base(source_language)):
        return PageInput(source_language, target_language, [sentence])
    stand_in = "de" if languages.base(target_language) == "en" else "en"
    return PageInput(stand_in, target_language, [_CANARIES[stand_in]])
