"""A glossary maps terms to the translations that a book must use for them."""

from octavo_translation.glossary.matching import Glossary, find, missed, on_page
from octavo_translation.glossary.proposals import propose
from octavo_translation.glossary.spreadsheet import (
    MOST_TERMS,
    TOO_MANY_TERMS,
    BadGlossary,
    Reading,
    checked,
    read_csv,
    read_table,
    write_csv,
)

__all__ = [
    "MOST_TERMS",
    "TOO_MANY_TERMS",
    "BadGlossary",
    "Glossary",
    "Reading",
    "checked",
    "find",
    "missed",
    "on_page",
    "propose",
    "read_csv",
    "read_table",
    "write_csv",
]
