"""XLIFF 2.0, for a human editor's tools: a group for each page, a unit for each segment."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from lxml import etree

from octavo_segments import NOT_IN_XML, TAG, escape

NAMESPACE = "urn:oasis:names:tc:xliff:document:2.0"

_UNIT_ID = re.compile(r"p(\d{1,9})-s(\d{1,9})")
_CODE_ID = re.compile(r"\d{1,9}")
_OUR_NOTE = "octavo-"
_AGAIN = "Export the book as XLIFF again, and edit that file."


class BadXliff(ValueError):
    pass


class Edit(NamedTuple):
    target: str
    stamp: str | None
    """That of the target which was exported, if the unit has one."""


class Note(NamedTuple):
    segment: int
    id: str
    category: str
    text: str


class Edited(NamedTuple):
    """By page number."""

    targets: dict[int, dict[int, Edit]]
    notes: dict[int, list[tuple[int, str]]]
    """The segment's index and the text of each note that was not exported."""


def export(
    *,
    book_id: object,
    source_language: str,
    target_language: str,
    pages: Iterable[tuple[int, list[str], Sequence[str | None] | None]],
    notes: Mapping[int, Sequence[Note]] | None = None,
) -> bytes:
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<xliff xmlns="{NAMESPACE}" version="2.0" '
        f"srcLang={quoteattr(source_language)} trgLang={quoteattr(target_language)}>",
        f'<file id={quoteattr(str(book_id))} xml:space="preserve">',
    ]
    for number, sources, targets in pages:
        lines.append(f'<group id="p{number}" name="Page {number}">')
        for index, source in enumerate(sources):
            text = targets[index] if targets else None
            target = f"<target>{_inline(text)}</target>" if text else ""
            kind = f' type="{stamp(text)}"' if text else ""
            said = _notes([it for it in (notes or {}).get(number, ()) if it.segment == index])
            lines.append(
                f'<unit id="p{number}-s{index}"{kind}>{said}<segment state="{"translated" if text else "initial"}">'
                f"<source>{_inline(source)}</source>{target}</segment></unit>"
            )
        lines.append("</group>")
    return "\n".join([*lines, "</file>", "</xliff>", ""]).encode()


def _notes(notes: Sequence[Note]) -> str:
    written = "".join(
        f'<note id="{_OUR_NOTE}{it.id}" category="{it.category}">{escape(NOT_IN_XML.sub("", it.text))}</note>'
        for it in notes
    )
    return written and f"<notes>{written}</notes>"


def read(data: bytes, *, book_id: object) -> dict[int, dict[int, str]]:
    edits = read_edits(data, book_id=book_id)
    return {number: {index: edit.target for index, edit in page.items()} for number, page in edits.items()}


def read_edits(data: bytes, *, book_id: object) -> dict[int, dict[int, Edit]]:
    return read_file(data, book_id=book_id).targets


def read_file(data: bytes, *, book_id: object) -> Edited:
    """The edited targets, by page number and segment index from 0, and the new notes. The caller checks the tags.

    A target that is still as it was exported is left out. The stamps tell whether the book has changed under the others.
    """
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise BadXliff(
            f"This file is not well-formed XML at line {error.lineno}. Mend it there, or export it again."
        ) from None
    if root.getroottree().docinfo.doctype:
        raise BadXliff("This file has a DOCTYPE, which XLIFF does not use. Remove it.")
    if root.tag != _named("xliff"):
        raise BadXliff("This file is not XLIFF 2. Save it as XLIFF 2.0 or 2.1, not 1.2.")
    files = [file for file in root.iter(_named("file")) if file.get("id") == str(book_id)]
    if not files:
        raise BadXliff(f"This file was exported from another book. {_AGAIN}")
    pages: dict[int, dict[int, Edit]] = {}
    notes: dict[int, list[tuple[int, str]]] = {}
    for unit in (unit for file in files for unit in file.iter(_named("unit"))):
        if not (address := _UNIT_ID.fullmatch(unit.get("id", ""))):
            raise BadXliff(f"The unit at line {unit.sourceline} has an ID that Octavo did not give it. {_AGAIN}")
        if (target := _target(unit)) is not None and stamp(target) != (kind := unit.get("type", "")):
            edit = Edit(target, kind if kind.startswith("octavo:") else None)
            page = pages.setdefault(int(address[1]), {})
            if page.setdefault(int(address[2]), edit).target != target:
                raise BadXliff(f"The unit {address[0]} is there twice. Keep one of them.")
        for note in unit.iterfind(f"{_named('notes')}/{_named('note')}"):
            if (text := (note.text or "").strip()) and not note.get("id", "").startswith(_OUR_NOTE):
                notes.setdefault(int(address[1]), []).append((int(address[2]), text))
    return Edited(pages, notes)


def stamp(target: str) -> str:
    return f"octavo:{hashlib.sha256(target.encode()).hexdigest()[:16]}"


def _named(name: str) -> str:
    return f"{{{NAMESPACE}}}{name}"


def _inline(segment: str) -> str:
    def code(tag: re.Match[str]) -> str:
        return "</pc>" if tag[1] else f'<ph id="{tag[2]}"/>' if tag[3] else f'<pc id="{tag[2]}">'

    return TAG.sub(code, segment).replace("\r", "&#13;")


def _target(unit: etree._Element) -> str | None:
    """Editors' tools split a unit into sentences, and may reorder them."""
    parts, blank = [], []
    for position, part in enumerate(unit.iterchildren(_named("segment"), _named("ignorable")), 1):
        target = part.find(_named("target"))
        if part.tag == _named("ignorable") and target is None:
            target = part.find(_named("source"))
        text = "" if target is None else "".join(_content(target))
        order = "" if target is None else target.get("order", "")
        parts.append((int(order) if _CODE_ID.fullmatch(order) else position, text))
        if part.tag == _named("segment"):
            blank.append(not text.strip())
    if all(blank):
        return None
    if any(blank):
        raise BadXliff(f"The unit {unit.get('id')} is only partly translated. Finish it, or empty its targets.")
    return "".join(text for _, text in sorted(parts))


def _content(element: etree._Element) -> Iterator[str]:
    yield escape(element.text or "")
    for child in element:
        kind = etree.QName(child).localname
        number = child.get("startRef" if kind == "ec" else "id", "")
        if kind in ("pc", "ph", "sc", "ec") and not _CODE_ID.fullmatch(number):
            raise BadXliff(f"Line {child.sourceline} has an inline code that is not in the source. Remove it.")
        yield {"pc": f"<m{number}>", "sc": f"<m{number}>", "ph": f"<m{number}/>"}.get(kind, "")
        yield from _content(child)
        yield f"</m{number}>" if kind in ("pc", "ec") else ""
        yield escape(child.tail or "")
