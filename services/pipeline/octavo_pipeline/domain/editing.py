"""An edit may improve a paragraph, and may never lose part of it. In doubt the first translation stays."""

import re

from octavo_segments import plain, tags
from octavo_translation import glossary
from octavo_translation.gate import Accepted
from octavo_translation.page import PageInput
from octavo_translation.sentences import sentences

_MOST_SHRINKAGE = 0.15
_FREE_CHARACTERS = 15
"""A short line can lose a large share by a change of one word."""
_DIGITS = re.compile(r"\d+")


def safe_edit(page: PageInput, draft: list[str], edit: Accepted) -> list[str]:
    """The edited paragraphs, but the draft's wherever the edit lost something."""
    guessed_tags = "repaired_tags" in edit.flags
    return [
        first
        if edited != first and ((guessed_tags and tags(source)) or _loses(page, source, first, edited))
        else edited
        for source, first, edited in zip(page.segments, draft, edit.segments, strict=True)
    ]


def _loses(page: PageInput, *segments: str) -> bool:
    source, first, edited = map(plain, segments)
    if len(first) - len(edited) > max(_FREE_CHARACTERS, _MOST_SHRINKAGE * len(first)):
        return True
    if len(sentences(edited)) < min(len(sentences(first)), len(sentences(source))):
        return True
    if set(_DIGITS.findall(source)) & set(_DIGITS.findall(first)) - set(_DIGITS.findall(edited)):
        return True
    terms = ({term: translation} for term, translation in glossary.on_page(page.glossary, [segments[0]]).items())
    return any(glossary.missed(term, source, edited) and not glossary.missed(term, source, first) for term in terms)
