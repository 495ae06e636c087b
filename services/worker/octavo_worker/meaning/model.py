"""Embeds a page's sentences, and has the rules compare them."""

import ctranslate2
import numpy as np
from sentencepiece import SentencePieceProcessor

from octavo_translation.doubts import Doubt
from octavo_translation.languages import base
from octavo_worker.domain import meaning
from octavo_worker.domain.sentence_alignment import Link, Sentence
from octavo_worker.meaning.settings import MeaningSettings
from octavo_worker.prepare import ENCODER, model_folder

# From the model's card. It has others' letters too, but was not taught to match their sentences.
# Thai is left out, since it does not mark where a sentence ends.
_LANGUAGES = """
    ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl no pl pt
    ro ru sk sl sq sr sv tr uk ur vi zh
"""
LANGUAGES = frozenset(_LANGUAGES.split())
_MOST_TOKENS = 126  # with its start and end, what the model was trained on
_BATCH = 8


class MeaningModel:
    def __init__(self, settings: MeaningSettings) -> None:
        """Downloads and converts the model on first use."""
        folder = model_folder(settings.meaning_model, ENCODER)
        self.concurrency = settings.meaning_threads
        self._encoder = ctranslate2.Encoder(str(folder), inter_threads=settings.meaning_threads, intra_threads=1)
        self._tokenizer = SentencePieceProcessor(model_file=str(folder / ENCODER.tokenizer))

    def check(self, source: list[str], draft: list[str], source_language: str, target_language: str) -> list[Doubt]:
        """The doubts about a page's segments, in their order. It blocks, and several threads may call it at once."""
        if not {base(source_language), base(target_language)} <= LANGUAGES:
            return []
        pairs = [meaning.sentences_of(*pair) for pair in zip(source, draft, strict=True)]
        known = self._embed({text for pair in pairs for side in pair for text in side})
        return meaning.doubts([Link(*([known[text] for text in side] for side in pair)) for pair in pairs])

    def _embed(self, texts: set[str]) -> dict[str, Sentence]:
        pieces = {
            text: self._tokenizer.encode(text, out_type=str)[:_MOST_TOKENS] or ["<unk>"] for text in sorted(texts)
        }
        # Sentences of like length are batched together, so that little time goes on padding.
        waiting = sorted(pieces, key=lambda text: len(pieces[text]))
        done = {}
        for start in range(0, len(waiting), _BATCH):
            batch = waiting[start : start + _BATCH]
            output = self._encoder.forward_batch([["<s>", *pieces[text], "</s>"] for text in batch])
            for text, states in zip(batch, np.asarray(output.last_hidden_state), strict=True):
                done[text] = Sentence(text, states[1 : 1 + len(pieces[text])].copy())
        return done
