"""What the CPU check of meaning finds, on paragraphs made from aligned sentences and then damaged.

A .tsv file has a header that names the two languages, and rows of a document's ID, a sentence and its translation.
The documents that start in its first 45% set the thresholds (--tuning). The others are held out, and are the default.
"""

import argparse
import os
import random
import re
import time
from collections import Counter
from itertools import groupby
from pathlib import Path

from octavo_segments import escape
from octavo_worker.meaning.model import MeaningModel
from octavo_worker.meaning.settings import MeaningSettings

NEGATION = re.compile(r" (?:nicht|not)\b")
TARGETS = {"clean": "at most 3%", "dropped": "at least 75%", "invented": "at least 75%"}


def read(path, tuning):
    header, *rows = (line.split("\t") for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip())
    documents, seen = [], 0
    for _, lines in groupby(rows, key=lambda row: row[0]):
        document = [(source, target) for _, source, target in lines]
        if (seen < 0.45 * len(rows)) == tuning:
            documents.append(document)
        seen += len(document)
    return header[1:], documents


def cases(documents, chance):
    """Each run of 2 to 5 lines of a document, as it is and with each kind of damage. Headlines are left out."""
    everything = [target for document in documents for _, target in document[1:]]
    for _, *lines in documents:
        for size in range(2, 6):
            runs = [lines[start : start + size] for start in range(len(lines) - size + 1)]
            for start, run in enumerate(runs):
                source, draft = (list(side) for side in zip(*run, strict=True))
                yield "clean", None, source, draft
                at = chance.randrange(size)
                yield "dropped", "omission", source, draft[:at] + draft[at + 1 :]
                # From the same article where there is one: it has the same names and subject, as an invention would.
                others = [target for _, target in lines if target not in draft] or sorted(set(everything) - set(draft))
                at = chance.randrange(size + 1)
                yield "invented", "addition", source, [*draft[:at], chance.choice(others), *draft[at:]]
                at = chance.randrange(size)
                yield "replaced", None, source, [*draft[:at], chance.choice(others), *draft[at + 1 :]]
                if apart := [other for index, other in enumerate(runs) if abs(index - start) >= size]:
                    yield (
                        "another paragraph of the article",
                        None,
                        source,
                        [target for _, target in chance.choice(apart)],
                    )
                foreign = chance.choice([document for document in documents if document[1:] != lines])
                yield "a paragraph of another article", None, source, [target for _, target in foreign[-size:]]
                if NEGATION.search(text := " ".join(draft)):
                    yield 'lost "not"', None, source, [NEGATION.sub("", text, count=1)]


def measure(model, path, tuning):
    languages, documents = read(path, tuning)
    print(f"{path.name}: {sum(map(len, documents))} {'tuning' if tuning else 'held-out'} lines")
    tried, found = Counter(), Counter()
    seconds = characters = 0
    for name, kind, source, draft in cases(documents, random.Random(1)):
        source, draft = escape(" ".join(source)), escape(" ".join(draft))
        started = time.process_time()
        doubts = model.check([source], [draft], *languages)
        if name == "clean":
            seconds, characters = seconds + time.process_time() - started, characters + len(source)
        tried[name] += 1
        found[name] += any(kind in (None, doubt.kind) for doubt in doubts)
    for name, count in tried.items():
        target = f" (target: {TARGETS[name]})" if name in TARGETS else ""
        print(f"  {name}: {found[name]} of {count} paragraphs flagged, {found[name] / count:.1%}{target}")
    print(f"  {seconds / characters * 1800:.2f} s of CPU for 1,800 characters")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the .tsv files in OCTAVO_CORPUS")
    parser.add_argument("--tuning", action="store_true", help="measure the lines that may be used to set thresholds")
    given = parser.parse_args()
    corpus = os.environ.get("OCTAVO_CORPUS")
    if not (files := given.files or (corpus and sorted(Path(corpus).glob("*.tsv")))):
        print("Nothing to measure: name a .tsv file of aligned sentences, or put one in the folder OCTAVO_CORPUS.")
        return
    model = MeaningModel(MeaningSettings.load())
    for path in files:
        if path.read_text(encoding="utf-8-sig").partition("\n")[0].count("\t") == 2:
            measure(model, path, given.tuning)
        else:
            print(f"{path.name}: skipped, since it does not have three columns")


if __name__ == "__main__":
    main()
