"""Formulas, known by their fonts. An inline one becomes one word, and a displayed one a figure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from octavo_documents.sources.pdf.page import Box, Figure, Line, Sheet, Word, commonest, shifted

MATH = "math"
_FUNCTIONS = "(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|lim|sup|inf|max|min|log|ln|exp|det|dim|ker|deg|gcd|mod|arg"
_OPERATORS = "=+−<>≤≥≈≠×/:∈→"
_PART = re.compile(rf"(?:[\d{_OPERATORS}()\[\]{{}}|!.,;%ˆ˜¯˙\u0391-\u03c9]|{_FUNCTIONS})+")
_NO_FORMULA = re.compile(r"[•·◦▪■●○∗*†‡§¶⋆.,;©®™–<>{}|\\/]+")
_PUNCTUATION = re.compile(r"[.,;:]+")
_PROSE = re.compile(rf"\b(?!(?:{_FUNCTIONS})\b)[^\W\d_]{{2,}}")
_EQUATION_NUMBER = re.compile(r"\([\w.]{1,8}\)")
_TALL_EMS, _STOP_EMS = 1.25, 0.27


def is_formula(words: Sequence[Word]) -> bool:
    """Whether these have mathematics and no word of any language."""
    text = " ".join(word.text for word in words if word.face.family != MATH)
    return any(map(_is_math, words)) and not _PROSE.search(text)


def _is_math(word: Word) -> bool:
    return word.face.family == MATH and not _NO_FORMULA.fullmatch(word.text)


def _joins(group: list[Word], word: Word) -> bool:
    last, size = group[-1], max(word.size, *(it.size for it in group))
    left, right = min(it.left for it in group), max(it.right for it in group)
    near = word.left - right < size and word.right > max(left, last.left - 8 * size) - size
    if not near or abs(word.baseline - last.baseline) > 2.5 * size:
        return False
    if word.left - last.right < 0.15 * size or word.text[0] in _OPERATORS or last.text[-1] in _OPERATORS:
        return True
    open_ended = last.text.isalpha() or (last.text[-1] not in ".,;" and any(map(_is_math, group)))
    return (word.face.family == MATH or word.text.isalpha()) and (last.face.family == MATH or open_ended)


def _groups(words: list[Word]) -> Iterator[list[Word]]:
    group: list[Word] = []
    for word in words:
        index = bool(group) and word.size < 0.8 * max(it.size for it in group) and any(map(_is_math, group))
        if word.face.family == MATH or _PART.fullmatch(word.text) or (index and _joins(group, word)):
            if group and not _joins(group, word):
                yield group
                group = []
            group.append(word)
        else:
            yield from filter(None, (group, [word]))
            group = []
    yield from filter(None, [group])


def with_inline_formulas(words: list[Word]) -> list[Word]:
    """The words in the order that they were drawn, with those of each formula as the `parts` of one."""
    found: list[Word] = []
    for group in _groups(words):
        if not any(map(_is_math, group)):
            found += group
            continue
        if len((last := group[-1]).text) > 1 and last.text[-1] in ".,;:" and last.face.family != MATH:
            cut = last.right - _STOP_EMS * last.size  # the sentence's punctuation, which the model must see
            group[-1:] = (
                replace(last, text=last.text[:-1], right=cut),
                replace(last, text=last.text[-1], left=cut, spaced=False),
            )
        start = next(i for i, word in enumerate(group) if not _NO_FORMULA.fullmatch(word.text) or word.text in "{|")
        end = max(i for i, word in enumerate(group, 1) if not _PUNCTUATION.fullmatch(word.text))
        parts, size = group[start:end], max(word.size for word in group)
        baseline = commonest((word.baseline, 1 + 9 * word.text.isalnum()) for word in parts if word.size == size)
        text = "".join(" " * word.spaced + word.text for word in parts).strip()
        left, right = min(word.left for word in parts), max(word.right for word in parts)
        formula = Word(text, left, right, baseline, size, parts[0].spaced, face=parts[0].face, parts=parts)
        found += [*group[:start], formula, *group[end:]]
    for index, word in enumerate(found):
        if word.parts:
            _settle(word, [*found[max(0, index - 1) : index], *found[index + 1 : index + 2]])
    return found


def _settle(formula: Word, neighbours: list[Word]) -> None:
    """A fraction or an exponent has no baseline of its own, and takes that of the text beside it."""
    for word in neighbours:
        gap = max(word.left - formula.right, formula.left - word.right)
        if gap < 1.5 * word.size and abs(word.baseline - formula.baseline) < word.size >= 0.9 * formula.size:
            formula.baseline, formula.size = word.baseline, word.size
            break
    for part in formula.parts:
        part.styles |= shifted(part, formula.baseline, formula.size)


def _box(line: Line) -> Box:
    baselines = [part.baseline for word in line.words for part in word.parts or [word]]
    return line.left, min(baselines) - 0.8 * line.size, line.right, max(baselines) + 0.35 * line.size


def _is_displayed(line: Line, prose: list[Line]) -> bool:
    if not any(word.parts for word in line.words):
        return False
    _, top, _, bottom = _box(line)
    near = (other for other in prose if other is not line and abs(other.baseline - line.baseline) < 1.7 * line.size)
    flush = any(abs(other.left - line.left) < 0.3 * line.size for other in near)
    return not flush and (
        is_formula(line.words) or (bottom - top > (1.15 + _TALL_EMS) * line.size and len(line.words) < 8)
    )


def lift_displayed(sheet: Sheet) -> None:
    """With the rows, limits and number that belong to it."""
    prose = [line for line in sheet.lines if not is_formula(line.words) and len(line.words) > 3]
    groups: list[tuple[Box, list[Line]]] = []
    displayed = [line for line in sheet.lines if _is_displayed(line, prose)]
    scraps = [line for line in sheet.lines if displayed and line not in displayed and not _PROSE.search(line.text)]
    for line in displayed + scraps:
        box, lines, size = _box(line), [line], line.size
        reach = 14 * size if _EQUATION_NUMBER.fullmatch(line.text) else 0
        for other, its in list(groups):
            across = other[0] - 2.5 * size < box[2] and box[0] < other[2] + max(reach, 2.5 * size)
            if across and other[1] - 0.3 * size < box[3] and box[1] < other[3] + 0.3 * size:
                groups.remove((other, its))
                box = min(box[0], other[0]), min(box[1], other[1]), max(box[2], other[2]), max(box[3], other[3])
                lines = its + lines
        if len(lines) > 1 or line in displayed:
            groups.append((box, lines))
    for (left, top, right, bottom), lines in groups:
        # One among other short lines on its baseline is a cell of a table.
        beside = (o for o in sheet.lines if o not in lines and top < o.baseline < bottom and len(o.words) < 4)
        if len(lines) == 1 and any(max(o.left - right, left - o.right) < 12 * o.size for o in beside):
            continue
        text = " ".join(line.text for line in lines)
        sheet.figures.append(Figure(left, right, top, (left - 2, top, right + 2, bottom + 1), formula=text))
        sheet.lines = [line for line in sheet.lines if line not in lines]
        sheet.letters -= sum(line.letters for line in lines)
