"""The original layout, on PDFs of your choice: does longer text fit, how fast, and in how much memory?

python -m bench.layout [FILE.pdf...] [--to de] [--longer 1.25] [--copies 1 10] [--pictures FOLDER]
"""

import argparse
import contextlib
import json
import os
import re
import resource
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil
import pypdfium2

import octavo_documents.sandbox  # a service has it loaded already
from tests.support import layouts


def timed(folder, language, target, pages):
    """In a process of its own, so that its only children are the two that read and write."""
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.2):
            with contextlib.suppress(psutil.Error):
                peak.append(sum(it.memory_full_info().pss for it in psutil.Process().children(recursive=True)))

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    written = octavo_documents.write(
        folder / "source",
        folder / "result",
        name="book",
        source_language=language,
        target_language=target,
        pages=pages,
        notes=folder / "notes",
        layout="original",
    )
    seconds = time.perf_counter() - start
    done.set()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return written.fit, seconds, used.ru_utime + used.ru_stime, max(peak)


def measure(path, copies, folder, options):
    source = pypdfium2.PdfDocument(path)
    for _ in range(copies - 1):
        source.import_pages(pypdfium2.PdfDocument(path))
    source.save(folder / "source")
    book = octavo_documents.read(folder / "source", name=path.name, notes=folder / "notes")
    translate = layouts.stand_in(options.to, options.longer)
    pages = [(page.segments, list(map(translate, page.segments))) for page in book.pages]
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        fit, seconds, cpu_seconds, peak = pool.submit(timed, folder, book.language, options.to, pages).result()
    figures = {
        "pages": fit.pages,
        "pages_per_second": round(fit.pages / seconds, 1),
        "pages_per_cpu_second": round(fit.pages / cpu_seconds, 1),
        "peak_megabytes": peak >> 20,
    }
    if copies > 1:
        return figures
    result, texts = pypdfium2.PdfDocument(folder / "result"), [text for _, page in pages for text in page]
    for number, page in enumerate(result if options.pictures else (), 1):
        page.render(scale=1.5).to_pil().save(options.pictures / f"{path.stem}-{number:03}.png")
    return figures | {
        "added_pages": fit.added_pages,
        "body_at_85_percent": fit.full_size_share,
        "smallest_scale": fit.smallest_scale,
        "overprinted_letters": sum(len(layouts.overprinted(page)) for page in result),
        "cut_off_letters": sum(len(layouts.cut_off(page)) for page in result),
        "missing_letters": layouts.missing_letters(result, texts).total(),
        # A tag inside a word may be where a line ends.
        "missing_words": layouts.missing_words(
            result, [re.sub(r"\S*\w</?m\d+/?>\w\S*", "", it) for it in texts]
        ).total(),
        "pages_with_changed_artwork": layouts.changed_artwork(path.read_bytes(), (folder / "result").read_bytes()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="default: the PDFs in OCTAVO_CORPUS")
    parser.add_argument("--to", default="de", choices=("de", "ar", "ja"))
    parser.add_argument("--longer", type=float, default=1.25, help="The translation's length, in the source's letters.")
    parser.add_argument("--copies", type=int, nargs="+", default=[1], help="Bind so many, to see time and memory grow.")
    parser.add_argument("--pictures", type=Path, help="A folder for a picture of each page of the results.")
    options = parser.parse_args()
    for path in options.files or sorted(Path(os.environ.get("OCTAVO_CORPUS") or os.devnull).glob("*.pdf")):
        for copies in options.copies:
            with tempfile.TemporaryDirectory() as folder:
                print(path.name, json.dumps(measure(path, copies, Path(folder), options)), flush=True)


if __name__ == "__main__":
    main()
