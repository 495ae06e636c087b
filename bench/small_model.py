"""The small model through the whole product, beside bare CTranslate2 with the same model, beam, batch size and threads.

python -m bench.small_model [BOOK]     default: Jekyll and Hyde from OCTAVO_CORPUS, else the sample book

The peer is given all the sentences in one call. It keeps no markup, checks nothing and tries nothing again.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import ctranslate2
from sentencepiece import SentencePieceProcessor

import octavo_documents
from bench.quality import engine_settings
from octavo.client import Client
from octavo_worker.domain.paragraphs import Source
from octavo_worker.prepare import model_folder
from octavo_worker.settings import SmallModelSettings
from octavo_worker.small_model import model
from octavo_worker.tokenizer_files import TOKENIZER
from tests.support.stack import Stack

SAMPLE = Path(__file__).parent.parent / "samples" / "the-last-ferry.epub"
PAGES, ROUNDS = 48, 15


def bare(settings, sentences):
    folder, threads = model_folder(settings.model), settings.model_threads or len(os.sched_getaffinity(0))
    translator = ctranslate2.Translator(str(folder), inter_threads=threads, intra_threads=1)
    tokenizer = SentencePieceProcessor(model_file=str(folder / TOKENIZER))
    prefix = settings.model_prefix.format(source="English", target="German", tag="de")
    started = time.monotonic()
    inputs = [[*tokenizer.encode(f"{prefix} {it}", out_type=str), "</s>"] for it in sentences]
    results = translator.translate_batch(inputs, max_batch_size=model.BATCH, beam_size=settings.model_beam)
    tokenizer.decode([it.hypotheses[0] for it in results])
    return time.monotonic() - started


def product(stack, path, pages):
    book = stack.customer().upload(path.read_bytes(), path.name)
    book.select(f"1-{pages}")
    with Client(stack.url, book.customer.key) as client:
        started = time.monotonic()
        client.process(book.id)
        assert client.wait(book.id).state == "complete"
        return time.monotonic() - started


def main():
    corpus = os.environ.get("OCTAVO_CORPUS")
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(corpus, "jekyll-hyde.epub") if corpus else SAMPLE
    pages = octavo_documents.read(path, name=path.name).pages[:PAGES]
    paragraphs = [Source(segment) for page in pages for segment in page.segments]
    sentences = [it.text[start:end] for it in paragraphs for start, end in it.sentences]
    words, settings = sum(len(it.split()) for it in sentences), SmallModelSettings.load()
    print(f"{settings.model}, beam {settings.model_beam}, on {path.name}: {len(pages)} pages, {words:,} words")
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), engine_settings()) as stack:
        product(stack, path, 1)  # loads the model
        rounds = [(product(stack, path, len(pages)), bare(settings, sentences)) for _ in range(ROUNDS)]
    ours, theirs = (words / statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    ratios = sorted(bare_seconds / seconds for seconds, bare_seconds in rounds)  # in pairs, as a machine's speed drifts
    print(f"Through the product {ours:.0f} words/s, bare {theirs:.0f}")
    print(f"  {statistics.median(ratios):.2f} times (target: 0.9); its rounds gave {ratios[0]:.2f} to {ratios[-1]:.2f}")


if __name__ == "__main__":
    main()
