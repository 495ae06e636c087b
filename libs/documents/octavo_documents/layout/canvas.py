"""A page while it is being changed."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary

from octavo_documents.layout.geometry import Matrix, operands, then
from octavo_documents.layout.output import Copier, Stream, Value
from octavo_documents.layout.typesetter import Formula

_NAME = re.compile(rb"/([A-Za-z]+\d+)(?=[ /\n])")


def annotations(listed: object) -> list[pikepdf.Object]:
    return [it for it in listed.as_list() if isinstance(it, Dictionary)] if isinstance(listed, Array) else []


class Canvas:
    def __init__(self, source: Copier, own: dict[str, Any]) -> None:
        """`own` has the entries of the source's page."""
        self.own, self._source = own, source
        self.kept_annotations = annotations(own.get("/Annots"))
        self.new_annotations: list[Value] = []
        self._content: list[bytes] = []
        self._objects: dict[str, Value] = {}
        self._added: dict[str, dict[str, Value]] = defaultdict(dict)

    def start(self, content: bytes, objects: dict[str, Value]) -> None:
        """In place of the source's content, and of its forms and pictures."""
        self._content, self._objects = [content], objects

    def paint(self, matrix: Matrix, content: bytes) -> None:
        self._content.append(b"q %b cm\n%b\nQ\n" % (operands(matrix).encode(), content))

    def _merge(self, matrix: Matrix, content: bytes, resources: Mapping[str, Mapping[str, Value]]) -> None:
        """Not as a form: viewers tell which way a page's lines run from its own text, and then break searches wrongly."""
        prefix = f"/Octavo{len(self._content)}"
        for kind, added in resources.items():
            self._added[kind] |= {prefix + name[1:]: value for name, value in added.items()}
        names = {name.encode() for added in resources.values() for name in added}
        self.paint(matrix, _NAME.sub(lambda it: prefix.encode() + it[1] if it[0] in names else it[0], content))

    def draw_typeset(self, typeset: pikepdf.Page, copier: Copier, matrix: Matrix) -> None:
        resources = {
            kind: copier.entries(it) for kind, it in typeset.obj.Resources.items() if isinstance(it, Dictionary)
        }
        self._merge(matrix, typeset.obj.Contents.read_bytes(), resources)

    def draw_formula(self, formula: Formula, to_page: Matrix) -> None:
        zone, scale = formula.zone, formula.scale
        assert zone.drawing
        colour = operands(byte / 255 for byte in bytes.fromhex(formula.colour[1:]))
        moved = (scale, 0, 0, scale, formula.x - scale * zone.left, formula.y - scale * zone.baseline)
        content = "\n".join([f"{colour} rg", *zone.drawing.content]).encode()
        self._merge(then(then(zone.drawing.matrix, moved), to_page), content, {"/Font": zone.drawing.fonts})

    def content(self) -> bytes:
        if self._content:
            return b"".join(self._content)
        contents = self.own.get("/Contents")
        streams = contents.as_list() if isinstance(contents, Array) else [contents]
        return b"\n".join(it.read_bytes() for it in streams if isinstance(it, pikepdf.Stream))

    def resources(self) -> Value:
        own = found if isinstance(found := self.own.get("/Resources"), Dictionary) else Dictionary()
        if not self._content:
            return self._source.copy(own)
        merged = {
            kind: self._source.entries(own.get(kind)) | it for kind, it in self._added.items() if kind != "/XObject"
        }
        objects = self._objects | self._added["/XObject"]
        return {**self._source.entries(own, without=("/XObject", *merged)), **merged, "/XObject": objects}

    def entries(self) -> dict[str, Value]:
        """All but what it draws."""
        entries = self._source.entries(self.own, without=("/Contents", "/Resources", "/Annots"))
        listed = [*map(self._source.copy, self.kept_annotations), *self.new_annotations]
        return entries | {"/Annots": listed} if listed else entries

    def finished(self) -> dict[str, Value]:
        contents = Stream(self.content()) if self._content else self._source.copy(self.own.get("/Contents"))
        return self.entries() | {"/Contents": contents, "/Resources": self.resources()}
