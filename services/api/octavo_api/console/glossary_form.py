"""The form of a glossary and a style, for a book or a series.

It carries the entries that it showed, so a save changes only what the person changed.
"""

import asyncio
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from fastapi import Response
from pydantic import BaseModel

from octavo_api.console import drafts
from octavo_api.console.browser import Visit
from octavo_api.guides import store as guide_store
from octavo_api.guides.schemas import Style, TypographyChoice
from octavo_api.guides.store import Entries, Part
from octavo_api.web.problems import Conflict, Problem
from octavo_database import Transaction
from octavo_segments.versions import merge
from octavo_translation import glossary

_TERMS_SHOWN = 200


class Draft(BaseModel):
    """The entries of each part of the guide, by the part's name."""

    terms: dict[str, str] = {}
    style: dict[str, str] = {}
    typography: dict[str, str] = {}


def read(tx: Transaction, parts: dict[str, Part]) -> dict[str, Entries]:
    return {name: part.read(tx) for name, part in parts.items()}


def context(stored: dict[str, Entries], find: str, start: int) -> dict[str, Any]:
    terms, wanted = stored["terms"], find.strip().casefold()
    found = [pair for pair in terms.items() if wanted in " ".join(pair).casefold()] if wanted else terms.items()
    shown = Draft(**stored | {"terms": dict(islice(found, start, start + _TERMS_SHOWN))})
    paging = {"total": len(terms), "found": len(found), "find": find, "start": start, "size": _TERMS_SHOWN}
    return {"draft": shown, "shown": shown, "conflicts": {}, "proposed": [], "paging": paging}


async def as_file(visit: Visit, part: Part) -> Response:
    async with visit.api.turns.of(visit.actor.workspace_id):
        text = await asyncio.to_thread(glossary.write_csv, await visit.api.run(part.read))
    return Response(text, headers={"Content-Disposition": 'attachment; filename="glossary.csv"'}, media_type="text/csv")


@dataclass
class Unsaved:
    """The form as it is shown again: what was typed, over what is stored now."""

    draft: dict[str, Entries] = field(default_factory=dict)
    shown: dict[str, Entries] = field(default_factory=dict)
    conflicts: dict[str, dict[str, Conflict]] = field(default_factory=dict)

    def context(self) -> dict[str, Any]:
        form = {"draft": Draft(**self.draft), "shown": Draft(**self.shown), "conflicts": self.conflicts}
        return form | {"proposed": [], "paging": None}


def save(
    tx: Transaction, parts: dict[str, Part], typed: Draft, shown: Draft, from_file: dict[str, str]
) -> Unsaved | None:
    """All parts, or on a conflict none."""
    unsaved, merged = Unsaved(), {}
    for name, part in parts.items():
        yours, base, stored = getattr(typed, name), getattr(shown, name), part.lock(tx)
        merged[name], keys = merge(base, yours, stored)
        on_form = {**base, **yours, **(stored if len(stored) <= _TERMS_SHOWN else {})}
        unsaved.draft[name] = {key: merged[name].get(key, "") for key in on_form if key in merged[name] or key in keys}
        unsaved.shown[name] = {key: stored[key] for key in on_form if key in stored}
        unsaved.conflicts[name] = {key: Conflict(key=key, yours=yours.get(key), theirs=stored.get(key)) for key in keys}
    if any(unsaved.conflicts.values()):
        return unsaved
    merged["terms"] |= from_file
    for name, part in parts.items():
        part.save(tx, merged[name], None)
    return None


def typed(visit: Visit, shown: Draft) -> Draft:
    rows = zip(visit.fields("term"), visit.fields("translation"), strict=False)
    terms: dict[str, str] = {}
    for term, translation in (map(str.strip, row) for row in rows):
        if term and translation and terms.setdefault(term, translation) != translation:
            raise Problem(422, "bad_glossary", f"“{term[:200]}” has two translations here. Keep one of them.")
    note = drafts.as_shown(visit.field("style").replace("\r\n", "\n"), shown.style.get("style"))
    style = Style.model_validate({"style": note or None, "formality": visit.field("formality") or None})
    marks = TypographyChoice(name=visit.field("typography") or None).entries()
    return Draft(terms=guide_store.checked(terms), style=style.model_dump(exclude_none=True), typography=marks)
