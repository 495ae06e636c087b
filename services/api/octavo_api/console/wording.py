"""Values as a reader wants them."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from markupsafe import Markup, escape

import octavo_segments
from octavo_api.web.shapes import hide_money


def money(micros: int) -> Markup:
    """Exact. What is finer than a cent is set smaller, and left out when there is none."""
    if hide_money.get():
        return Markup()
    dollars, rest = divmod(abs(micros), 1_000_000)
    cents, finer = f"{rest:06}"[:2], f"{rest:06}"[2:].rstrip("0")
    small = Markup("<small>{}</small>").format(finer) if finer else ""
    return Markup('<span class="money">{}${:,}.{}{}</span>').format("−" * (micros < 0), dollars, cents, small)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 55:
        return "under a minute"
    if minutes < 90:
        return f"about {count(minutes, 'minute')}"
    return f"about {count(round(minutes / 60), 'hour')}"


def when(time: datetime | None) -> Markup:
    """In UTC, until the page's script puts it in the reader's own time."""
    if time is None:
        return Markup("never")
    time = time.astimezone(UTC)
    return Markup('<time datetime="{}">{} {:%b %Y, %H:%M} UTC</time>').format(
        time.isoformat(timespec="seconds"), time.day, time
    )


def words(code: str) -> str:
    return code.replace("_", " ").capitalize().replace("Top up", "Top-up")


def facts(values: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """A record, however nested, as labelled lines. What is empty is left out."""
    for name, value in values.items():
        match value:
            case None | []:
                pass
            case dict():
                yield from facts(value)
            case list():
                for item in value:
                    yield from facts({name: item})
            case bool():
                yield words(name), "Yes" if value else "No"
            case int() if name.endswith("_micros"):
                yield words(name.removesuffix("_micros")), money(value)
            case _:
                yield words(name.removesuffix("_id")), value


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


def prose(markdown: str) -> Markup:
    from markdown_it import MarkdownIt

    return Markup(MarkdownIt("js-default").render(markdown))  # which, unlike CommonMark, lets no HTML through


def segment(text: str) -> Markup:
    """Its numbered tags become spans, from which the editor can write the segment again. All else is text."""
    parts, end = [], 0
    for tag in octavo_segments.TAG.finditer(text):
        closes, number, empty = tag.groups()
        if empty:
            span = f'<span class="atom" data-mark="{number}" contenteditable="false"></span>'
        else:
            span = "</span>" if closes else f'<span class="mark" data-mark="{number}">'
        parts += [escape(octavo_segments.unescape(text[end : tag.start()])), Markup(span)]
        end = tag.end()
    return Markup().join([*parts, escape(octavo_segments.unescape(text[end:]))])
