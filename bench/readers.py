"""How the time and memory of an import grow with the book, in each format that Octavo reads itself.

python -m bench.readers [BLOCKS]     default 6,000 paragraphs, lists and tables, and ten times that
"""

import random
import sys
import tempfile
from pathlib import Path

import octavo_documents
from bench.documents import measure
from tests.unit.documents.generated import SYNTAX, book

TARGET = 12


def main() -> None:
    blocks = int(sys.argv[1]) if sys.argv[1:] else 6000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "book")
        for format in (format for format in SYNTAX if format != "pdf"):  # bench.documents has the PDF
            costs = []
            for size in (blocks, 10 * blocks):
                data, words = book(format, random.Random(0), size)
                path.write_bytes(data)
                costs.append(measure(octavo_documents.read, path, name="book", language="en")[1])
            one, ten = costs
            time, memory = ten.cpu_seconds / one.cpu_seconds, ten.megabytes / one.megabytes
            print(
                f"{format}, {len(words):,} words: {ten}; against a tenth of it, {time:.1f} times the CPU time", end=" "
            )
            print(f"and {memory:.1f} times the memory; target {TARGET}", flush=True)


if __name__ == "__main__":
    main()
