"""The segment: a paragraph as escaped text, with its inline markup as numbered tags, `<m1>...</m1>` or `<m2/>`."""

import re
from collections import Counter

TAG = re.compile(r"<(/?)m(\d+)(/?)>")
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ENTITY = re.compile("|".join(_ENTITIES))
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt);)")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _ENTITIES[entity[0]], text)


def plain(segment: str) -> str:
    """What a reader sees. Its length is what a segment is priced by."""
    return unescape(TAG.sub("", segment)) if "<" in segment or "&" in segment else segment


def tags(segment: str) -> list[str]:
    return [tag[0] for tag in TAG.finditer(segment)]


def fault(source: str, translation: str) -> str | None:
    """Why `translation` cannot be written into the book in place of `source`, or None if it can."""
    if not translation.isprintable() and NOT_IN_XML.search(translation):
        return "it holds a control character, which a book cannot"
    text = TAG.sub("\n", translation) if "<" in translation else translation
    if "<" in text or ">" in text or ("&" in text and _BARE_AMPERSAND.search(text)):
        return "it holds a bare &, < or >; write them as &amp;, &lt; and &gt;"
    if "<" not in source and "<" not in translation:
        return None
    wanted, found = Counter(tags(source)), Counter(tags(translation))
    if missing := wanted - found:
        return f"it lacks {' '.join(missing)}"
    if extra := found - wanted:
        return f"it has {' '.join(extra)} more often than the source"
    opened: list[str] = []
    for closes, number, empty in TAG.findall(translation):
        if closes and (not opened or opened.pop() != number):
            return f"</m{number}> does not close the tag opened last"
        if not closes and not empty:
            opened.append(number)
    return None
