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
from octavo_translation import gate
from octavo_translation.page import PageInput
from tests.support.stack import Stack

ENGINE = ("OCTAVO_MODEL", "OCTAVO_LLM_", "OCTAVO_RUNPOD_", "OCTAVO_LANGUAGE_PAIRS", "OCTAVO_CACHE")
UNUSED = [f"--without={service}" for service in ("analytics", "notifier", "reconciler")]


@contextmanager
def customer_of(settings):
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), settings, UNUSED) as stack:
        yield stack.customer("1000")


def translate(customer, content, name, **languages):
    """Until the book ends, or waits for someone."""
    book = customer.upload(content, name, **languages)
    book.do("process")
    while (status := book.status)["state"] == "processing" and not status["waiting_on"]:
        time.sleep(1)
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


def score(customer, path):
    header, *rows = (
        line.split("\t")[-2:] for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()
    )
    (source, target), (sentences, references) = header, zip(*rows, strict=True)
    paragraphs = "".join(f"<p id='s{number}'>{html.escape(text)}</p>" for number, text in enumerate(sentences))
    content = f"<!DOCTYPE html><html><head><meta charset='utf-8'></head><body>{paragraphs}</body></html>"
    book = translate(customer, content.encode(), f"{path.stem}.html", source_language=source, target_language=target)
    result = lxml.html.fromstring(book.download())
    translations = [result.get_element_by_id(f"s{number}").text_content() for number in range(len(rows))]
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
    parser.add_argument("files", nargs="*", type=Path, help="default: the .tsv files in OCTAVO_CORPUS")
    parser.add_argument("--from", dest="source", default="en", help="the books' language")
    parser.add_argument("--to", dest="target", default="de", help="the language to translate the books into")
    parser.add_argument("--output", type=Path, help="a folder for the translations, side by side with their sources")
    given = parser.parse_args()
    corpus = os.environ.get("OCTAVO_CORPUS")
    if not (files := given.files or (corpus and sorted(Path(corpus).glob("*.tsv")))):
        print("Nothing to measure: name a .tsv file of aligned sentences, or put one in the folder OCTAVO_CORPUS.")
        return
    with customer_of({name: value for name, value in os.environ.items() if name.startswith(ENGINE)}) as customer:
        for path in files:
            if path.suffix == ".tsv":
                book = score(customer, path)
            else:
                languages = {"source_language": given.source, "target_language": given.target}
                book = translate(customer, path.read_bytes(), path.name, **languages)
            if given.output:
                given.output.mkdir(parents=True, exist_ok=True)
                (given.output / f"{path.stem}.xlf").write_bytes(customer.get(f"{book.path}/xliff").content)


if __name__ == "__main__":
    main()
