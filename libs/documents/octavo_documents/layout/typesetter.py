"""Sets frames with Typst, which shapes, hyphenates and breaks lines in any script."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import typst

from octavo_documents.editions.fonts import BUILT_IN, fonts_for, loaded, sans_for
from octavo_documents.flow import INWARDS
from octavo_documents.inline import UNSPACED
from octavo_documents.languages import Languages, primary, right_to_left
from octavo_documents.layout.fitting import Script, Step
from octavo_documents.layout.frames import Frame
from octavo_documents.layout.geometry import Box
from octavo_documents.layout.runs import Run
from octavo_documents.layout.stories import ASCENT, DESCENT
from octavo_documents.layout.zones import Zone

_TEMPLATE = Path(__file__).with_name("frames.typ")
_MARKS = "query(metadata).map(it => { let at = it.location().position(); (it.value, at.page, at.x.pt(), at.y.pt()) })"
_STYLES = {"italic", "bold", "underline", "sup", "sub"}
_SANS_STRETCH = 88
"""Noto Sans is wider than the sans faces that books use."""
_TALL = re.compile("[\u0600-\u1cff]")
_SQUARE = re.compile(f"[{UNSPACED}\uac00-\ud7af]")
_LETTER = f"[^\\s{UNSPACED}\u0e00-\u0eff\u1780-\u17ff\ufffc]"
_WORD = re.compile(f"{_LETTER}{{3,}}")
_MIRRORED = {"left": "right", "right": "left", "center": "center"}


class Setting(NamedTuple):
    frame: Frame
    step: Step
    top: float = 0


class Formula(NamedTuple):
    """Where an inline formula is to be drawn: the left end of its baseline."""

    page: int
    zone: Zone
    colour: str
    scale: float
    x: float
    y: float


class Typesetter:
    def __init__(self, runs: Sequence[Run], languages: Languages) -> None:
        """`runs` has all that is to be set."""
        text = "".join(run.text for run in runs if not run.formula and not run.leader)
        folders, serif = fonts_for(text, languages.target)
        self._faces = {"serif": (serif, 100), "mono": ([BUILT_IN[-1], *serif], 100)}
        if any(run.family == "sans" for run in runs):
            folders, sans = sans_for(folders, serif)
            self._faces["sans"] = (sans, _SANS_STRETCH)
        self._fonts, self._turns = loaded(*folders), languages.turns
        code = primary(languages.target)
        self._language = {
            "code": code if re.fullmatch("[a-z]{2,3}", code) else "en",
            "rtl": right_to_left(languages.target),
        }
        tall, square = (len(letters.findall(text)) > len(text) / 5 for letters in (_TALL, _SQUARE))
        self.script = Script(1.25, 1.4) if tall else Script(1.08, 1.25) if square else Script()
        self.character_ems = 0.9 if square else 0.43
        """A first guess at the width of a character."""

    def _compiler(self, pages: Sequence[tuple[Box, list[dict[str, Any]]]], rest: object = None) -> typst.Compiler:
        job = {
            "language": self._language,
            "faces": {name: {"fonts": fonts, "stretch": stretch} for name, (fonts, stretch) in self._faces.items()},
            "pages": [{"width": box.width, "height": box.height, "frames": frames} for box, frames in pages],
            "rest": rest,
        }
        return typst.Compiler(_TEMPLATE, font_paths=self._fonts, sys_inputs={"job": json.dumps(job)})

    def _run(self, run: Run, scale: float, name: object = None) -> dict[str, Any]:
        if zone := run.formula:
            return {"formula": name, "width": (zone.right - zone.left) * scale}
        return {
            "text": run.text,
            "styles": sorted(run.styles & _STYLES),
            "family": run.family if run.family in self._faces else "serif",
            "size": run.size,
            "colour": run.colour,
            "link": run.link if run.link and run.link.startswith(INWARDS) else None,
            "leader": run.leader,
        }

    def _frame(self, setting: Setting, runs: list[dict[str, Any]], *, runs_on: bool) -> dict[str, Any]:
        frame, step, top = setting
        line = self.script.line(frame, step)
        turned = self._turns and frame.story.kind not in ("label", "head")
        look = frame.story.runs.runs[0]
        return {
            "left": frame.box.left,
            "top": top,
            "width": frame.box.width + 0.2,
            "size": frame.size * step.scale,
            "ascent": ASCENT * line,
            "descent": DESCENT * line,
            "leading": self.script.pitch(frame, step) - line,
            "align": _MIRRORED[frame.align] if turned else frame.align,
            "justified": frame.justified,
            "hyphenate": frame.story.kind in ("body", "cell") and frame.align != "center",
            "long": self._long_words(frame, step.scale),
            "indent": max(0, frame.indent),
            "hanging": max(0, -frame.indent),
            "marker": self._run(Run(frame.marker, look.colour, look.family), step.scale) if frame.marker else None,
            "runs_on": runs_on,
            "runs": runs,
        }

    def _long_words(self, frame: Frame, scale: float) -> str | None:
        """A pattern for the words that may be wider than the frame, if it has any."""
        letters = max(3, int((frame.box.width - abs(frame.indent)) / (0.7 * frame.size * scale)))
        longest = max(map(len, _WORD.findall(frame.story.runs.text, frame.start)), default=0)
        return f"{_LETTER}{{{min(letters, 60)},}}" if longest >= min(letters, 60) else None

    def _lines_at(self, marked: Sequence[tuple[Setting, list[dict[str, Any]], bool]]) -> dict[Any, float]:
        """How far into its frame each mark stands, in lines: 2.5 is the middle of the third."""
        frames = [self._frame(it._replace(top=0), runs, runs_on=runs_on) for it, runs, runs_on in marked]
        found = {}
        pages = [(Box(0, 0, 1000, 14000), frames[start::2]) for start in (0, 1)]  # Typst sets pages side by side
        for name, _, x, y in json.loads(self._compiler(pages).eval(_MARKS)):
            if name is not None:
                frame, step, _ = marked[name[0]][0]
                line = round((y - ASCENT * self.script.line(frame, step)) / self.script.pitch(frame, step))
                across = (x - frame.box.left) / frame.box.width
                across = 1 - across if self._language["rtl"] else across
                found[tuple(name)] = max(0, line) + min(1, max(0.01, across))
        return found

    def measure(self, settings: Sequence[Setting]) -> list[float]:
        """How many lines each takes, with the last as a fraction."""
        marked = [
            (it, [*(self._run(run, it.step.scale) for run in it.frame.runs()), {"mark": [index]}], it.frame.runs_on)
            for index, it in enumerate(settings)
        ]
        found = self._lines_at(marked)
        return [found[index,] for index in range(len(settings))]

    def lines_at_cuts(self, cuts: Mapping[Setting, Sequence[int]]) -> list[dict[int, float]]:
        """Where each of these words would end, if the frame went on to the last of them."""
        marked = []
        for index, (setting, ends) in enumerate(cuts.items()):
            text, runs = setting.frame.story.runs, []
            for start, end in zip([None, *ends], ends, strict=False):
                part = text.between(setting.frame.start, end) if start is None else text.exactly(start, end)
                runs += [*(self._run(run, setting.step.scale) for run in part), {"mark": [index, end]}]
            marked.append((setting, runs, False))
        found = self._lines_at(marked)
        return [{end: found[index, end] for end in ends} for index, ends in enumerate(cuts.values())]

    def _finish(
        self, compiler: typst.Compiler, marked: list[tuple[Run, float]]
    ) -> tuple[bytes, list[Formula], list[int]]:
        """The PDF, where its formulas go, and the page of each other mark."""
        pdf, formulas, pages = compiler.compile(pdf_tags=False), [], []
        assert isinstance(pdf, bytes)
        for index, page, x, y in json.loads(compiler.eval(_MARKS)) if marked else ():
            run, scale = marked[index]
            if run.formula:
                formulas.append(Formula(page - 1, run.formula, run.colour, scale, x, y))
            else:
                pages.append(page - 1)
        return pdf, formulas, pages

    def _numbered(self, runs: Sequence[Run], scale: float, marked: list[tuple[Run, float]]) -> list[dict[str, Any]]:
        described = []
        for run in runs:
            described.append(self._run(run, scale, len(marked)))
            marked += [(run, scale)] * bool(run.formula)
        return described

    def typeset(self, pages: Sequence[tuple[Box, Sequence[Setting]]]) -> tuple[bytes, list[Formula]]:
        marked: list[tuple[Run, float]] = []

        def frame(it: Setting) -> dict[str, Any]:
            return self._frame(it, self._numbered(it.frame.runs(), it.step.scale, marked), runs_on=it.frame.runs_on)

        return self._finish(self._compiler([(box, list(map(frame, its))) for box, its in pages]), marked)[:2]

    def continuations(
        self, page: Box, entries: Sequence[tuple[Run, list[Run]]]
    ) -> tuple[bytes, list[Formula], list[int]]:
        """Plain pages of text, each entry under its mark. Also gives the page on which each starts."""
        marked: list[tuple[Run, float]] = []
        described = []
        for mark, runs in entries:
            marked.append((mark, 1))
            title = [{"mark": len(marked) - 1}, self._run(mark, 1)]
            dark = [replace(run, colour="#000000") for run in runs]
            described.append({"title": title, "runs": self._numbered(dark, 1, marked)})
        rest = {"width": page.width, "height": page.height, "entries": described}
        return self._finish(self._compiler([], rest), marked)
