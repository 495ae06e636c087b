"""People who edit one page and one glossary at once, for the chaos run. Whatever they were told is saved must be there."""

import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.waiting import eventually

EDITORS = 3
PATIENCE_SECONDS = 900
MOST_WORDS = 150
"""For a paragraph, so that the page stays within its limit."""


class Editors:
    """Each adds words to a paragraph of their own and to one that all share, and terms to the glossary."""

    def __init__(self, customer):
        self._http = customer.http
        book = customer.upload("\n\n".join(f"Paragraph {n} tells of the harbour." for n in range(EDITORS + 1)).encode())
        book.correct(1, *["Anfang"] * (EDITORS + 1))
        self._page, self._glossary = f"{book.path}/pages/1", f"{book.path}/glossary"
        self._words, self._terms = [[] for _ in range(EDITORS + 1)], []
        self.answers = Counter()

    def run(self, stop):
        with ThreadPoolExecutor(EDITORS) as threads:
            list(threads.map(lambda editor: self._edit(editor, stop), range(EDITORS)))

    def _ask(self, method, path, **request):
        """The same request until it has an outcome."""

        def ask():
            answer = self._http.request(method, path, **request)
            if answer.status_code in (202, 503) or "in_flight" in answer.text[:300]:
                return time.sleep(0.3)
            return answer

        answer = eventually(ask, path, PATIENCE_SECONDS)
        if answer.status_code not in (200, 412):
            raise RuntimeError(f"{path}: {answer.status_code} {answer.text}")
        return answer

    def _edit(self, editor, stop):
        while not stop.is_set():
            for index in (editor, EDITORS):
                page, terms, word = self._ask("GET", self._page), self._ask("GET", self._glossary), uuid.uuid4().hex[:6]
                stop.wait(0.5)  # while they type, the others save
                segments = page.json()["translation"]
                segments[index] = f"{segments[index]} {word}"
                if len(self._words[index]) < MOST_WORDS and self._save(self._page, page, {"translation": segments}):
                    self._words[index].append(word)
                if self._save(self._glossary, terms, {"terms": terms.json()["terms"] | {word: "Wort"}}):
                    self._terms.append(word)

    def _save(self, path, read, body):
        headers = {"If-Match": read.headers["ETag"], "Idempotency-Key": str(uuid.uuid4())}
        status = self._ask("PUT", path, json=body, headers=headers).status_code
        self.answers[status] += 1
        return status == 200

    def check(self):
        segments = self._ask("GET", self._page).json()["translation"]
        for words, segment in zip(self._words, segments, strict=True):
            assert words and set(words) <= set(segment.split()), (
                f"lost from a page: {set(words) - set(segment.split())}"
            )
        assert set(self._terms) <= self._ask("GET", self._glossary).json()["terms"].keys(), "a term was lost"
        print(f"Editors: {self.answers[200]} saves, none lost, and {self.answers[412]} conflicts shown")
