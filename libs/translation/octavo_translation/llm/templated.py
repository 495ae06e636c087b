"""Translates with a model that knows one fixed prompt and only plain text, and puts the tags back afterwards."""

from collections.abc import Awaitable, Callable
from functools import partial

from octavo_segments import escape
from octavo_translation import completions, languages, markup, protocol
from octavo_translation.catalogue import Engine
from octavo_translation.gate import Refused
from octavo_translation.llm.chat import Json, Question
from octavo_translation.page import PageInput

_MOST_PHRASES = 6


async def translate(
    engine: Engine, page: PageInput, complete: Callable[[Question], Awaitable[object]]
) -> str | Refused:
    """A page of one segment. A marked phrase is translated by itself too, and looked for in the paragraph's translation.

    The tags that cannot be placed so are left to the gate, which places them by proportion and flags the page.
    """

    async def ask(text: str) -> str | Refused:
        if not any(map(str.isalpha, text)):
            return text
        test = protocol.canary(page.source_language, page.target_language)
        question = Question(
            "template", _request(engine, page, text), partial(_request, engine, test, *test.segments), len(text)
        )
        answer = completions.text(await complete(question))
        return answer if isinstance(answer, Refused) else answer.strip()

    source, marks = markup.parse(page.segments[0])
    if isinstance(whole := await ask(source), Refused):
        return whole
    tags: list[tuple[int, str]] = []
    phrases = 0
    for mark in markup.walk(marks):
        inner = source[mark.start : mark.end].strip()
        if inner == source.strip():
            span: markup.Span | None = 0, len(whole)
        elif not inner:
            at_edge = not source[: mark.start].strip() or not source[mark.end :].strip()
            span = (len(whole) * bool(source[: mark.start].strip()),) * 2 if at_edge else None
        elif not (span := _find(inner, whole, mark.start / len(source))) and (phrases := phrases + 1) <= _MOST_PHRASES:
            span = (
                _find(phrase, whole, mark.start / len(source)) if isinstance(phrase := await ask(inner), str) else None
            )
        if span and mark.paired:
            tags += [(span[0], f"<m{mark.number}>"), (span[1], f"</m{mark.number}>")]
        elif span:
            tags.append((span[0], f"<m{mark.number}/>"))
    tagged, cursor = "", 0
    for at, tag in sorted(tags, key=lambda tag: tag[0]):
        tagged, cursor = tagged + escape(whole[cursor:at]) + tag, at
    tagged += escape(whole[cursor:])
    all_placed = len(tags) == sum(1 + mark.paired for mark in markup.walk(marks))
    return markup.repair(page.segments[0], tagged) if tags and all_placed else tagged


def _find(phrase: str, text: str, share: float) -> markup.Span | None:
    """The occurrence nearest to where the source has it."""
    phrase, text = phrase.strip(" .。").lower(), text.lower()
    starts = [at for at in range(len(text)) if phrase and text.startswith(phrase, at)]
    start = min(starts, key=lambda at: abs(at - share * len(text)), default=None)
    return None if start is None else (start, start + len(phrase))


def _request(engine: Engine, page: PageInput, text: str) -> Json:
    asked = (engine.template or "").format(
        source=languages.name(page.source_language),
        target=languages.name(page.target_language),
        source_code=page.source_language,
        target_code=page.target_language,
        text=text.replace("<", "&lt;"),  # so that it cannot spell the model's own <markers>
    )
    body: Json = {"messages": [{"role": "user", "content": asked}]} if engine.chat else {"prompt": asked}
    return body | {"max_tokens": 256 + 2 * len(text)}
