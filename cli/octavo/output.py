"""Answers as text for a terminal."""

import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import click

# A book's title is a stranger's text, and must not move the cursor or reverse the line.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(message: str) -> None:
    """To standard error, which is for people: standard output is for scripts."""
    click.echo(message, err=True)


def plain(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case dict():
            return ", ".join(f"{plain(name)} {plain(item)}" for name, item in value.items())
        case list():
            return "; ".join(map(plain, value))
    return _CONTROLS.sub(" ", str(value))


def dollars(amount: Decimal) -> str:
    """Exact, and with no more decimals than that needs."""
    whole, _, fraction = f"{abs(amount):,.6f}".partition(".")
    return f"{'-' if amount < 0 else ''}${whole}.{fraction.rstrip('0'):0<2}"


def table(items: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> str:
    from rich.cells import cell_len

    columns = columns or list(items[0])
    rows = [[name.upper() for name in columns], *([plain(item.get(name)) for name in columns] for item in items)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    padded = ((cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def record(fields: Mapping[str, Any]) -> str:
    width = max(map(len, fields), default=0)
    lines = []
    for name, value in fields.items():
        parts = value if isinstance(value, list) and value else [value]
        lines += [f"{plain('' if index else name):{width}}  {plain(part)}" for index, part in enumerate(parts)]
    return "\n".join(lines)


def show(answer: Any, *, as_json: bool, columns: Sequence[str] = ()) -> None:
    if as_json:
        click.echo(json.dumps(answer, indent=2))
    elif isinstance(answer, dict) and "items" not in answer:
        click.echo(record(answer))
    elif answer and answer["items"]:
        click.echo(table(answer["items"], columns))
    else:
        click.echo("Done." if answer is None else "There are none.", err=True)
