"""The scale of a bar chart."""


def ceiling(highest: int) -> int:
    """The least of 1, 2, 5, 10, 20, 50, ... that is not below it."""
    power = 10 ** (len(str(max(highest, 1))) - 1)
    return int(next(step * power for step in (1, 2, 5, 10) if step * power >= highest))
