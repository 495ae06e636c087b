"""Glossaries as CSV, the way spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from octavo_segments import NOT_IN_XML
from octavo_segments.cells import guard, unguard
from octavo_translation import languages

MOST_TERMS = 20_000
LONGEST_TERM = 200

Row = tuple[int, list[str]]

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_SOURCE = re.compile(r"(source|original|from)( (term|text|word|language))?|terms?|word|begriff|terme|término|quelle")
_TARGET = re.compile(
    r"(target|translated|to)( (term|text|word|language))?|translations?|übersetzung|traduction|traducción|ziel"
)
_INVISIBLE = re.compile("[\u200b\ufeff]")
_HEADER_ROWS = 10
_REMEDY = "Give each row a term and its translation, under the headings source and target."


class BadGlossary(ValueError):
    pass


class Header(NamedTuple):
    """Its place among the rows, and its columns by what their headings say."""

    place: int
    sources: list[int]
    targets: list[int]
    tongues: dict[int, str]


def read_csv(text: str, target_language: str) -> dict[str, str]:
    """A row with no translation is passed over: it is a title, a heading or a proposal left open."""
    if NOT_IN_XML.search(text.rstrip("\x1a")):
        raise BadGlossary("This glossary is not text. In your spreadsheet, save it as CSV.")
    rows = _table(_INVISIBLE.sub("", text.rstrip("\x1a")))
    start, source, target, headed = _layout(rows, target_language)
    pairs = [
        (f"row {number}", unguard(cells[source]), unguard(cells[target]))
        for number, cells in rows[start:]
        if len(cells) > max(source, target) and cells[target] and not (headed and cells == rows[start - 1][1])
    ]
    if not pairs and not headed:
        raise BadGlossary(f"This glossary has no row with two columns. {_REMEDY}")
    return _collect(pairs)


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
            raise BadGlossary(f"A glossary holds at most {MOST_TERMS:,} terms. Keep those that this book needs.")
    return terms


def _table(text: str) -> list[Row]:
    if declared := _DECLARED.match(text):
        return _rows(text[declared.end() :], declared[1])

    def fit(separator: str) -> tuple[bool, int]:
        try:
            rows = _rows(text[:20_000], separator, strict=False)
        except BadGlossary:
            return False, 0
        return _header(rows) is not None, sum(sum(map(bool, cells)) > 1 for _, cells in rows)

    return _rows(text, max(_SEPARATORS, key=fit))


def _rows(text: str, separator: str, *, strict: bool = True) -> list[Row]:
    # Spaces that were typed after a closing quotation mark are no fault.
    text = re.sub(rf'" +(?={re.escape(separator)}|[\r\n]|$)', '"', text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict and separator != "\t"
    )
    try:
        return [(reader.line_num, [_tidy(cell) for cell in cells]) for cells in reader if "".join(cells).strip()]
    except csv.Error:
        raise BadGlossary(
            f"The glossary cannot be read at row {reader.line_num}: a quotation mark is misplaced or not closed. "
            "Mend it, or save the file again from a spreadsheet."
        ) from None


def _layout(rows: list[Row], language: str) -> tuple[int, int, int, bool]:
    """The first row of terms, the columns of term and translation, and whether a header said so."""
    if header := _header(rows):
        tongues = header.tongues
        ours = [column for column, tag in tongues.items() if languages.base(tag) == languages.base(language)]
        if not (targets := header.targets + sorted(ours, key=lambda column: tongues[column] != language)):
            raise BadGlossary(
                f"This glossary has columns for {' and '.join(map(languages.name, tongues.values()))}, but none for "
                f"{languages.name(language)}. Add one, or use the headings source and target."
            )
        if sources := header.sources + [column for column in tongues if column not in ours]:
            return header.place + 1, sources[0], targets[0], True
    for index, (_, cells) in enumerate(rows):
        if len(filled := [column for column, cell in enumerate(cells) if cell]) > 1:
            return index, filled[0], filled[1], False
    return 0, 0, 1, False


def _header(rows: list[Row]) -> Header | None:
    for index, (_, cells) in enumerate(rows[:_HEADER_ROWS]):
        names = [re.sub(r"\(.*\)|[_:*]", " ", cell[:60]).strip().casefold() for cell in cells[:50]]
        sources = [column for column, name in enumerate(names) if _SOURCE.fullmatch(name)]
        targets = [column for column, name in enumerate(names) if _TARGET.fullmatch(name)]
        if sources and targets:
            return Header(index, sources, targets, {})
        tongues = {column: tag for column, name in enumerate(names) if (tag := _language(name))}
        # "English, Englisch" further down is a term, so languages make a header only at the top.
        at_top = all(sum(map(bool, above)) < 2 for _, above in rows[:index])
        if at_top and len(tongues) + bool(sources or targets) > 1 and len(set(tongues.values())) == len(tongues):
            return Header(index, sources, targets, tongues)
    return None


def _language(name: str) -> str | None:
    try:
        tag = languages.normalise(name)
    except languages.UnknownLanguage:
        return None
    # Many short words are the codes of rare languages.
    return tag if len(name) != 3 and len(languages.base(tag)) == 2 else None


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", " ".join(cell.split()))
