"""The quality of whichever engine the OCTAVO_ variables set, through the whole product on a real stack.

A .tsv file holds aligned sentences, under a header that names the two languages. It is scored by chrF, and the gate
is tried on its references. Any other file is a book, and the gate's verdicts on its pages are counted.
"""

import argparse
import html
import os
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import lxml.html
from sacrebleu import corpus_chrf

from octavo_segments import escape
from octavo_translation import gate, languages
from octavo_translation.page import PageInput
from tests.support.stack import Stack

ENGINE = tuple(
    f"OCTAVO_{it}" for it in ("CATALOGUE", "MODEL", "MEANING_", "LLM_", "RUNPOD_", "LANGUAGE_PAIRS", "CACHE")
)
UNUSED = [f"--without={service}" for service in ("analytics", "notifier", "reconciler")]


def engine_settings():
    return {name: value for name, value in os.environ.items() if name.startswith(ENGINE)}


@contextmanager
def customer_of(settings):
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), settings, UNUSED) as stack:
        yield stack.customer("1000")


def translate(customer, content, name, **fields):
    """Until the book ends, or waits for someone."""
    book = customer.upload(content, name, **fields)
    book.do("process")
    while (status := book.status)["state"] == "processing" and not status["waiting_on"]:
        time.sleep(0.2)
    pages = book.pages
    waiting = f", waiting on {status['waiting_on']}" if status["waiting_on"] else ""
    delivered = status["pages"]["translated"]
    print(
        f"{name}: {status['state']}{waiting}; {delivered} of {len(pages)} pages delivered, ${status['charged']} charged"
    )
    print(f"  failed attempts: {sum(page['attempts'] for page in pages)}")
    for error, count in Counter(page["error"] for page in pages if page["error"]).most_common():
        print(f"  {count} x {error}")
    print(f"  flags: {dict(Counter(flag for page in pages for flag in page['flags']))}", flush=True)
    return book


def read_test_set(path):
    """Its two languages, and its pairs of sentences. None for any other file, such as a folder's list of contents."""
    if path.suffix != ".tsv":
        return None
    rows = [line.split("\t")[-2:] for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    try:
        source, target = map(languages.normalise, rows[0])
    except (IndexError, ValueError, languages.UnknownLanguage):
        return None
    return source, target, rows[1:]


def as_book(sentences):
    paragraphs = "".join(f"<p id='s{number}'>{html.escape(text)}</p>" for number, text in enumerate(sentences))
    return f"<!DOCTYPE html><html><head><meta charset='utf-8'></head><body>{paragraphs}</body></html>".encode()


def sentences_of(book):
    """Those of a book that `as_book` made. A page that failed stays in the source's language, and scores accordingly."""
    return [it.text_content() for it in lxml.html.fromstring(book.download()).xpath("//p[starts-with(@id, 's')]")]


def score(customer, name, source, target, rows):
    sentences, references = zip(*rows, strict=True)
    book = translate(customer, as_book(sentences), f"{name}.html", source_language=source, target_language=target)
    translations = sentences_of(book)
    chrf = corpus_chrf(translations, [references]).score
    print(f"  chrF {chrf:.1f} on {len(rows)} sentences (target for the small model on NTREX: 54.5)")

    # Each sentence as a page of its own, which is harder on the gate: nothing around it shows that it was translated.
    verdicts = [gate.check(PageInput(source, target, [escape(text)]), [escape(wanted)]) for text, wanted in rows]
    refused = Counter(verdict.code for verdict in verdicts if isinstance(verdict, gate.Refused))
    flags = Counter(flag for verdict in verdicts if isinstance(verdict, gate.Accepted) for flag in verdict.flags)
    print(f"  the gate refuses {refused.total()} of {len(rows)} references (target: under 0.5%); flags: {dict(flags)}")
    return book


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the aligned sentences in OCTAVO_CORPUS")
    parser.add_argument("--from", dest="source", default="en", help="the books' language")
    parser.add_argument("--to", dest="target", default="de", help="the language to translate the books into")
    parser.add_argument("--output", type=Path, help="a folder for the translations, side by side with their sources")
    given = parser.parse_args()
    corpus = os.environ.get("OCTAVO_CORPUS")
    if not (files := given.files or (corpus and sorted(filter(read_test_set, Path(corpus).iterdir())))):
        print("Nothing to measure: name a .tsv file of aligned sentences, or put one in the folder OCTAVO_CORPUS.")
        return
    with customer_of(engine_settings()) as customer:
        for path in files:
            if test_set := read_test_set(path):
                book = score(customer, path.stem, *test_set)
            else:
                pair = {"source_language": given.source, "target_language": given.target}
                book = translate(customer, path.read_bytes(), path.name, **pair)
            if given.output:
                given.output.mkdir(parents=True, exist_ok=True)
                (given.output / f"{path.stem}.xlf").write_bytes(customer.get(f"{book.path}/xliff").content)


if __name__ == "__main__":
    main()
