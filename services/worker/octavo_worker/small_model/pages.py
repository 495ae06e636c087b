"""Translates pages sentence by sentence. The model gives the same answer every time, so it must mend its own slips."""

import re
import time
from dataclasses import dataclass, field, replace

from octavo_translation import languages, repetition, untranslated
from octavo_translation.markup import Span
from octavo_translation.page import PageInput
from octavo_translation.sentences import halves
from octavo_worker.domain import shielding
from octavo_worker.domain.alignment import Aligned
from octavo_worker.domain.paragraphs import Source
from octavo_worker.small_model.model import Model, Output

_ROUNDS = 4
_ROMAN = r"\b(?=[IVXLC]{2})C{0,3}(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})\b"
_NOT_WORDS = re.compile(rf"X\d+X|{_ROMAN}")
_AFTER_OPENING_QUOTE = re.compile("(?<=„) +")
_WORD = re.compile(r"[^\W\d_]{2}")


@dataclass(frozen=True)
class Segment:
    page: PageInput
    source: Source
    done: list[Aligned] = field(default_factory=list)


@dataclass(frozen=True)
class Sentence:
    segment: Segment
    span: Span
    opaque: bool = False

    @property
    def paragraph(self) -> str:
        return self.segment.source.text

    @property
    def text(self) -> str:
        return self.paragraph[self.span[0] : self.span[1]]


def translate(model: Model, prefix: str, pages: list[PageInput]) -> list[list[str]]:
    since = time.monotonic()
    segments = [[Segment(page, Source(segment)) for segment in page.segments] for page in pages]
    waiting = [Sentence(segment, span) for page in segments for segment in page for span in segment.source.sentences]
    for rounds_left in reversed(range(_ROUNDS)):
        asked = []
        for sentence in waiting:
            terms = sentence.segment.page.glossary
            shielded = shielding.shield(sentence.text, terms, model.knows, opaque=sentence.opaque)
            if _has_words(shielded):
                asked.append((sentence, shielded))
            else:
                sentence.segment.done.append(_kept(sentence, shielded))
        inputs = [
            (_filled(prefix, sentence.segment.page), _lower_capitals(shielded.text)) for sentence, shielded in asked
        ]
        waiting = []
        for (sentence, shielded), output in zip(
            asked, model.translate(inputs, wary=not rounds_left, since=since), strict=True
        ):
            if rounds_left and (again := _second_try(sentence, shielded, output.text)):
                waiting += again
            else:
                sentence.segment.done.append(_restored(sentence, shielded, output))
    return [[segment.source.translated(segment.done) for segment in page] for page in segments]


def _filled(prefix: str, page: PageInput) -> str:
    source, target = languages.base(page.source_language), languages.base(page.target_language)
    return prefix.format(source=languages.name(source), target=languages.name(target), tag=target)


def _has_words(shielded: shielding.Shielded) -> bool:
    """Given no words, the model invents a sentence."""
    text = shielded.text
    for swap in shielded.swaps:
        text = text.replace(swap.stand_in, " ") if swap.required else text
    return bool(_WORD.search(_NOT_WORDS.sub("", text)))


def _lower_capitals(text: str) -> str:
    """The model leaves capitals untranslated."""
    if not text.isupper() or len(text.lower()) != len(text):
        return text
    letters = list(text.lower())
    first = next(at for at, letter in enumerate(text) if letter.isupper())
    for start, end in (
        (first, first + 1),
        *(found.span() for found in re.finditer(rf"{_NOT_WORDS.pattern}|\bI\b", text)),
    ):
        letters[start:end] = text[start:end]
    return "".join(letters)


def _second_try(sentence: Sentence, shielded: shielding.Shielded, translation: str) -> list[Sentence]:
    source = shielded.text
    if len(source.split()) > 3 and (
        not 0.7 * len(source) - 8 <= len(translation) <= 1.8 * len(source) + 15
        or repetition.loops(source, translation)
        or (len(source) > 40 and untranslated.share_kept(source, translation) > 0.75)
    ):
        return [replace(sentence, span=half) for half in halves(sentence.paragraph, sentence.span)]
    if not sentence.opaque and shielding.lost(shielded.swaps, translation):
        return [replace(sentence, opaque=True)]
    return []


def _typeset(text: str, sentence: Sentence) -> str:
    """T5 mixes English and German quotation marks, and has no capital Ä or Ö. The length stays the same."""
    if languages.base(sentence.segment.page.target_language) != "de":
        return text
    text = re.sub(r"(?<!\S)“(?=\w)", "„", text).replace("”", "“")
    if sentence.text.lstrip('“"')[:1].isupper():
        text = re.sub(r"^\W*[äö]", lambda opening: opening[0].upper(), text)
    return text


def _kept(sentence: Sentence, shielded: shielding.Shielded) -> Aligned:
    aligned = Aligned.unchanged(sentence.paragraph, sentence.span)
    for swap in reversed(shielded.swaps):
        if swap.wanted != sentence.text[swap.start : swap.end]:
            aligned = aligned.edited(swap.start, swap.end, swap.wanted)
    return aligned


def _restored(sentence: Sentence, shielded: shielding.Shielded, output: Output) -> Aligned:
    source, offset = sentence.text, sentence.span[0]
    if not any(map(str.isalnum, output.text)) or len(output.text) > 2 * len(shielded.text) + 20:
        return _kept(sentence, shielded)
    columns = [offset + shielded.origins[column] for column in output.columns]
    aligned = Aligned(sentence.span, _typeset(output.text, sentence), output.rows, columns, output.attention)
    for start, end, swap in reversed(shielding.copies(shielded.swaps, output.text)):
        aligned = aligned.edited(start, end, swap.wanted)
    for swap in shielding.lost(shielded.swaps, output.text):
        at = aligned.point(offset + swap.start, leads=False)
        aligned = aligned.edited(at, at, f" {swap.wanted}" if at else f"{swap.wanted} ")
    for gap in reversed([*_AFTER_OPENING_QUOTE.finditer(aligned.text)]):
        aligned = aligned.edited(*gap.span(), "")
    if source.isupper() and not shielded.swaps:
        for at in (at for at, letter in reversed([*enumerate(aligned.text)]) if letter.islower()):
            aligned = aligned.edited(at, at + 1, aligned.text[at].upper())
    if source[-1] in ",;:—" and aligned.text[-1] != source[-1]:
        # The model rounds off a clause as if it were a sentence.
        aligned = aligned.edited(len(aligned.text.rstrip(".,;: –-—")), len(aligned.text), source[-1])
    return aligned
