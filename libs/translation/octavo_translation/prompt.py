"""The chat request for each step, whichever server runs the model.

Servers cache a prompt's prefix. So all that is the same for the whole book comes first, then what is the same for the step,
and the page comes last.
"""

import json
from typing import Any, get_args

from octavo_segments import escape, plain
from octavo_translation import instructions, languages
from octavo_translation.notes import Form, Gender, Person
from octavo_translation.page import PageInput

_BEFORE_CHARACTERS = 1000
_TEXT: dict[str, Any] = {"type": "string"}


def request(page: PageInput) -> dict[str, Any]:
    """The body for `/v1/chat/completions`, less the model's name."""
    numbers = [str(number) for number in range(1, len(page.segments) + 1)]
    schema = {"name": page.task, "strict": True, "schema": _schema(page, numbers)}
    return {
        "messages": [
            {"role": "system", "content": _instructions(page)},
            {"role": "user", "content": _json(_material(page, numbers))},
        ],
        "response_format": {"type": "json_schema", "json_schema": schema},
        "max_tokens": most_tokens(page),
    }


def most_tokens(page: PageInput) -> int:
    """Room for a costly script and some thinking, and an end to a loop."""
    characters = sum(map(len, page.segments))
    if page.task in ("read", "check"):
        return 1024 + characters // 6
    return 1024 + 2 * characters + 8 * len(page.segments)


def _instructions(page: PageInput) -> str:
    names = {"source": languages.name(page.source_language), "target": languages.name(page.target_language)}
    if page.task in ("read", "check"):
        return (instructions.READ if page.task == "read" else instructions.CHECK).format(**names)
    parts = [instructions.TRANSLATOR.format(**names), instructions.FORMALITY.get(page.formality or "", "")]
    if page.style:
        parts.append(f"- The editor's note on style: {_json(escape(page.style))}")
    if page.from_notes:
        parts += [instructions.CRAFT.format(**names), _json(_notes(page, main=True))]
    parts.append(instructions.EDIT if page.task == "edit" else instructions.TRANSLATE)
    if page.note:
        parts.append(f"The editor's note on this page: {_json(escape(page.note))}")
    return "\n".join(filter(None, parts))


def _material(page: PageInput, numbers: list[str]) -> dict[str, object]:
    # Escaped like the segments, so that no text can spell a chat template's <|markers|>.
    before = plain(page.before or "")[-_BEFORE_CHARACTERS:]
    context = {"title": page.title, "chapter": page.chapter, "story": page.story, "text_before": before}
    material: dict[str, object] = {key: escape(text) for key, text in context.items() if text}
    material |= _notes(page, main=False)
    if page.glossary:
        material["glossary"] = {escape(term): escape(translation) for term, translation in page.glossary.items()}
    material["segments"] = dict(zip(numbers, page.segments, strict=True))
    if page.draft is not None:
        material["draft"] = dict(zip(numbers, page.draft, strict=True))
    return material


def _notes(page: PageInput, *, main: bool) -> dict[str, object]:
    """The main people and how they address each other; or the rest."""
    first, others = page.people[: page.main_people], page.people[page.main_people :]
    names = {person.name for person in first}
    address = [pair for pair in page.address if ({pair["from"], pair["to"]} <= names) == main]
    listed: dict[str, object] = {
        "people": [_person(person) for person in (first if main else others)],
        "address": [{key: escape(str(value)) for key, value in pair.items()} for pair in address],
    }
    return {key: entries for key, entries in listed.items() if entries}


def _person(person: Person) -> dict[str, str]:
    fields = vars(person) | {"aliases": "; ".join(person.aliases)}
    return {key: escape(value) for key, value in fields.items() if value}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _schema(page: PageInput, numbers: list[str]) -> dict[str, Any]:
    if page.task == "read":
        person = {"name": _TEXT, "translation": _TEXT, "gender": _choice(*get_args(Gender))}
        return _object(
            summary=_TEXT,
            people=_array(_object(**person, aliases=_array(_TEXT), note=_TEXT)),
            terms=_array(_object(source=_TEXT, target=_TEXT)),
            address=_array(_object(**{"from": _TEXT, "to": _TEXT, "form": _choice(*get_args(Form))})),
        )
    if page.task == "check":
        kind = _choice("omission", "addition", "meaning")
        return _object(doubts=_array(_object(segment={"type": "integer"}, kind=kind, note=_TEXT)))
    return _object(segments=_object(**dict.fromkeys(numbers, _TEXT)))


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _array(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _choice(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}
