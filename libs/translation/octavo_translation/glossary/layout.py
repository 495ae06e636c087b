"""Where in a table the terms are: below which row, and in which two columns."""

import re
from typing import NamedTuple

from octavo_translation import languages
from octavo_translation.glossary.headings import Heading, heading

Row = tuple[int, list[str]]
"""Its number in the file, and its cells."""

_HEADER_ROWS = 10
_MOST_COLUMNS = 50
_NUMBER = re.compile(r"[#A-Z]{0,3}-?\d[\d.)]*")


class Layout(NamedTuple):
    start: int
    """The index of the first row of terms."""
    source: int
    target: int
    headed: bool


class NoColumn(Exception):
    """The headings name these languages, and the wanted one is not among them."""

    def __init__(self, tags: list[str]) -> None:
        self.tags = tags


def layout(rows: list[Row], language: str) -> Layout:
    numbering = _numbering(rows)
    first = None
    for index, (_, cells) in enumerate(rows):
        if first and index >= _HEADER_ROWS:
            break
        filled = [column for column, cell in enumerate(cells[:_MOST_COLUMNS]) if cell and column not in numbering]
        if len(filled) < 2:
            continue
        headings = {column: heading(cells[column]) for column in filled}
        if columns := _columns(headings, cells, language, at_top=first is None):
            return Layout(index + 1, *columns, headed=True)
        # Whatever it says, a row that has a word where the others have their number is the headings.
        if any(cells[column] and not _NUMBER.fullmatch(cells[column]) for column in numbering if column < len(cells)):
            first = Layout(index + 1, filled[0], filled[1], headed=True)
        first = first or Layout(index, filled[0], filled[1], headed=False)
    return first or Layout(0, 0, 1, headed=False)


def _numbering(rows: list[Row]) -> set[int]:
    """The columns that only number the rows."""
    full = [cells[:_MOST_COLUMNS] for _, cells in rows[:200] if sum(map(bool, cells)) > 2]
    sample = full[1:] or full
    if 2 * len(full) < sum(sum(map(bool, cells)) > 1 for _, cells in rows[:200]) - 1 or not sample:
        return set()
    numbers = [{column for column, cell in enumerate(cells) if _NUMBER.fullmatch(cell)} for cells in sample]
    return {column for column in numbers[-1] if column < 2 and sum(column in it for it in numbers) > 0.7 * len(numbers)}


def _columns(row: dict[int, Heading | None], cells: list[str], language: str, at_top: bool) -> tuple[int, int] | None:
    """The columns of term and translation, if this row is the headings."""
    known = {column: it for column, it in row.items() if it}
    if not at_top:  # among terms, "it", "de" and "Ziel" are words
        known = {column: it for column, it in known.items() if it.role or not it.by_code or cells[column][:2].isupper()}
        known = {column: it for column, it in known.items() if it.role != "perhaps target" or _is_from_to(cells)}
    by_role = [column for column, it in known.items() if it.role in ("target", "perhaps target")]
    by_language = {column: it for column, it in known.items() if it.role is None}
    ours = [column for column, it in known.items() if it.role != "source" and it.names(language)]
    others = sorted(by_language.keys() - ours, key=lambda column: (known[column].by_code, column))
    sources = [column for column, it in known.items() if it.role == "source"] + others
    targets = sorted(ours, key=lambda column: language not in known[column].tags) + by_role
    if sources and targets:
        return sources[0], targets[0]
    if not at_top:
        return None
    # One language twice is a term, as in "English, Englisch".
    if len({known[column].tags for column in sources}) > 1 and not _one_language([known[it] for it in others]):
        raise NoColumn([min(known[column].tags, key=lambda tag: (len(tag), tag)) for column in others])
    sure = [column for column in targets if known[column].role != "perhaps target" and not known[column].by_code]
    unknown = [column for column in row if row[column] is None]
    return (unknown[0], sure[0]) if sure and unknown and unknown[0] < sure[0] else None


def _is_from_to(cells: list[str]) -> bool:
    words = {cell.casefold() for cell in cells}
    return words >= {"from", "to"} or words >= {"quelle", "ziel"}


def _one_language(headings: list[Heading]) -> bool:
    bases = [set(map(languages.base, it.tags)) for it in headings]
    return len(bases) > 1 and bool(set.intersection(*bases))
