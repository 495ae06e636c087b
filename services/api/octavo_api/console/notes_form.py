"""The form of one kind of notes, for a book or a series. As with the glossary, it carries the entries that it showed."""

from itertools import islice
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import Query
from pydantic import TypeAdapter, ValidationError

from octavo_api.console.browser import Visit
from octavo_api.notes import store as note_store
from octavo_api.notes.schemas import NewNotes
from octavo_api.web.problems import Problem
from octavo_api.web.versions import EditConflict
from octavo_translation.notes import Entries

Kind = Literal["people", "terms", "address"]
Start = Annotated[int, Query(ge=0, lt=2**31)]
_SHOWN = 50
_ENTRIES = TypeAdapter(Entries)
_TYPED = {
    "people": ("name", "translation", "aliases", "note"),
    "terms": ("source", "target"),
    "address": ("from", "to"),
}
_CHOSEN = {"people": ("gender",), "terms": (), "address": ("form",)}


def _text(kind: Kind, entry: dict[str, Any]) -> str:
    return " ".join(" ".join(it) if isinstance(it := entry[name], list) else it for name in _TYPED[kind]).casefold()


def query(kind: Kind, find: str, start: int) -> str:
    return "?" + urlencode({"kind": kind, "find": find, "start": start})


def context(entries: Entries, outranked: dict[str, str], kind: Kind, find: str, start: int) -> dict[str, object]:
    wanted, kinds = find.strip().casefold(), list(map(note_store.kind, entries))
    found = [(key, it) for key, it in entries.items() if note_store.kind(key) == kind and wanted in _text(kind, it)]
    rows = dict(islice(found, start, start + _SHOWN))
    return {
        "kind": kind,
        "counts": {name: kinds.count(name) for name in _TYPED},
        "names": [it["name"] for it in entries.values() if "name" in it],
        "draft": rows,
        "shown": rows,
        "conflicts": {},
        "outranked": outranked,
        "paging": {"found": len(found), "find": find, "start": start, "size": _SHOWN},
        "query": query(kind, find, start),
    }


def shown(visit: Visit) -> Entries:
    return _ENTRIES.validate_json(visit.field("shown") or "{}")


def typed(visit: Visit, kind: Kind, shown: Entries) -> Entries:
    names, removed, rows = (*_TYPED[kind], *_CHOSEN[kind]), set(visit.fields("remove")), []
    for index, values in enumerate(zip(*map(visit.fields, names), strict=False)):
        row: dict[str, Any] = dict(zip(names, map(str.strip, values), strict=True))
        if str(index) in removed or not any(row[name] for name in _TYPED[kind]):
            continue
        if kind == "people":
            # An alias that was shown may have a comma of its own.
            before = shown.get(f"people\t{row['name']}", {}).get("aliases", [])
            split = [alias for alias in row["aliases"].split(",") if alias.strip()]
            row["aliases"] = before if row["aliases"] == ", ".join(map(str, before)) else split
        rows.append(row)
    try:
        return NewNotes.model_validate({kind: rows}).entries()
    except ValidationError as error:
        first = error.errors()[0]
        cause, place = first["msg"].removeprefix("Value error, "), first["loc"]
        if len(place) > 2:
            named = next(filter(None, rows[int(place[1])].values()))
            cause = f"Check “{place[2]}” in the row of “{named!s:.60}”: {cause}"
        raise Problem(422, "invalid_request", f"{cause}. Nothing was saved.") from None


def unsaved(visit: Visit, kind: Kind, error: EditConflict) -> dict[str, object]:
    before, theirs = shown(visit), {str(it.key): it.theirs for it in error.conflicts}
    # The next save is made against their entries, so it keeps what then stands in the form.
    base = {key: entry for key, entry in (before | theirs).items() if entry}
    return {"draft": typed(visit, kind, before), "shown": base, "conflicts": theirs}
