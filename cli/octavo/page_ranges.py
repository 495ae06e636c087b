import re

import click

_MOST_PAGES = 100_000


def page_numbers(text: str) -> list[int]:
    """Reads `1-3,7`, as typed or as pasted from a word processor."""
    ranges = []
    for part in re.sub(r"\s*[-–—]\s*", "-", text).replace(",", " ").split():
        bounds = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        if not bounds or not 1 <= int(bounds[1]) <= int(bounds[2] or bounds[1]) <= _MOST_PAGES:
            raise click.BadParameter(f"{part!r} is no page or range. Write pages as in 1-20,35, counting from 1.")
        ranges.append((int(bounds[1]), int(bounds[2] or bounds[1])))
    if not ranges:
        raise click.BadParameter("Name at least one page, as in 1-20,35.")
    numbers: list[int] = []
    for first, last in sorted(ranges):
        numbers += range(max(first, numbers[-1] + 1) if numbers else first, last + 1)
    return numbers


class PageRanges(click.ParamType):
    name = "pages"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> list[int]:
        return page_numbers(value)
