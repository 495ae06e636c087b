"""A page's way through its tier's steps: translate, edit, check, and one more try at the paragraphs in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from octavo_pipeline.domain import editing
from octavo_translation import gate
from octavo_translation.doubts import Doubt
from octavo_translation.gate import Accepted, Refused
from octavo_translation.notes import Reading
from octavo_translation.page import STEPS, PageInput, Step
from octavo_translation.protocol import Checked, Verdict

_TRIES = 2
"""At a step whose answer can be done without."""
_LASTING_FLAGS = {"repaired_tags", "unedited", "unchecked", "no_notes"}
"""Those that the text itself does not show."""


@dataclass(frozen=True)
class Draft:
    """What the finished steps made of a page. It is stored after each, so none is repeated."""

    step: Step | None
    """The next one, or None when the page is done."""
    segments: list[str]
    flags: list[str]
    engine: str
    """The one that translated it."""
    unedited: list[str] | None = None
    doubts: list[Doubt] = field(default_factory=list)
    second: "Draft | None" = None
    """The second try, of the doubted paragraphs alone."""
    failures: int = 0
    """At the next step."""

    @property
    def doubted(self) -> list[int]:
        return sorted({doubt.segment - 1 for doubt in self.doubts})


def basis(tier: str | None, steps: Sequence[str], edited_at: datetime | None, paragraphs: int) -> str:
    """What a draft is made for. One from another tier, from other steps of the same tier, or from before a redo is not used."""
    return f"{tier} {','.join(steps)} {edited_at} {paragraphs}"


def of_blank(page: PageInput) -> Verdict:
    """A page with no text, such as a picture, passes each step without an engine."""
    return Reading() if page.task == "read" else Checked([]) if page.task == "check" else Accepted([], [])


def request(page: PageInput, draft: Draft | None) -> PageInput:
    """What the next step sends to its engine."""
    if draft is None or draft.step is None:
        return page
    if draft.doubts:
        return request(_doubted_part(page, draft), draft.second)
    return replace(page, task=draft.step, draft=draft.segments)


def advance(
    steps: Sequence[str], page: PageInput, draft: Draft | None, verdict: Verdict, engine: str
) -> Draft | Refused:
    """The draft after the answer to `request`. A refusal spends one of the page's attempts, and the draft stays as it was."""
    if draft is None or not draft.doubts:
        after = _advance(steps, page, draft, verdict, engine)
        return replace(after, step="translate") if isinstance(after, Draft) and after.doubts else after
    second = _advance(steps, _doubted_part(page, draft), draft.second, verdict, engine)
    if isinstance(second, Draft) and second.step:
        return replace(draft, step=second.step, second=second)
    if isinstance(second, Draft) and "unchecked" not in second.flags:
        draft = _with_second_try(page, draft, second)
    flags = [*draft.flags, "doubtful_meaning"] if draft.doubts else draft.flags
    return replace(draft, step=None, second=None, flags=sorted(flags))


def _advance(
    steps: Sequence[str], page: PageInput, draft: Draft | None, verdict: Verdict, engine: str
) -> Draft | Refused:
    if draft is None:
        if isinstance(verdict, Accepted):
            return Draft(_after(steps, "translate"), verdict.segments, verdict.flags, engine)
        return verdict if isinstance(verdict, Refused) else Refused("malformed")
    assert draft.step is not None
    onward = replace(draft, step=_after(steps, draft.step), failures=0)
    match verdict:
        case Checked(doubts):
            return replace(onward, doubts=doubts)
        case Accepted():
            segments = editing.safe_edit(page, draft.segments, verdict)
            return _reflagged(page, replace(onward, segments=segments, unedited=draft.segments))
        case Refused(code) if draft.step == "edit" and (code == "declined" or code not in gate.REFUSALS):
            return verdict  # there was no edit to judge, and the customer pays for an edited page
    if draft.failures + 1 < _TRIES:
        return replace(draft, failures=draft.failures + 1)
    return replace(onward, flags=sorted([*draft.flags, "unedited" if draft.step == "edit" else "unchecked"]))


def _after(steps: Sequence[str], step: Step) -> Step | None:
    return next((later for later in STEPS[STEPS.index(step) + 1 :] if later in steps), None)


def _doubted_part(page: PageInput, draft: Draft) -> PageInput:
    doubted = draft.doubted
    reasons = (
        f"Paragraph {doubted.index(doubt.segment - 1) + 1}, {doubt.kind}: {doubt.note}" for doubt in draft.doubts
    )
    note = " ".join([page.note or "", "A check of an earlier translation doubted this.", *reasons]).strip()
    before = "\n".join([page.before or "", *page.segments[: doubted[0]]]).strip()
    return replace(page, segments=[page.segments[index] for index in doubted], note=note, before=before or None)


def _with_second_try(page: PageInput, draft: Draft, second: Draft) -> Draft:
    """A paragraph is replaced only by one that passed the check, so the second try can make nothing worse."""
    better = {index: place for place, index in enumerate(draft.doubted) if place not in second.doubted}

    def mixed(first: list[str], other: list[str]) -> list[str]:
        return [other[better[index]] if index in better else segment for index, segment in enumerate(first)]

    return _reflagged(
        page,
        replace(
            draft,
            segments=mixed(draft.segments, second.segments),
            unedited=draft.unedited and mixed(draft.unedited, second.unedited or second.segments),
            doubts=[doubt for doubt in draft.doubts if doubt.segment - 1 not in better],
            flags=[*draft.flags, *(second.flags if better else ())],
        ),
    )


def _reflagged(page: PageInput, draft: Draft) -> Draft:
    checked = gate.check(page, draft.segments)
    shown = checked.flags if isinstance(checked, Accepted) else draft.flags
    return replace(draft, flags=sorted(_LASTING_FLAGS.intersection(draft.flags).union(shown)))
