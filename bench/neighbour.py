"""A five-page book alone, and beside a workspace that is at every stated limit at once.

`--scale 0.1` shrinks the neighbour's books and files, to see that it runs.
"""

import argparse
import itertools
import multiprocessing
import os
import re
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from octavo_api.settings import ApiSettings
from octavo_documents.settings import DocumentSettings
from octavo_translation.glossary import MOST_TERMS
from tests.standins.runpod import KEY, RunPod
from tests.support import invariants
from tests.support.customer import NO_CERTIFICATES, prose
from tests.support.stack import Stack
from tests.support.waiting import eventually

MOST_PAGES = DocumentSettings.model_fields["document_max_pages"].default
FILE_BYTES = ApiSettings.model_fields["upload_megabytes"].default << 20
REQUESTS_PER_SECOND = ApiSettings.model_fields["requests_per_second"].default
LANGUAGES = {"source_language": "en", "target_language": "de"}
ROUNDS = 15


class Neighbour:
    """It does each of its `CHORES` over and over, on a thread of its own. It needs only an address and a key."""

    CHORES = ("selection", "xliff", "correction", "glossary", "download", "upload", "requests")

    def __init__(self, url, key, scale=1.0):
        self._address, self._scale = (url, key), scale
        self._pages, self._file_bytes = round(MOST_PAGES * scale), round(FILE_BYTES * scale)
        self.done = Counter()

    def _client(self):
        url, key = self._address
        return httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=900, verify=NO_CERTIFICATES
        )

    def prepare(self):
        """One book is translating with the largest glossaries, and another is there to be edited."""
        with self._client() as http:
            self.running, self.edited = (self._import(http) for _ in range(2))
            http.put("/v1/glossaries/de", content=self._terms("shared")).raise_for_status()
            http.put(f"{self.running}/glossary", content=self._terms("own")).raise_for_status()
            http.put(f"{self.running}/style", json={"style": "Plain. " * 285}).raise_for_status()
            self._exported = http.get(f"{self.edited}/xliff").raise_for_status().content
            http.post(f"{self.running}/process").raise_for_status()

    def _import(self, http):
        text = "\n\n".join(prose(self._pages)[1])
        answer = http.post("/v1/books", files={"file": ("long.txt", text)}, data=LANGUAGES).raise_for_status()
        path = f"/v1/books/{answer.json()['id']}"
        eventually(lambda: time.sleep(0.5) or http.get(path).json()["state"] == "ready", "the import", 1800)
        return path

    def _terms(self, word):
        """A quarter of them begin alike, and together they fill the largest request."""
        rows = (
            f"{'' if n % 4 else 'The '}{word} {n} {'harbour ' * 11},Wort {n} {'Hafen ' * 14}" for n in range(MOST_TERMS)
        )
        return "\n".join(["source,target", *rows])

    def run(self, stop):
        with ThreadPoolExecutor(len(self.CHORES)) as threads:
            list(threads.map(lambda chore: self._repeat(chore, stop), self.CHORES))
        return self.done

    def _repeat(self, chore, stop):
        """An outage is ridden out. Any other error is the product's fault."""
        with self._client() as http:
            for turn in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                try:
                    getattr(self, f"_{chore}")(http, turn)
                    self.done[chore] += 1
                    continue
                except httpx.HTTPStatusError as error:
                    if error.response.status_code not in (409, 412, 429, 503):
                        raise RuntimeError(f"{chore}: {error.response.text}") from None
                except httpx.TransportError:
                    pass
                stop.wait(0.5)

    def _selection(self, http, turn):
        last = self._pages // (1 + turn % 2)
        ranges = [f"{1 + n % last}-{max(1 + n % last, last - n // last)}" for n in range(round(100_000 * self._scale))]
        http.put(f"{self.edited}/selection", json={"pages": ranges}).raise_for_status()

    def _xliff(self, http, turn):
        """Every paragraph but the last is edited, and notes fill the file up to its limit."""
        edited = re.sub(
            rb"<source>(.*)</source>", rb"\g<0><target>%d \1</target>" % turn, self._exported, count=self._pages - 1
        )
        note = b"<notes><note>%s</note></notes>" % (b"x" * ((self._file_bytes - len(edited)) // self._pages - 40))
        content = edited.replace(b"<segment ", note + b"<segment ")
        http.put(f"{self.edited}/xliff", content=content, params={"overwrite": True}).raise_for_status()

    def _correction(self, http, turn):
        path = f"{self.edited}/pages/{self._pages}"
        page = http.get(path).raise_for_status().json()
        longest = [f"{turn} {segment * 6}" for segment in page["source"]]
        http.put(path, json={"translation": longest}, headers={"If-Match": page["version"]}).raise_for_status()

    def _glossary(self, http, turn):
        seen = http.get(f"{self.running}/glossary").raise_for_status().headers["ETag"]
        terms = self._terms(f"own{turn % 2}")
        http.put(f"{self.running}/glossary", content=terms, headers={"If-Match": seen}).raise_for_status()

    def _download(self, http, turn):
        http.get(f"{self.running}/{'xliff' if turn % 2 else 'download'}").raise_for_status()

    def _upload(self, http, turn):
        """The largest file, which is refused once it is read, and then the longest book."""
        text = "\n\n".join(prose(self._pages)[1]) if turn % 2 else f"Line {turn}.\n" * (self._file_bytes // 12)
        answer = http.post("/v1/books", files={"file": ("more.txt", text)}, data=LANGUAGES).raise_for_status()
        path = f"/v1/books/{answer.json()['id']}"
        while http.get(path).raise_for_status().json()["state"] == "importing":
            time.sleep(0.5)
        http.delete(path).raise_for_status()

    def _requests(self, http, _turn):
        next_at = time.monotonic() + 1 / (REQUESTS_PER_SECOND * self._scale)
        http.get(self.running).raise_for_status()
        time.sleep(max(0, next_at - time.monotonic()))


def five_pages(customer):
    """Seconds from the upload until the book is complete."""
    text, began = "\n\n".join(prose(5)[1]).encode(), time.perf_counter()
    book = customer.upload(text)
    book.do("process")
    while book.state != "complete":
        time.sleep(0.02)
    return time.perf_counter() - began


def _run_apart(neighbour, stop, results):
    os.nice(19)  # a customer's own computer is not part of the service
    try:
        results.put(neighbour.run(stop))
    except Exception as error:
        results.put(error)


def main(scale, rounds):
    endpoint = RunPod(workers=16, latency=0.25)
    settings = {"OCTAVO_RUNPOD_URL": endpoint.url, "OCTAVO_RUNPOD_API_KEY": KEY, "OCTAVO_RUNPOD_WINDOW": "16"}
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), settings) as stack:
        customer, heavy = stack.customer(), stack.customer("10000")
        alone = [five_pages(customer) for _ in range(rounds + 1)][1:]
        neighbour, processes = Neighbour(stack.url, heavy.key, scale), multiprocessing.get_context("spawn")
        neighbour.prepare()
        stop, results = processes.Event(), processes.Queue()
        processes.Process(target=_run_apart, args=(neighbour, stop, results), daemon=True).start()
        beside = [time.sleep(5 * scale) or five_pages(customer) for _ in range(rounds)]
        still_running = heavy.get(neighbour.running).json()["state"] == "processing"
        stop.set()
        ratio = statistics.median(beside) / statistics.median(alone)
        print(f"Alone: {statistics.median(alone):.2f} s, the median of {rounds}", flush=True)
        print(
            f"Beside: {statistics.median(beside):.2f} s, the slowest {max(beside):.2f} s: {ratio:.2f} times (target: 2)"
        )
        if isinstance(done := results.get(), Exception):
            raise done
        print(f"The neighbour finished {dict(done)}; its book was {'still' if still_running else 'no longer'} running")
        heavy.http.post(f"{neighbour.running}/pause")
        invariants.hold(stack)
    return ratio <= 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    raise SystemExit(not main(options.scale, options.rounds))
