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


def unpunctuated(size: int) -> bytes:
    """Short lines with no full stop, as in an index, which plain text joins into one paragraph."""
    return "".join(f"entry number {number} of the index\n" for number in range(size)).encode()


def compare(name: str, small: Path, large: Path) -> None:
    order = (small, small, large, small, small)
    costs = [measure(octavo_documents.read, path, name="book", language="en")[1] for path in order]
    ten = costs.pop(2)
    time = ten.cpu_seconds / statistics.mean(it.cpu_seconds for it in costs)
    memory = ten.megabytes / costs[0].megabytes
    print(f"{name}: {ten}; against a tenth of it, {time:.1f} times the CPU time", end=" ")
    print(f"and {memory:.1f} times the memory; target {TARGET}", flush=True)


def main() -> None:
    blocks = int(sys.argv[1]) if sys.argv[1:] else 6000
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        for format in sys.argv[2:] or (it for it in SYNTAX if it != "pdf"):  # bench.documents has the PDF
            for path, size in ((small, blocks), (large, 10 * blocks)):
                data, words = book(format, random.Random(0), size)
                path.write_bytes(data)
            compare(f"{format}, {len(words):,} words", small, large)
        small.write_bytes(unpunctuated(2 * blocks))
        large.write_bytes(unpunctuated(20 * blocks))
        compare(f"text, {20 * blocks:,} unpunctuated lines", small, large)


if __name__ == "__main__":
    main()
