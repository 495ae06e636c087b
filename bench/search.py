"""A search of a 1,000-page book, and 20,000 replacements in it, through the API of the real stack."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from octavo.client import Client
from tests.standins.runpod import KEY, RunPod
from tests.support.books import rot13
from tests.support.stack import Stack

SEARCH_SECONDS, REPLACE_SECONDS = 0.3, 10
PARAGRAPHS, HITS = 5, 4
"""On a page, and in a paragraph."""
_WORDS = ["harbour", "lantern", "evening", "letters", "windows", "quietly", "carried", "morning"]


def novel(pages):
    """HTML. A paragraph has 345 characters, and the name four times: once in italics, and once partly so."""
    chance = random.Random(1)
    names = ("Greta", "<i>Greta</i>", "Greta", "<i>Gre</i>ta")
    paragraphs = (
        " ".join(f"{name} {' '.join(chance.choices(_WORDS, k=10))}." for name in names)
        for _ in range(pages * PARAGRAPHS)
    )
    return f"<!doctype html><html><body><p>{'</p><p>'.join(paragraphs)}</p></body></html>".encode()


def timed(work):
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def measure(stack, pages):
    """Whether both targets are met."""
    customer = stack.customer("1000")
    book = customer.upload(novel(pages), "novel.html")
    total = book.translate()["pages"]["total"]
    searches = {
        "a word that it does not have, which reads all of it": {"q": "lighthouse"},
        "a part of a word, as a whole word, which reads all of it": {"q": "Gret", "whole_word": True},
        "a word in every paragraph, for the first 200": {"q": "greta"},
    }
    slowest = 0
    for name, query in searches.items():
        times = [timed(lambda query=query: customer.get(f"{book.path}/search", **query))[0] for _ in range(9)]
        slowest = max(slowest, median := statistics.median(times))
        print(f"Search of {total:,} pages for {name}: median {median * 1000:.0f} ms (target: under 300)")
    with Client(stack.url, customer.key) as client:
        body = {"find": rot13("Greta"), "replace": "Margarete", "whole_word": True}
        seconds, done = timed(lambda: client.until_done("POST", f"{book.path}/replacements", json=body))
        assert (done["state"], done["count"]) == ("applied", pages * PARAGRAPHS * HITS), done["count"]
        assert not list(client.search(book.id, rot13("Greta"), side="translation"))
        undoing, undone = timed(lambda: client.until_done("DELETE", f"{book.path}/replacements/{done['id']}"))
        assert undone["count"] == done["count"] and not list(client.search(book.id, "Margarete"))
    print(
        f"{done['count']:,} replacements, until stored: {seconds:.2f} s (target: under 10); their undo: {undoing:.2f} s"
    )
    return slowest < SEARCH_SECONDS and seconds < REPLACE_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    pages = parser.parse_args().pages
    with (
        closing(RunPod()) as runpod,
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder), {"OCTAVO_RUNPOD_URL": runpod.url, "OCTAVO_RUNPOD_API_KEY": KEY}) as stack,
    ):
        met = measure(stack, pages)
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
