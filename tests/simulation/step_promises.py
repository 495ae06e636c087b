"""What a customer is promised of a page's steps and attempts, stated apart from the rules that keep it."""

from collections import Counter, defaultdict

from octavo_translation.gate import Refused
from tests.simulation.engines import MOST_JOB_SECONDS

SOURCE = ["Ann 7", "Bob"]
_UNNOTICED_SECONDS = 4 * MOST_JOB_SECONDS
"""A spell that ends this soon after a job may be over before any canary meets it."""


def fairly_judged(run, job):
    if job.spoiled_until is not None:
        assert not run.resumed, "P2: a page was judged by a spoiled job that nobody had followed"
        assert job.spoiled_until < run.ended + _UNNOTICED_SECONDS, (
            "P2: a page was judged by an engine that was at fault"
        )


class StepWitness:
    """Watches every result as it is stored."""

    def __init__(self, world, quirks):
        self._world, self._quirks = world, quirks
        self._finished, self._spoiled, self._junk_edits = defaultdict(set), set(), Counter()

    def stored(self, book, result, spoiled):
        task = result.task
        work, step, name = task.work, task.route.step, (book.id, task.id.page)
        if spoiled:
            self._spoiled.add(name)
        self._junk_edits[name] += step == "edit" and task.verdict == Refused("missing_segments")
        first_try = not (work.draft and work.draft.doubts)
        if task.verdict and not isinstance(task.verdict, Refused) and first_try and step != "read":
            finished = self._finished[name, book.tier_chosen_at, work.page.note]
            assert step not in finished or len(book.steps) == 1, "P2: a finished step was repeated"
            finished.add(step)
        if result.error:
            quirk = self._quirks.get((*name, step))
            assert step in ("translate", "edit") and first_try, "P2: a step that can be done without failed its page"
            assert result.error != "declined" or quirk == "is_declined", "P2: another engine would have taken the page"
        elif result.segments and name not in self._spoiled:
            self._delivered(book, name, work, result.segments, result.draft.flags)

    def _delivered(self, book, name, work, segments, flags):
        assert all(f"{book.tier} {work.page.note}" in it for it in segments), "P2: made for another tier or request"
        assert "7" in segments[0], "P8: an edit lost text"
        if len(book.steps) == 1:
            return
        assert "edited" in segments[1] or "unedited" in flags, "P2: a page was not edited"
        if self._junk_edits[name] < 2:  # two answers that the gate refuses are done without
            assert self._quirks.get((*name, "edit")) != "fails", "P2: charged, though no edit could be had"
        if any("wrong" in it for it in segments):
            assert {"doubtful_meaning", "unchecked"} & set(flags), "P2: a wrong paragraph has no flag"
        assert "no_notes" in flags or not work.flags, "P2: a page without its notes has no flag"
        if not self._world.fault_rate and not any(key == book.id for key, *_ in self._quirks):
            assert "no_notes" not in flags, "P2: a page did not wait for notes that could be had"
