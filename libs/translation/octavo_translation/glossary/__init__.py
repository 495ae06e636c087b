"""A glossary maps terms to the translations that a book must use for them."""

from octavo_translation.glossary.matching import Glossary, find, missed, on_page
from octavo_translation.glossary.proposals import propose
from octavo_translation.glossary.spreadsheet import BadGlossary, checked, read_csv, write_csv

__all__ = ["BadGlossary", "Glossary", "checked", "find", "missed", "on_page", "propose", "read_csv", "write_csv"]
