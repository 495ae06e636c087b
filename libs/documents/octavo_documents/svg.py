"""SVG pictures, which often only frame another picture of the book."""

import base64
import html
import re

from octavo_documents.archive import Archive

_LINKED = re.compile(rb"""(<(?:\w+:)?image\s[^<>]*?href\s*=\s*["'])([^"'<>:]+)(?=["'])""")
_MEDIA_TYPES = {b"\x89P": b"image/png", b"\xff\xd8": b"image/jpeg"}
_POINTS = {"": 0.75, "px": 0.75, "pt": 1, "pc": 12, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "em": 12}


def length_points(length: str) -> float | None:
    """Of a length in CSS or SVG, unless it is relative to its surroundings."""
    found = re.fullmatch(r"\s*(\d{1,6}(?:\.\d{1,20})?)([a-z]*)\s*", length)
    return (found and float(found[1]) * _POINTS.get(found[2], 0)) or None


def is_svg(content: bytes) -> bool:
    # A photograph's metadata may mention SVG.
    return content[:2] not in _MEDIA_TYPES and (b"<svg" in content[:4096] or b":svg" in content[:4096])


def self_contained(picture: bytes, archive: Archive, base: str) -> bytes:
    """An SVG from the member `base`, with the PNGs and JPEGs that it links to inside it. Another picture as it is."""

    def embedded(link: re.Match[bytes]) -> bytes:
        name = archive.find(html.unescape(link[2].decode(errors="replace")), base)
        content = archive.read(name) if name else b""
        if not (media_type := _MEDIA_TYPES.get(content[:2])):
            return link[0]
        return link[1] + b"data:" + media_type + b";base64," + base64.b64encode(content)

    return _LINKED.sub(embedded, picture) if is_svg(picture) else picture
