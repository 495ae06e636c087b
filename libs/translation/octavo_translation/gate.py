"""What a translation must pass before it is stored and charged: it refuses junk, repairs slips and flags doubts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from octavo_segments import fault, plain, tags
from octavo_translation import glossary, markup, repetition, untranslated
from octavo_translation.languages import base
from octavo_translation.page import PageInput

REFUSALS = {
    "malformed": "The engine's answer could not be read.",
    "missing_segments": "The engine left out a paragraph.",
    "extra_segments": "The engine added a paragraph.",
    "cut_off": "The engine's answer was cut off.",
    "loop": "The engine repeated itself or ran on.",
    "empty": "The engine gave no text for a paragraph.",
    "echo": "The engine left a paragraph in the source language.",
    "unknown_character": "The engine wrote a mark for a character that it does not know.",
    "declined": "The model declined to translate this page.",
}
FLAGS = {
    "odd_length": "A paragraph is much longer or shorter than its source.",
    "changed_numbers": "A number of the source is not in the translation.",
    "missed_term": "A glossary term was not translated as the glossary asks.",
    "repaired_tags": "Emphasis, a link or a note was put back, perhaps not on the right words.",
    "doubtful_language": "Some of the text may not be in the target language.",
    "doubtful_meaning": "The check found text that may be missing, invented or misplaced.",
    "no_notes": "This part of the book could not be read beforehand, so check its names and forms of address.",
    "unedited": "The edit was discarded because it lost text. This is the first translation.",
    "unchecked": "The meaning check gave no answer for this page.",
}
REASONS = REFUSALS | FLAGS

# Characters needed for what English says in one.
_DENSITY = {"ja": 0.45, "ko": 0.55, "yue": 0.3, "zh": 0.3}
_UNKNOWN_MARKS = ("⁇", "\ufffd", "<unk>")
_HOLLOW = re.compile(r"<m(\d+)>\s*</m\1>")
_FENCED = re.compile(r"\s*```\w*\n(.*)\n```\s*", re.DOTALL)
_PREAMBLE = re.compile(r"\s*(?:(?:Sure|Certainly)\W+)?Here(?: is|'s|’s) [^:\n]{0,40}translat[^:\n]{0,40}:\s+", re.I)
_GROUPED = re.compile(r"\d\d*(?:[,.'’ \u00a0\u202f\u066c]\d{3}(?!\d))*")
_NUMBER = re.compile(r"\d{1,18}")
_ASCII_BUT_DIGITS = bytes(code for code in range(128) if not chr(code).isdigit())


@dataclass(frozen=True)
class Accepted:
    segments: list[str]
    flags: list[str]


@dataclass(frozen=True)
class Refused:
    code: str


def check(page: PageInput, answers: list[str]) -> Accepted | Refused:
    if len(answers) != len(page.segments):
        return Refused("missing_segments" if len(answers) < len(page.segments) else "extra_segments")
    scale = _DENSITY.get(base(page.target_language), 1) / _DENSITY.get(base(page.source_language), 1)
    flags: set[str] = set()
    segments, sources, texts, verdicts = [], [], [], set()
    for source, answer in zip(page.segments, answers, strict=True):
        segment, source_text = _repair(source, answer, flags), plain(source)
        text = plain(segment)
        if code := _junk(source_text, text, scale):
            return Refused(code)
        verdicts.add(untranslated.paragraph(source_text, text, page.source_language))
        if "echoed" in verdicts:
            return Refused("echo")
        if len(source_text) + len(text) >= 120 and not 0.5 <= len(text) / max(1, len(source_text) * scale) <= 2:
            flags.add("odd_length")
        if _loses_a_number(source_text, text):
            flags.add("changed_numbers")
        segments.append(segment)
        sources.append(source_text)
        texts.append(text)
    whole = "\n".join(texts)
    if "translated" not in verdicts:
        verdicts.add(verdict := untranslated.unchanged_page(sources, page.source_language, page.target_language))
        if verdict == "echoed":
            return Refused("echo")
    if "doubtful" in verdicts or untranslated.seems_another_language(whole, page.target_language):
        flags.add("doubtful_language")
    if page.glossary and glossary.missed(page.glossary, "\n".join(sources), whole):
        flags.add("missed_term")
    return Accepted(segments, sorted(flags))


def _repair(source: str, answer: str, flags: set[str]) -> str:
    if "</think>" in answer:
        answer = answer.rpartition("</think>")[2].strip()
    if (preamble := _PREAMBLE.match(answer)) and ":" not in source[:120]:
        answer = answer[preamble.end() :]
    if (fenced := _FENCED.fullmatch(answer)) and "```" not in source:
        answer = fenced[1]
    if not answer.strip() and not any(map(str.isalpha, plain(source))):
        return source
    hollow = "</m" in answer and set(_HOLLOW.findall(answer)) - set(_HOLLOW.findall(source))
    if not hollow and not fault(source, answer):
        return answer
    mended = markup.repair(source, answer)
    if hollow or tags(mended) != tags(answer):
        flags.add("repaired_tags")
    return mended


def _junk(source: str, text: str, scale: float) -> str | None:
    if source.strip() and (not text.strip() or (not any(map(str.isalnum, text)) and sum(map(str.isalpha, source)) > 8)):
        return "empty"
    if any(mark in text and mark not in source for mark in _UNKNOWN_MARKS):
        return "unknown_character"
    # A book may quote another script, so the limits hold whether or not the languages' densities apply.
    least, most = sorted((len(source), len(source) * scale))
    if len(text) > 6 * most + 300 or repetition.loops(source, text):
        return "loop"
    if len(source) >= 200 and len(text) < 0.4 * least:
        stops_midway = text.rstrip()[-1:].isalnum() and not source.rstrip()[-1:].isalnum()
        if stops_midway or len(text) < 0.05 * least:
            return "cut_off"
    return None


def _loses_a_number(source: str, text: str) -> bool:
    # Bytes are deleted several times as fast as a pattern reads, and this finds where it can stop reading.
    digits = _NUMBER.findall(source.encode(errors="ignore").translate(None, _ASCII_BUT_DIGITS).decode())
    if not digits:
        return False
    missing, found = set(_numbers(source[: source.rfind(digits[-1][-1]) + 1])), _numbers(text)
    while missing and (number := next(found, None)) is not None:
        missing.discard(number)
    return bool(missing)


def _numbers(text: str) -> Iterator[int]:
    for grouped in _GROUPED.finditer(text):
        yield from map(int, _NUMBER.findall("".join(filter(str.isdecimal, grouped[0]))))
