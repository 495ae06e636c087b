"""The time and memory of importing and exporting a novel and one ten times as long, as EPUB and as PDF.

python -m bench.documents [WORDS]     default: Moby-Dick from OCTAVO_CORPUS, else a made-up book of its size
"""

import os
import random
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pypdfium2

import octavo_documents
from tests.support import books

MOBY_DICK_WORDS, CHAPTER_WORDS, PARAGRAPH_WORDS = 213_000, 1_500, 75


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), {self.megabytes:.0f} MB"


def made_up(words: int) -> bytes:
    choose, vocabulary = random.Random(0), re.findall("[a-z]+", books.SENTENCE.lower())

    def paragraph() -> str:
        said = choose.choices(vocabulary, k=PARAGRAPH_WORDS)
        return f"<p>{' '.join(said[:9]).capitalize()} <i>{said[9]}</i> {' '.join(said[10:])}.</p>"

    return books.epub(
        *(
            f"<h1>Chapter {number + 1}</h1>" + "".join(paragraph() for _ in range(CHAPTER_WORDS // PARAGRAPH_WORDS))
            for number in range(max(1, words // CHAPTER_WORDS))
        )
    )


def tenfold(book: bytes) -> bytes:
    """Every chapter's body, ten times over."""
    body = re.compile(rb"(<body[^>]*>)(.*)(?=</body>)", re.S)
    files = books.unzipped(book)
    pages = {name: body.sub(rb"\1" + rb"\2" * 10, page) for name, page in files.items() if name.endswith("html")}
    return books.zipped(files | pages)


def _measure(job: Callable[..., Any], arguments: tuple[Path, ...], options: dict[str, Any]) -> tuple[Any, Cost]:
    from octavo_documents import sandbox  # noqa: F401  # a running service has it loaded already

    started = time.monotonic()
    result = job(*arguments, **options)
    seconds, used = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return result, Cost(
        seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    )


def measure(job: Callable[..., Any], *arguments: Path, **options: Any) -> tuple[Any, Cost]:
    """In a new process, since the system reports only the peak memory of all of a process's children."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_measure, job, arguments, options).result()


def round_trip(path: Path, out: Path, format: str | None = None) -> tuple[Cost, Cost]:
    book, reading = measure(octavo_documents.read, path, name=path.name)
    pages = [(page.segments, list(map(books.rot13, page.segments))) for page in book.pages]
    languages = {"source_language": "en", "target_language": "de"}
    _, writing = measure(octavo_documents.write, path, out, name=path.name, pages=pages, format=format, **languages)
    return reading, writing


def main() -> None:
    corpus = None if sys.argv[1:] else os.environ.get("OCTAVO_CORPUS")
    words = int(sys.argv[1]) if sys.argv[1:] else MOBY_DICK_WORDS
    source = Path(corpus, "moby-dick.epub").read_bytes() if corpus else made_up(words)
    print("Moby-Dick" if corpus else f"A made-up EPUB of {words:,} words")
    with tempfile.TemporaryDirectory() as folder:
        novel, long, pdf, out = (Path(folder, name) for name in ("novel", "long", "pdf", "out"))
        novel.write_bytes(source)
        long.write_bytes(tenfold(source))
        for name, one, ten in zip(("import", "export"), round_trip(novel, out), round_trip(long, out), strict=True):
            print(f"{name}: {one}; target 2 s, 300 MB")
            growth = (
                f"{ten.seconds / one.seconds:.1f} times the time, {ten.megabytes / one.megabytes:.1f} times the memory"
            )
            print(f"{name} of ten times the text: {ten}; {growth}; target 11")
        for book in (novel, long):
            typesetting = round_trip(book, pdf, "pdf")[1]
            sheets = len(pypdfium2.PdfDocument(pdf))
            print(f"export as a PDF of {sheets:,} pages: {typesetting}", flush=True)
            reading = measure(octavo_documents.read, pdf, name=pdf.name, language="en")[1]
            print(f"import of that PDF: {reading}; {sheets / reading.seconds:.0f} pages/s; target 20", flush=True)


if __name__ == "__main__":
    main()
