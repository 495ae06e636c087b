"""Translates a page sentence by sentence. The model gives the same answer every time, so it mends its own slips."""

import asyncio
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from octavo_translation import languages, repetition, untranslated
from octavo_translation.markup import Span
from octavo_translation.page import PageInput
from octavo_translation.settings import SMALL_MODEL_PAIRS, LanguageSettings
from octavo_worker.domain import shielding
from octavo_worker.domain.alignment import Aligned
from octavo_worker.domain.paragraphs import Source
from octavo_worker.domain.sentences import halves
from octavo_worker.engine import EngineError
from octavo_worker.prepare import model_folder
from octavo_worker.settings import SmallModelSettings
from octavo_worker.small_model.model import Model, Output

_ROUNDS = 4
_MOST_THREADS = 8
_ROMAN = re.compile(r"\b(?=[IVXLC]{2})C{0,3}(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})\b")
_NOT_WORDS = re.compile(rf"X\d+X|{_ROMAN.pattern}")
_WORD = re.compile(r"[^\W\d_]{2}")


@dataclass(frozen=True)
class Sentence:
    segment: int
    paragraph: str
    span: Span
    opaque: bool = False

    @property
    def text(self) -> str:
        return self.paragraph[self.span[0] : self.span[1]]


class SmallModel:
    def __init__(self, settings: SmallModelSettings) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.concurrency = settings.model_threads or min(cores, _MOST_THREADS)
        self._model = Model(model_folder(settings.model), self.concurrency, settings.model_beam)
        self._threads = ThreadPoolExecutor(self.concurrency)
        self._prefix = settings.model_prefix
        offer = LanguageSettings.load()
        self._pairs = offer.pairs() if offer.language_pairs else SMALL_MODEL_PAIRS

    async def translate(self, page: PageInput) -> list[str]:
        # Asked for a language that it lacks, T5 answers in German.
        if refusal := languages.refusal(self._pairs, page.source_language, page.target_language):
            raise EngineError("misconfigured", refusal)
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._translate, page)

    def _translate(self, page: PageInput) -> list[str]:
        start, to = languages.base(page.source_language), languages.base(page.target_language)
        prefix = self._prefix.format(source=languages.name(start), target=languages.name(to), tag=to)
        sources = [Source(segment) for segment in page.segments]
        done: list[list[Aligned]] = [[] for _ in sources]
        waiting = [Sentence(index, it.text, span) for index, it in enumerate(sources) for span in it.sentences]
        for rounds_left in reversed(range(_ROUNDS)):
            asked = []
            for sentence in waiting:
                shielded = shielding.shield(sentence.text, page.glossary, self._model.knows, opaque=sentence.opaque)
                if _has_words(shielded):
                    asked.append((sentence, shielded))
                else:
                    done[sentence.segment].append(_kept(sentence, shielded))
            outputs = self._model.translate(prefix, [_calmed(it.text) for _, it in asked], wary=not rounds_left)
            waiting = []
            for (sentence, shielded), output in zip(asked, outputs, strict=True):
                if rounds_left and (again := _second_try(sentence, shielded, output.text)):
                    waiting += again
                else:
                    done[sentence.segment].append(_restored(sentence, shielded, output))
        return [source.translated(parts) for source, parts in zip(sources, done, strict=True)]


def _has_words(shielded: shielding.Shielded) -> bool:
    """Given no words, the model invents a sentence."""
    text = shielded.text
    for swap in shielded.swaps:
        text = text.replace(swap.stand_in, " ") if swap.required else text
    return bool(_WORD.search(_NOT_WORDS.sub("", text)))


def _calmed(text: str) -> str:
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


def _kept(sentence: Sentence, shielded: shielding.Shielded) -> Aligned:
    aligned = Aligned.unchanged(sentence.paragraph, sentence.span)
    for swap in reversed(shielded.swaps):
        if swap.wanted != sentence.text[swap.start : swap.end]:
            aligned = aligned.edited(swap.start, swap.end, swap.wanted)
    return aligned


def _restored(sentence: Sentence, shielded: shielding.Shielded, output: Output) -> Aligned:
    source, offset = sentence.text, sentence.span[0]
    if not any(map(str.isalnum, output.text)) or len(output.text) > 3 * len(shielded.text) + 20:
        return _kept(sentence, shielded)
    columns = [offset + shielded.origins[column] for column in output.columns]
    aligned = Aligned(sentence.span, output.text, output.rows, columns, output.attention)
    for start, end, swap in reversed(shielding.copies(shielded.swaps, output.text)):
        aligned = aligned.edited(start, end, swap.wanted)
    for swap in shielding.lost(shielded.swaps, output.text):
        at = aligned.point(offset + swap.start, leads=False)
        aligned = aligned.edited(at, at, f" {swap.wanted}" if at else f"{swap.wanted} ")
    if source.isupper() and not shielded.swaps:
        for at in (at for at, letter in reversed([*enumerate(aligned.text)]) if letter.islower()):
            aligned = aligned.edited(at, at + 1, aligned.text[at].upper())
    if source[-1] in ",;:—" and aligned.text[-1] != source[-1]:
        # The model rounds off a clause as if it were a sentence.
        aligned = aligned.edited(len(aligned.text.rstrip(".,;: –-—")), len(aligned.text), source[-1])
    return aligned
