"""What goes into a RunPod job and what comes out, for Octavo's worker and for the stock vLLM worker."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from octavo_translation import completions, findings, gate, glossary, languages, prompt
from octavo_translation.doubts import Doubt
from octavo_translation.gate import Accepted, Refused
from octavo_translation.notes import Reading
from octavo_translation.page import PageInput, Step

Worker = Literal["octavo", "vllm"]
Failure = Literal["failed", "capacity", "misconfigured"]

_OUR_ERROR = re.compile(r"octavo:(capacity|misconfigured):")
VLLM_ERROR = re.compile(r"vLLM returned HTTP (\d{3})")
_VLLM_FAILURES: dict[str, Failure] = {"404": "misconfigured", "429": "capacity", "503": "capacity"}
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


@dataclass(frozen=True)
class Checked:
    doubts: list[Doubt]


Verdict = Accepted | Reading | Checked | Refused


def job_input(page: PageInput, worker: Worker = "octavo", *, model: str | None = None) -> dict[str, Any]:
    """Only the glossary's terms that are on the page are sent. vLLM needs `model` only if it serves several."""
    if page.glossary:
        page = replace(page, glossary=glossary.on_page(page.glossary, page.segments))
    if worker == "vllm":
        return vllm_input(prompt.request(page) | ({"model": model} if model else {}))
    fields = vars(page) | {"people": [vars(person) for person in page.people]}
    if page.task == "translate":
        del fields["task"]
    return {key: value for key, value in fields.items() if value or key == "segments"}


def vllm_input(body: dict[str, Any]) -> dict[str, Any]:
    return {"openai_route": "/v1/chat/completions", "openai_input": body}


def judge(page: PageInput, worker: Worker, output: object) -> Verdict:
    """The verdict on a completed job's output, which may be anything."""
    answers: list[str] | Refused
    match worker, page.task, output:
        case ("vllm", _, [completion]) | ("vllm", _, dict(completion)):
            answers = completions.segments(completion)
        case "octavo", _, {"refused": str(code)} if code in gate.REFUSALS:
            answers = Refused(code)
        case "octavo", "read", dict(found) if found.keys() & set(findings.READING_KEYS):
            return findings.reading(found, page.segments)
        case "octavo", "check", {"doubts": list(doubts)}:
            return Checked(findings.doubts(doubts, len(page.segments)))
        case "octavo", "translate" | "edit", {"segments": list(segments)} if all(type(it) is str for it in segments):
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
    if vllm := VLLM_ERROR.search(text):
        return _VLLM_FAILURES.get(vllm[1], "failed")
    return "capacity" if "vLLM server process is not running" in text else "failed"


def canary(source_language: str, target_language: str, task: Step = "translate") -> PageInput:
    """A page that any sound engine can handle, so its failure is the engine's."""
    if languages.base(source_language) not in _CANARIES:
        source_language = "de" if languages.base(target_language) == "en" else "en"
    segments = [_CANARIES[languages.base(source_language)]]
    draft = [_CANARIES.get(languages.base(target_language), segments[0])] if task in ("edit", "check") else None
    return PageInput(source_language, target_language, segments, task=task, draft=draft)
