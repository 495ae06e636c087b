"""Tells a model that is stuck in a loop from an author who repeats himself."""

import re
from itertools import chain, repeat

_LONGEST_UNIT = 300
_SHORTEST_LOOP = 80
_PROBE = 20
_RUN = re.compile(rf"(.{{1,{_LONGEST_UNIT}}}?)\1+", re.DOTALL)


def loops(source: str, translation: str) -> bool:
    """Whether the translation repeats something far more often than the source repeats anything."""
    if len(translation) < _SHORTEST_LOOP or not (runs := _long_runs(translation)):
        return False
    allowed = sorted((len(run[0]) // len(run[1]) for run in _RUN.finditer(source) if len(run[0]) > 5), reverse=True)
    if any(count > 1.5 * limit + 2 for count, limit in zip(runs, chain(allowed, repeat(1)), strict=False)):
        # Lines that differ a little in the source can rightly come out alike, but then they add no length.
        return len(translation) > 1.3 * len(source) or len(set(translation.split())) < 0.7 * len(set(source.split()))
    return False


def _long_runs(text: str) -> list[int]:
    """How often each long run repeats its unit, most first. It samples the text, so sound prose costs little."""
    counts = []
    at = 0
    while at < len(text) - _PROBE:
        period = text.find(text[at : at + _PROBE], at + 1, at + _PROBE + _LONGEST_UNIT) - at
        if period > 0:
            unit, start, end = text[at : at + period], at, at + period
            while text.startswith(unit, end):
                end += period
            while start >= period and text.startswith(unit, start - period):
                start -= period
            if end - start >= max(_SHORTEST_LOOP, 4 * period):
                counts.append((end - start) // period)
                at = end
                continue
        at += 2 * _PROBE
    return sorted(counts, reverse=True)
