"""Reading order: a page cut into columns, a column into rows, and rows into tables."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from octavo_documents.lines import LIST_MARKER
from octavo_documents.sources.pdf.page import UNLIKE_SIZES, Box, Figure, Grid, Line, Table, stacked

Item = Line | Figure | Grid
_LONGEST_CELL = 1500
_PROSE_EMS = 8.5


def _is_prose(item: Item) -> bool:
    return isinstance(item, Line) and item.right - item.left > _PROSE_EMS * item.size


def _gutter(items: list[Item], strictly: bool) -> float | None:
    """The left edge of a column of prose that has more prose beside it."""
    prose = [item for item in items if _is_prose(item)]
    prose = [line for line in prose if not strictly or (isinstance(line, Line) and any(map(str.isalpha, line.text)))]
    best, most = None, 1.0
    for edge, _ in Counter(round(line.left / 3) for line in prose).most_common(10):
        x = min(line.left for line in prose if 0 <= edge * 3 + 2 - line.left < 25) - 2
        beside = {round(line.baseline / 8) + step for line in prose if line.right < x for step in (-1, 0, 1)}
        paired = [line.baseline for line in prose if line.left > x and round(line.baseline / 8) in beside]
        if paired:
            crossing = sum(line.left < x < line.right and min(paired) < line.baseline < max(paired) for line in prose)
            if (score := len(paired) - crossing / 2) > most:
                best, most = x, score
    return best


def columns(items: list[Item], depth: int = 0, *, strictly: bool = False) -> Iterator[list[Item]]:
    """What spans the gutter cuts the page into bands, and each band is read column by column.

    `strictly`, a run of close figures is no prose.
    """
    items = sorted(items, key=lambda item: item.baseline)
    if depth > 4 or (x := _gutter(items, strictly)) is None:
        yield items
        return
    across: list[Item] = []
    for spans, run in groupby(items, key=lambda item: item.left < x < item.right):
        band = list(run)
        sides = [item for item in band if item.left < x], [item for item in band if item.left >= x]
        if spans or not all(sides) or not any(map(_is_prose, band)):
            across += band
            continue
        yield across
        across = []
        for side in sides:
            yield from columns(side, depth + 1, strictly=strictly)
    yield across


def _apart(a: Line, b: Line) -> bool:
    """One is above the other, or they are a title and small print. An initial or a sign may have any size."""
    small, large = sorted((a.size, b.size))
    unlike = large > UNLIKE_SIZES * small and min(len(a.text), len(b.text)) > 2
    return unlike or stacked(max(a.left - b.right, b.left - a.right), a.baseline - b.baseline, small)


def rows(lines: list[Line], *, strictly: bool = False) -> list[Line]:
    """Lines on one baseline become the cells of one. `strictly`, only those that belong together."""
    groups: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        level = groups and line.baseline - groups[-1][0].baseline < 0.5 * max(line.size, groups[-1][0].size)
        if level and not (strictly and any(_apart(line, other) for other in groups[-1])):
            groups[-1].append(line)
        else:
            groups.append([line])
    for cells in groups:
        cells.sort(key=lambda cell: cell.left)
    return [cells[0] if len(cells) == 1 else Line([w for cell in cells for w in cell.words], cells) for cells in groups]


def _is_row(line: Line) -> bool:
    return len(line.cells) > 1 + _is_marker(line.cells[0])


def _is_marker(cell: Line) -> bool:
    found = LIST_MARKER.match(cell.text + " x")
    return found is not None and found.end() > len(cell.text)


def _extents(lines: list[Line]) -> list[list[float]]:
    extents: list[list[float]] = []
    for cell in sorted((cell for line in lines for cell in line.cells), key=lambda cell: cell.left):
        if extents and cell.left < extents[-1][1]:
            extents[-1][1] = max(extents[-1][1], cell.right)
        else:
            extents.append([cell.left, cell.right])
    return extents


def with_tables(lines: list[Line]) -> Iterator[Line | Table]:
    """Rows whose gaps line up are a table."""
    start = 0
    while start < len(lines):
        end = last = start + 1
        while _is_row(lines[start]) and end < len(lines) and end - last < 4:
            apart = lines[end].baseline - lines[end - 1].baseline > 3.5 * lines[end].size
            if apart or len(_extents(lines[max(start, end - 20) : end + 1])) < max(2, len(lines[start].cells) - 1):
                break
            end += 1
            last = end if _is_row(lines[end - 1]) else last
        if last - start >= 2 and sum(len(line.cells) - 1 for line in lines[start:last]) >= 3:
            yield _table(lines[start:last])
            start = last
        else:
            yield lines[start]
            start += 1


def _distinct(places: list[float]) -> list[float]:
    places.sort()
    return [place for before, place in pairwise([-99.0, *places]) if place - before > 5]


def grid(lines: list[Line], rules: list[Box]) -> Grid | None:
    """The table that these rules draw around these lines, if they do."""
    xs = _distinct([(x0 + x1) / 2 for x0, y0, x1, y1 in rules if y1 - y0 > x1 - x0])
    ys = _distinct([(y0 + y1) / 2 for x0, y0, x1, y1 in rules if y1 - y0 < x1 - x0])
    if len(xs) < 3 or len(ys) < 3:
        return None
    cells: dict[tuple[int, int], list[Line]] = defaultdict(list)
    for line in lines:
        cells[bisect_right(ys, line.baseline), bisect_right(xs, line.left + 2)].append(line)
    down, across = (sorted({place[axis] for place in cells}) for axis in (0, 1))
    longest = max((sum(len(line.text) for line in cell) for cell in cells.values()), default=0)
    # With few rules across, many rows share a cell: their gaps are then the better guide.
    crowded = any(all(len(cells.get((y, x), ())) > 3 for x in across) for y in down)
    if min(len(down), len(across)) < 2 or longest > _LONGEST_CELL or crowded:
        return None
    return Grid(xs[0], xs[-1], ys[0], [[rows(cells[y, x]) for x in across] for y in down])


def _recut(lines: list[Line]) -> list[Line]:
    """Narrow columns stand too close to be told apart in one row, but leave a channel through all of them."""
    words = [Line([word]) for line in lines for word in line.words]
    edges = [after[0] for before, after in pairwise(_extents(words)) if after[0] - before[1] > 0.6 * lines[0].size]
    recut = []
    for line in lines:
        runs = (groupby(cell.words, key=lambda word: bisect_right(edges, word.left)) for cell in line.cells)
        recut.append(Line(line.words, [Line(list(run)) for cell in runs for _, run in cell]))
    return recut


def _table(lines: list[Line]) -> Table:
    lines = _recut(lines)
    extents = _extents(lines)
    table: Table = []
    for line in lines:
        wraps = line.cells[0].left > extents[0][1] or (line.text[0].islower() and len(line.cells) < len(extents))
        if not table or not wraps:
            table.append([[] for _ in extents])
        for cell in line.cells:
            table[-1][sum(left <= cell.left for left, _ in extents) - 1].append(cell)
    return table
