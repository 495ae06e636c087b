"""Does one step for one page, in as many requests as the model needs. The output is that of our worker's protocol."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from octavo_translation import completions, detector, findings, gate, glossary, prompt, protocol
from octavo_translation.catalogue import Engine
from octavo_translation.gate import Refused
from octavo_translation.llm import templated
from octavo_translation.llm.chat import Chat, Declined, Question, Send, TooLong
from octavo_translation.llm.replies import EngineError
from octavo_translation.page import PageInput
from octavo_translation.splitting import Split, fits, split
from octavo_translation.usage import Usage

Output = dict[str, Any]

_LOST_COUNT = ("missing_segments", "extra_segments", "malformed")
_APOLOGY = re.compile(r"\W*(?:I(?:['’]m| am) (?:sorry|unable|not able)|Sorry\b|I (?:can['’]t|cannot|won['’]t))")
_READING_SHARE = 5
"""A reading has no long answer to leave room for, so it can take this many times as much text."""


class Model:
    def __init__(self, engine: Engine, patience_seconds: float = 0) -> None:
        self._engine = engine
        self.chat = Chat(engine, patience_seconds)

    async def run(self, page: PageInput, send: Send, usage: Usage) -> Output:
        """Raises `EngineError` when there is no answer to judge."""
        try:
            output = await self._in_parts(page, send, usage) if page.segments else {"segments": []}
        except Declined:
            output = Refused("declined")
        return {"segments": [], "refused": output.code} if isinstance(output, Refused) else output

    def takes_whole(self, page: PageInput) -> bool:
        """Whether the first request is for all of the page."""
        most = self._engine.characters * (_READING_SHARE if page.task == "read" else 1)
        return not (self._engine.template and len(page.segments) > 1) and (fits(page, most) or not split(page))

    async def _in_parts(self, page: PageInput, send: Send, usage: Usage) -> Output | Refused:
        """What is too much for the model is halved. The first part that fails ends it, so a bad model costs little."""
        if self.takes_whole(page):
            try:
                output = await self._ask(page, send, usage)
            except TooLong:
                if page.draft is None and not split(page):
                    reason = "The model's context is too small for one sentence. Give it 8,192 tokens."
                    raise EngineError("misconfigured", reason) from None
                output = Refused("cut_off")
            if not isinstance(output, Refused) or not _less_may_help(page, output):
                return output
        else:
            output = Refused("cut_off")
        if not (halves := split(page)):
            return output
        if isinstance(first := await self._in_parts(halves.first, send, usage), Refused):
            return first
        if page.task == "translate":
            verdict = await detector.without_blocking(partial(gate.check, halves.first, first["segments"]))
            if isinstance(verdict, Refused):
                return verdict
        if isinstance(second := await self._in_parts(halves.second, send, usage), Refused):
            return second
        return _joined(halves, first, second)

    async def _ask(self, page: PageInput, send: Send, usage: Usage) -> Output | Refused:
        complete = partial(self.chat.complete, send=send, usage=usage)
        if self._engine.template:
            answer = await templated.translate(self._engine, page, complete)
            return answer if isinstance(answer, Refused) else {"segments": [answer]}
        page = replace(page, glossary=glossary.on_page(page.glossary, page.segments))
        test = protocol.canary(page.source_language, page.target_language, page.task)
        expected = sum(map(len, page.segments)) if page.task in ("translate", "edit") else 40
        completion = await complete(Question(page.task, prompt.request(page), partial(prompt.request, test), expected))
        output = _output(page, completion)
        if output == Refused("malformed") and _APOLOGY.match(str(completions.text(completion))):
            raise Declined
        return output


def _output(page: PageInput, completion: object) -> Output | Refused:
    if page.task == "read":
        return completions.record(completion, findings.READING_KEYS)
    if page.task == "check":
        found = completions.record(completion, ("doubts",))
        if isinstance(found, Refused) or not isinstance(found["doubts"], list):
            return found if isinstance(found, Refused) else Refused("malformed")
        return {"doubts": [vars(doubt) for doubt in findings.doubts(found["doubts"], len(page.segments))]}
    if isinstance(segments := completions.segments(completion), Refused):
        return segments
    if len(segments) != len(page.segments):
        return Refused("missing_segments" if len(segments) < len(page.segments) else "extra_segments")
    return {"segments": segments}


def _less_may_help(page: PageInput, refused: Refused) -> bool:
    counts = page.task in ("translate", "edit") and len(page.segments) > 1
    return refused.code == "cut_off" or (counts and refused.code in _LOST_COUNT)


def _joined(halves: Split, first: Output, second: Output) -> Output:
    if halves.first.task == "read":
        parts = [
            vars(findings.reading(*it)) for it in ((first, halves.first.segments), (second, halves.second.segments))
        ]
        people, terms = ([vars(it) for part in parts for it in part[kind]] for kind in ("people", "terms"))
        summary = " ".join(part["summary"] for part in parts)
        return {
            "summary": summary,
            "people": people,
            "terms": terms,
            "address": parts[0]["address"] + parts[1]["address"],
        }
    if halves.first.task == "check":
        later = [doubt | {"segment": doubt["segment"] + len(halves.first.segments)} for doubt in second["doubts"]]
        return {"doubts": first["doubts"] + later}
    return {"segments": halves.join(first["segments"], second["segments"])}
