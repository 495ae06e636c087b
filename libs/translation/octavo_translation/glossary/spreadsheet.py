"""Glossaries as CSV, the way spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from octavo_segments import NOT_IN_XML
from octavo_segments.cells import guard, unguard
from octavo_translation import languages
from octavo_translation.glossary.headings import heading
from octavo_translation.glossary.layout import NoColumn, Row, layout

MOST_TERMS = 20_000
LONGEST_TERM = 200
TOO_MANY_TERMS = f"A glossary holds at most {MOST_TERMS:,} terms. Keep those that this book needs."

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_INVISIBLE = re.compile("[\u200b\ufeff]")
_MOST_ROWS = 5 * MOST_TERMS
_REMEDY = "Give each row a term and its translation, under the headings source and target."


class BadGlossary(ValueError):
    pass


class Reading(NamedTuple):
    terms: dict[str, str]
    headings: tuple[str, str] | None
    """Those of the two columns that were read, if the file has any."""
    skipped_rows: int
    """Rows that gave no term, besides the headings: titles, and terms with no translation."""

    @property
    def warning(self) -> str | None:
        """No rule can tell every heading from a term, so whoever sent a file without known ones must be told."""
        if self.headings or not self.terms:
            return None
        term, translation = next(iter(self.terms.items()))
        return (
            f"No headings were recognised, so “{term}” = “{translation}” was read as the first term. "
            "If that row is the headings, change them to source and target."
        )


def read_csv(text: str, target_language: str) -> dict[str, str]:
    return read_table(text, target_language).terms


def read_table(text: str, target_language: str) -> Reading:
    """A row with no translation is passed over: it is a title, a heading or a proposal left open."""
    if NOT_IN_XML.search(text.rstrip("\x1a")):
        raise BadGlossary("This glossary is not text. In your spreadsheet, save it as CSV.")
    rows = _table(_INVISIBLE.sub("", text.rstrip("\x1a")))
    try:
        start, source, target, headed = layout(rows, target_language)
    except NoColumn as found:
        raise BadGlossary(
            f"This glossary has columns for {' and '.join(map(languages.name, found.tags))}, but none for "
            f"{languages.name(target_language)}. Add one, or use the headings source and target."
        ) from None
    header = rows[start - 1][1] if headed else None
    pairs = [
        (f"row {number}", unguard(cells[source]), unguard(cells[target]))
        for number, cells in rows[start:]
        if len(cells) > max(source, target) and cells[target] and cells != header
    ]
    if not pairs and not headed:
        raise BadGlossary(f"This glossary has no row with two columns. {_REMEDY}")
    headings = (header[source], header[target]) if header else None
    return Reading(_collect(pairs), headings, len(rows) - len(pairs) - headed)


def checked(terms: Mapping[str, str]) -> dict[str, str]:
    """Terms that came some other way than as CSV, tidied and held to the same limits."""
    return _collect((f"entry {number}", *pair) for number, pair in enumerate(terms.items(), 1))


def write_csv(terms: Mapping[str, str]) -> str:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(("source", "target"))
    writer.writerows(map(guard, pair) for pair in terms.items())
    return file.getvalue()


def _collect(pairs: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    terms: dict[str, str] = {}
    for where, term, translation in pairs:
        term, translation = _tidy(term), _tidy(translation)
        if not term or not translation or NOT_IN_XML.search(term + translation):
            raise BadGlossary(f"The glossary's {where} lacks a readable term or translation. Fill it in or remove it.")
        if max(len(term), len(translation)) > LONGEST_TERM:
            raise BadGlossary(
                f"The glossary's {where} is longer than {LONGEST_TERM} characters. "
                "Shorten it, or look for a quotation mark that is not closed."
            )
        if terms.setdefault(term, translation) != translation:
            raise BadGlossary(f"The glossary's {where} gives {term!r} a second translation. Keep one of them.")
        if len(terms) > MOST_TERMS:
            raise BadGlossary(TOO_MANY_TERMS)
    return terms


def _table(text: str) -> list[Row]:
    if declared := _DECLARED.match(text):
        return _rows(text[declared.end() :], declared[1])

    def fit(separator: str) -> tuple[bool, int]:
        try:
            rows = _rows(text[:20_000], separator, strict=False)
        except BadGlossary:
            return False, 0
        headed = any(sum(heading(cell) is not None for cell in cells[:50]) > 1 for _, cells in rows[:10])
        return headed, sum(sum(map(bool, cells)) > 1 for _, cells in rows)

    return _rows(text, max(_SEPARATORS, key=fit))


def _rows(text: str, separator: str, *, strict: bool = True) -> list[Row]:
    # Spaces that were typed after a closing quotation mark are no fault.
    text = re.sub(rf'" +(?={re.escape(separator)}|[\r\n]|$)', '"', text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict and separator != "\t"
    )
    try:
        filled = (cells for cells in reader if "".join(cells).strip())
        rows = [(reader.line_num, [_tidy(cell) for cell in cells[:50]]) for cells in islice(filled, _MOST_ROWS + 1)]
    except csv.Error:
        raise BadGlossary(
            f"The glossary cannot be read at row {reader.line_num}: a quotation mark is misplaced or not closed. "
            "Mend it, or save the file again from a spreadsheet."
        ) from None
    if len(rows) > _MOST_ROWS:
        raise BadGlossary(f"This file has over {_MOST_ROWS:,} rows, and a glossary holds at most {MOST_TERMS:,} terms.")
    return rows


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", " ".join(cell.split()))
