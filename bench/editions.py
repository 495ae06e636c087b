"""Editions of the books in OCTAVO_CORPUS: epubcheck before and after, the PDF for print, and a repeated download.

python -m bench.editions [check] [print] [repeat]
"""

import argparse
import os
import random
import re
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import pypdfium2

import octavo_documents
from bench.documents import MOBY_DICK_WORDS, made_up
from octavo_documents.publication import Publication
from octavo_documents.publishing.files import epubcheck
from tests.standins.runpod import KEY, RunPod
from tests.support import books
from tests.support.stack import Stack

PRINT_SECONDS, PRINT_MEGABYTES, REPEAT_SECONDS = 30, 1000, 0.1
CORPUS = sorted(Path(folder).glob("*.epub")) if (folder := os.environ.get("OCTAVO_CORPUS")) else []
OWN = {"publisher": "Harbour Press", "isbn": "9783161484100", "plain_cover": True, "title_page": True, "imprint": True}


def write(source, out, language, pages, fields, **options):
    publication = Publication(
        "urn:uuid:0b5e8f0c-52f1-4c1d-9a53-6d1c2f7e9a10", "2026-03-14", "2026-03-14T09:30:00Z", **fields
    )
    return octavo_documents.write(
        source,
        out,
        name=source.name,
        source_language=language,
        target_language="de",
        pages=pages,
        notes=out.with_name("notes"),
        publication=publication,
        **options,
    )


def read(source, folder):
    (notes := folder / "notes").unlink(missing_ok=True)
    book = octavo_documents.read(source, name=source.name, notes=notes)
    return book.language, [(page.segments, list(map(books.rot13, page.segments))) for page in book.pages]


def faults(path):
    return Counter(re.match(r"\w+ \S+", it)[0] for it in epubcheck(epub=str(path), out=None)["messages"])


def check(folder):
    new = Counter()
    for source in CORPUS:
        before, book = faults(source), read(source, folder)
        for name, fields in (("as it comes", {}), ("with its own front", OWN)):
            write(source, folder / "out", *book, fields)
            new += (more := faults(folder / "out") - before)
            print(f"{source.name}, {name}: {before.total()} fault(s) in the source; new: {dict(more) or 'none'}")
    return not new


def timed_print(source, out, book):
    """In a process of its own, so that its only child is the one that typesets."""
    began = time.perf_counter()
    printed = write(source, out, *book, OWN, trim="6x9").printed
    return printed.pages, time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def for_print(folder):
    if not (source := next((it for it in CORPUS if "moby" in it.name), None)):
        (source := folder / "made-up.epub").write_bytes(made_up(MOBY_DICK_WORDS))
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        pages, seconds, megabytes = pool.submit(timed_print, source, folder / "out", read(source, folder)).result()
    assert len(pypdfium2.PdfDocument(folder / "out")) == pages
    print(f"{source.name} at 6x9: {pages} pages in {seconds:.1f} s and {megabytes:.0f} MB (target: 30 s, 1 GB)")
    return seconds < PRINT_SECONDS and megabytes < PRINT_MEGABYTES


def until_first_byte(book):
    began = time.perf_counter()
    with book.customer.http.stream("GET", f"{book.path}/download", timeout=600) as answer:
        next(answer.raise_for_status().iter_raw())
        return time.perf_counter() - began, int(answer.headers["content-length"])


def repeat(folder):
    picture = {"book/large.jpg": random.Random(0).randbytes(150 << 20)}
    files = {
        "a short book": books.epub(),
        "a long book with 150 MB of pictures": books.zipped(books.unzipped(made_up(10 * MOBY_DICK_WORDS)) | picture),
    }
    slowest = 0
    with (
        closing(RunPod()) as runpod,
        Stack(folder, {"OCTAVO_RUNPOD_URL": runpod.url, "OCTAVO_RUNPOD_API_KEY": KEY}) as stack,
    ):
        for name, file in files.items():
            book = stack.customer("1000").upload(file, "book.epub")
            pages = book.translate()["pages"]["total"]
            first, size = until_first_byte(book)
            slowest = max(slowest, again := statistics.median(until_first_byte(book)[0] for _ in range(9)))
            print(
                f"{name}, {pages:,} pages and {size / 1e6:.1f} MB: starts in {first:.2f} s, "
                f"and again in {again * 1000:.0f} ms (target: 100)"
            )
    return slowest < REPEAT_SECONDS


def main():
    parts = {"check": check, "print": for_print, "repeat": repeat}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](Path(folder)) for name in parser.parse_args().parts]
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
