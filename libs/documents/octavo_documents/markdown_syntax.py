"""Writing Markdown in which text stays text."""

import re
from urllib.parse import quote

_SPECIAL = re.compile(r"[\\`*\[\]|]|(?<![^\W_])_|_(?![^\W_])|<(?=[A-Za-z/!?])|&(?=#?\w+;)|~(?=~)")
_OPENS_A_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?:\s|$))|(?=#{1,6}(?:\s|$)|[-+](?:\s|$)|>|=+$|-+$))")


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def at_line_start(markdown: str) -> str:
    return _OPENS_A_BLOCK.sub(r"\1\\", markdown)


def emphasised(markdown: str, sign: str) -> str:
    """Emphasis does not count if a space stands just inside it."""
    core = markdown.strip()
    return markdown.replace(core, f"{sign}{core}{sign}", 1) if core else markdown


def destination(address: str, title: str = "") -> str:
    title = re.sub(r'["\\]', r"\\\g<0>", title)
    return "(" + quote(address, safe="%/:?#[]@!$&'*+,;=~") + (f' "{title}")' if title else ")")
