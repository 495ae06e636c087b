"""Words on a page that are no part of its text: second impressions, and the numbers of its lines."""

from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise

from octavo_documents.sources.pdf.page import Word


def once(words: list[Word]) -> list[Word]:
    """Bold type and shadows are faked by printing the same words again, a little to one side."""
    printed: dict[tuple[str, int], list[Word]] = defaultdict(list)
    kept = []
    for word in words:
        row, near = round(word.baseline / 4), 0.1 * word.size
        same = [other for step in (-1, 0, 1) for other in printed.get((word.text, row + step), ())]
        if not (same and any(abs(o.left - word.left) <= near >= abs(o.baseline - word.baseline) for o in same)):
            printed[word.text, row].append(word)
            kept.append(word)
    return kept


def unnumbered(words: list[Word]) -> list[Word]:
    """Without numbers in a margin that count the lines of running text, each line or every few."""
    text = [word for word in words if not word.text.isdecimal()]
    rows = sorted({round(word.baseline) for word in text})
    if len(rows) < 3 or len(words) - len(text) < 3:
        return words
    body = [word for word in text if rows[0] < round(word.baseline) < rows[-1]]  # a running head may be wider
    left, right = min(word.left for word in body), max(word.right for word in body)
    numbers = [word for word in words if word.text.isdecimal() and len(word.text) < 6]
    for margin in ([n for n in numbers if n.right < left - 2], [n for n in numbers if n.left > right + 2]):
        if len(margin) >= 3 and _counts_lines(sorted(margin, key=lambda number: number.baseline), text):
            gone = set(margin)
            return [word for word in words if word not in gone]
    return words


def _counts_lines(numbers: list[Word], text: list[Word]) -> bool:
    """Unlike the numbers of a list or a table's rows, most stand beside a line that carries on from the one before."""
    steps = [int(after.text) - int(before.text) for before, after in pairwise(numbers)]
    step = max(set(steps), key=steps.count)
    if step not in (1, 2, 3, 4, 5, 10) or steps.count(step) < 0.8 * len(steps):
        return False
    text = sorted(text, key=lambda word: word.baseline)
    baselines = [word.baseline for word in text]
    rows = [text[bisect_left(baselines, n.baseline - 3) : bisect_left(baselines, n.baseline + 3)] for n in numbers]
    rows = [sorted(row, key=lambda word: word.left) for row in rows if row]
    if (
        any(after.left - before.right > 3 * after.size for row in rows for before, after in pairwise(row))
        and len(numbers) < 20
    ):
        return False
    return step >= 5 or sum(len(row) > 4 and not row[0].text[0].isupper() for row in rows) > len(rows) / 4
