"""Whose fault a failure is, the page's or the engine's. Each function also records in `health` what the job showed."""

from dataclasses import dataclass

from octavo_pipeline.domain.answers import Completed, Ending, Failed, Lost, Misconfigured, NoCapacity
from octavo_pipeline.domain.health import Health
from octavo_translation import protocol
from octavo_translation.gate import Accepted, Refused
from octavo_translation.page import PageInput
from octavo_translation.protocol import Verdict


@dataclass(frozen=True)
class Run:
    """One job at an engine, as one dispatcher followed it."""

    page: PageInput
    ending: Ending
    began: float
    ended: float
    resumed: bool = False
    """It was submitted at some time before `began`."""


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict | None = None
    """With none the page is sent again."""
    lost: bool = False
    """Whether it counts as one of the page's losses."""
    if_sound: bool = False
    """Whether the two above hold only if the engine `was_sound`. If it was not, the page is sent again."""


def of_page(health: Health, run: Run, *, last_loss: bool) -> Ruling:
    ruling = _of_ending(health, run, last_loss)
    # Nobody knows how the engine was before a job was taken over, or whether its last holder cancelled it.
    if run.resumed and ruling.if_sound and isinstance(run.ending, Completed | Failed):
        return Ruling()
    return ruling


def _of_ending(health: Health, run: Run, last_loss: bool) -> Ruling:
    given_up = Refused("job_lost") if last_loss else None
    match run.ending:
        case Completed(output):
            health.clear_shortages()
            verdict = protocol.judge(run.page, "octavo", output)
            if not isinstance(verdict, Accepted):
                return Ruling(verdict, if_sound=isinstance(verdict, Refused))
            # Unchanged is right for a list of names, but it is also what an engine that only copies gives.
            if verdict.segments == run.page.segments:
                return Ruling(verdict, if_sound=True)
            health.recover(run.ended, sent_at=None if run.resumed else run.began)
            return Ruling(verdict)
        case Failed(code):
            return Ruling(Refused(code), if_sound=True)
        case Lost():
            return Ruling(given_up, lost=True, if_sound=last_loss)
        case Misconfigured("no_workers") as fault:
            health.fail(fault, run.ended)  # a canary would wait out the whole queue deadline to learn the same
        case Misconfigured():
            return Ruling(given_up, lost=True, if_sound=True)
        case NoCapacity():
            health.note("turned_away", True, run.ended)
    return Ruling()


def of_canary(health: Health, run: Run) -> bool:
    """Whether it passed."""
    match run.ending:
        case Completed(output) if not isinstance(protocol.judge(run.page, "octavo", output), Refused):
            health.recover(run.ended, sent_at=run.began)
            return True
        case Completed() | Failed():
            health.fail(Misconfigured("worker_broken"), run.ended)
        case Misconfigured() as fault:
            health.fail(fault, run.ended)
        case Lost():
            health.lose_canary(run.ended)
        case NoCapacity():  # no fault: a page that crashes its server must still run out of attempts
            health.note("turned_away", True, run.ended)
    return False


def was_sound(health: Health, run: Run) -> bool | None:
    """Whether the engine showed no fault from the start of this job until it translated something sent afterwards.

    None until then. A job that was already under way proves nothing: it may have finished just before the engine broke.
    """
    if health.proven_at < run.ended:
        return None
    return health.faulty_at <= run.began
