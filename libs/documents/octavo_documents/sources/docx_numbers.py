"""The labels that Word puts before the items of a list."""

import re
from collections.abc import Iterable

from octavo_documents.markup import Element, integer
from octavo_documents.numbering import numeral
from octavo_documents.wordml import W, value


class Numbers:
    def __init__(self, roots: Iterable[Element]) -> None:
        self._lists: dict[str | None, tuple[str | None, dict[int, Element]]] = {}
        self._restarts: dict[str | None, dict[int, int]] = {}
        self._counts: dict[str | None, dict[int, int]] = {}
        for root in roots:
            designs = {design.get(f"{W}abstractNumId"): design for design in root.iter(f"{W}abstractNum")}
            for listed in root.iter(f"{W}num"):
                key, design = listed.get(f"{W}numId"), value(listed, "abstractNumId")
                holders = [designs[design], listed] if design in designs else [listed]
                self._lists[key] = design, {_depth(level): level for h in holders for level in h.iter(f"{W}lvl")}
                starts = ((_depth(own), value(own, "startOverride")) for own in listed.iter(f"{W}lvlOverride"))
                self._restarts[key] = {depth: integer(start, 1) for depth, start in starts if start}

    def next(self, list_id: str, depth: int) -> str:
        design, levels = self._lists.get(list_id, (list_id, {}))
        # Lists of one design count on from each other, unless one says where it starts.
        counts = self._counts.setdefault(design, {})

        def start(depth: int) -> int:
            return integer(value(levels.get(depth), "start"), 1)

        counts[depth] = self._restarts.get(list_id, {}).pop(depth, counts.get(depth, start(depth) - 1) + 1)
        for deeper in range(depth + 1, 9):
            counts.pop(deeper, None)
        if value(levels.get(depth), "numFmt") == "bullet":
            return "•"

        def number(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            style = "decimal" if value(levels.get(depth), "isLgl") is not None else value(levels.get(level), "numFmt")
            return "" if style == "none" else numeral(counts.get(level, start(level)), style or "decimal")

        pattern = value(levels.get(depth), "lvlText")
        return re.sub(r"%(\d)", number, f"%{depth + 1}." if pattern is None else pattern)


def _depth(level: Element) -> int:
    return integer(level.get(f"{W}ilvl"), 0)
