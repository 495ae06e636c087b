"""What a stand-in model answers to each step. It translates by ROT13, and like a real one spells a name in several ways."""

import itertools
import re

from tests.support.books import rot13

_PERSON = re.compile(r"\b(Mr|Mrs)\. ([A-Z][a-z]+)")


class Steps:
    """Set its attributes at any time."""

    def __init__(self):
        self._readings = itertools.count()
        self.translate = rot13
        self.edit = lambda paragraph: paragraph
        self.doubt = lambda source, draft: None
        """Gives the reason for doubting a paragraph."""

    def answer(self, task, segments, draft=None):
        match task:
            case "read":
                return self._read(" ".join(segments))
            case "edit":
                return {"segments": [self.edit(paragraph) for paragraph in draft]}
            case "check":
                reasons = enumerate(map(self.doubt, segments, draft), 1)
                return {"doubts": [{"segment": n, "kind": "omission", "note": it} for n, it in reasons if it]}
        return {"segments": [self.translate(segment) for segment in segments]}

    def _read(self, text):
        ending = "ae"[next(self._readings) % 2]
        genders = {name: "male" if title == "Mr" else "female" for title, name in _PERSON.findall(text)}
        return {
            "summary": f"It opens with {text[:40]}",
            "people": [
                {"name": name, "translation": rot13(name) + ending, "gender": gender, "aliases": [], "note": ""}
                for name, gender in genders.items()
            ],
            "terms": [],
            "address": [{"from": one, "to": other, "form": "formal"} for one, other in itertools.pairwise(genders)],
        }
