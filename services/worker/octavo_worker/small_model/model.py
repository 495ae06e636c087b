"""Runs batches of sentences through CTranslate2."""

import re
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from octavo_worker.small_model.threads import RankedThreads
from octavo_worker.tokenizer_files import TOKENIZER

BATCH = 32
_CONTROL = re.compile(r"<(?:pad|unk|/?s|extra_id_\d+)>")


@dataclass(frozen=True)
class Output:
    text: str
    rows: list[int]
    """For each character of `text`, its row of `attention`."""
    columns: list[int]
    """For each column of `attention`, the last character of the input that it covers."""
    attention: NDArray[np.float32]


class Model:
    def __init__(self, folder: Path, threads: int, beam: int) -> None:
        # One thread for each batch is faster than several on one. float32 is slower than the stored int8, and so is
        # CT2_USE_MKL on an AMD processor.
        self._translator = ctranslate2.Translator(str(folder), inter_threads=threads, intra_threads=1)
        self._threads = RankedThreads[list[ctranslate2.TranslationResult]](threads)
        self._tokenizer = SentencePieceProcessor(model_file=str(folder / TOKENIZER))
        self._beam = beam
        self._knows_letter = lru_cache(maxsize=65536)(self._encodes)

    def knows(self, text: str) -> bool:
        return all(map(self._knows_letter, set(text)))

    def translate(self, asked: list[tuple[str, str]], *, wary: bool, since: float = 0) -> list[Output]:
        """Each is a prefix and a text. When `wary`, the model may not repeat itself: a last resort, as authors do.

        Pages that have waited `since` an earlier time go first. Or their second tries would wait behind all other pages,
        and the model would stand idle when those ended together.
        """
        leads = [self._tokenizer.encode(prefix, out_type=str) for prefix, _ in asked]
        inputs = [self._tokenizer.encode(text, out_type=str) for _, text in asked]
        order = sorted(range(len(asked)), key=lambda at: -len(leads[at]) - len(inputs[at]))
        run = partial(
            self._translator.translate_batch,
            beam_size=self._beam,
            max_decoding_length=2 * max(map(len, inputs), default=0) + 16,
            no_repeat_ngram_size=3 if wary else 0,
            disable_unk=True,
            return_attention=True,
        )
        tokens = [[*leads[at], *inputs[at], "</s>"] for at in order]
        batches = [
            self._threads.submit(since, partial(run, tokens[at : at + BATCH])) for at in range(0, len(tokens), BATCH)
        ]
        outputs = {
            at: _output(asked[at][1], inputs[at], len(leads[at]), result.hypotheses[0], result.attention[0])
            for at, result in zip(order, chain.from_iterable(batch.result() for batch in batches), strict=True)
        }
        return [outputs[at] for at in range(len(asked))]

    def _encodes(self, letter: str) -> bool:
        return self._tokenizer.unk_id() not in self._tokenizer.encode(letter)


def _output(source: str, read: list[str], lead: int, written: list[str], attention: list[list[float]]) -> Output:
    pieces = ["" if _CONTROL.fullmatch(piece) else piece.replace("▁", " ") for piece in written]
    text = "".join(pieces)
    rows = [row for row, piece in enumerate(pieces) for _ in piece]
    start = len(text) - len(text.lstrip())
    columns, cursor = [], 0
    for piece in (piece.lstrip("▁") for piece in read):
        # The tokenizer rewrites a few characters, such as "…", so a piece is not always found.
        if (at := source.find(piece, cursor, cursor + len(piece) + 8)) >= 0:
            cursor = at + len(piece)
        columns.append(min(len(source) - 1, max(0, cursor - 1 if piece else cursor + 1)))
    matrix = np.array([row[lead : lead + len(read)] for row in attention], dtype=np.float32)
    return Output(text.strip(), rows[start : start + len(text.strip())], columns, matrix)
