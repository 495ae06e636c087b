"""How the time and memory of an import grow with the book, in each format that Octavo reads itself.

python -m bench.readers [BLOCKS [FORMAT...]]     default 6,000 paragraphs, lists and tables, and ten times that

The small book is read twice before and twice after the large one, since a machine's speed drifts.
"""

import random
import statistics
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
        small, large = Path(folder, "small"), Path(folder, "large")
        for format in sys.argv[2:] or (it for it in SYNTAX if it != "pdf"):  # bench.documents has the PDF
            for path, size in ((small, blocks), (large, 10 * blocks)):
                data, words = book(format, random.Random(0), size)
                path.write_bytes(data)
            order = (small, small, large, small, small)
            costs = [measure(octavo_documents.read, path, name="book", language="en")[1] for path in order]
            ten = costs.pop(2)
            time = ten.cpu_seconds / statistics.mean(it.cpu_seconds for it in costs)
            memory = ten.megabytes / costs[0].megabytes
            print(
                f"{format}, {len(words):,} words: {ten}; against a tenth of it, {time:.1f} times the CPU time", end=" "
            )
            print(f"and {memory:.1f} times the memory; target {TARGET}", flush=True)


if __name__ == "__main__":
    main()
