"""A catalogue of stand-in engines. Each may have a spell of trouble, and two of them may never recover."""

import math
from dataclasses import dataclass

from octavo_pipeline.domain.answers import Answer
from octavo_translation.catalogue import Catalogue
from tests.simulation.world import FAULTS_END, Signal

PRICES = {"standard": 10, "publish": 20, "best": 30}
_ENGINES = {"gpu": {"window": 3, "pool": "p"}, "twin": {"window": 2, "pool": "p"}, "llm": {}, "reader": {}}
_TIERS = {
    "standard": {"translate": "gpu twin llm"},
    "publish": {"read": "reader", "translate": "gpu llm", "edit": "llm twin", "check": "gpu twin"},
    "best": {"read": "reader llm", "translate": "llm", "edit": "gpu llm", "check": "llm"},
}


def _catalogue(*left_out):
    def tier(name):
        lists = {step: [it for it in names.split() if it not in left_out] for step, names in _TIERS[name].items()}
        return lists | {"price": PRICES[name]}

    common = {"kind": "runpod", "url": "http://engine", "window": 3}
    return Catalogue(
        engines={name: common | entry for name, entry in _ENGINES.items() if name not in left_out},
        tiers={name: tier(name) for name in _TIERS if name not in left_out},
    )


def _completed(**output):
    return Answer(200, {"status": "COMPLETED", "output": output})


CATALOGUE, SMALLER_CATALOGUE = _catalogue(), _catalogue("twin", "best")
FAILED, CANCELLED = Answer(200, {"status": "FAILED"}), Answer(200, {"status": "CANCELLED"})
GONE, FULL = Answer(404, {}), Answer(200, {"status": "FAILED", "error": "octavo:capacity: full"})
DECLINED, JUNK = _completed(refused="declined"), _completed(segments=[])
SPOILED = {"key_refused": Answer(401, {}), "broken": FAILED, "copies": FAILED, "loses_jobs": GONE, "full": FULL}
"""What each job ends with in such a spell. In the other two kinds no job starts."""
STALLED = ("unreachable", "throttled")
MISHAPS = (*SPOILED.values(), CANCELLED, JUNK, Answer(200, {"status": "TIMED_OUT"}))
QUIRKS = {"fails": FAILED, "is_lost": GONE, "is_junk": JUNK, "is_declined": DECLINED, "is_declined_by_gpu": DECLINED}
"""What one page may meet at one step, every time."""
MOST_JOB_SECONDS = 1


@dataclass
class Job:
    answer: Answer
    ends_at: float
    spoiled_until: float | None = None
    """The end of the spell that is to blame for its answer, if one is."""


class Engine:
    def __init__(self, world, name, quirks):
        self._world, self._name, self._quirks = world, name, quirks
        self.trouble, self._until, self.changed, self.jobs = None, 0, Signal(world), {}
        self._jobs_to_trouble = world.random.randint(1, 8) if world.fault_rate else None
        self.recovers = name not in ("gpu", "reader") or world.random.random() < 0.6

    def _begin_spell(self):
        world = self._world
        lasts = world.random.uniform(2, FAULTS_END / 2) if self.recovers else math.inf
        self._change(world.random.choice((*SPOILED, *STALLED)), world.seconds + lasts)
        if self.recovers:
            world.after(lasts, self._change, None, 0)

    def _change(self, trouble, until):
        self._world.say(self._world.seconds, self._name, trouble or "recovers")
        self.trouble, self._until = trouble, until
        self.changed.send()

    def submit(self, page):
        world = self._world
        job = self.jobs[id := world.new_id()] = Job(FAILED, world.seconds + world.random.random() * MOST_JOB_SECONDS)
        quirk = self._quirks.get((page.title, page.chapter, page.task))
        if self.trouble:
            copies = self.trouble == "copies" and page.task in ("translate", "edit")
            job.answer = _completed(segments=page.segments) if copies else SPOILED[self.trouble]
            job.spoiled_until = self._until
        elif world.fault(0.7):
            job.answer = world.random.choice(MISHAPS)
        elif quirk and (quirk != "is_declined_by_gpu" or self._name == "gpu"):
            job.answer = QUIRKS[quirk]
        else:
            job.answer = self._work(page, self._world.random)
        if len(self.jobs) == self._jobs_to_trouble and world.seconds < FAULTS_END:  # so that it finds work under way
            self._begin_spell()
        return id

    def _work(self, page, random):
        """A text tells what it was made for and what was done to it, so that the promises can be checked on it."""
        if page.title is None:
            return _completed(segments=["Das Haus ist klein."])
        if page.task == "read":
            return _completed(people=[{"name": "Ann", "translation": random.choice(("Anna", "Anne"))}])
        if page.task == "check":
            return _completed(doubts=[{"segment": n} for n, text in enumerate(page.draft, 1) if "wrong" in text])
        if page.task == "edit":
            lost = "7" * (random.random() < 0.2)
            return _completed(segments=[f"{text.replace(lost, '')} edited" for text in page.draft])
        made_for = f"{page.style} {page.note.split()[0]}"
        return _completed(segments=[f"{it} {made_for}" + " wrong" * (random.random() < 0.1) for it in page.segments])
