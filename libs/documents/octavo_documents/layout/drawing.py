"""Adds to what a page draws. The page's resources must be its own, as they are once it is erased."""

import re
import zlib

import pikepdf
from pikepdf import Array, Dictionary, Name

from octavo_documents.layout.geometry import Matrix, operands, then
from octavo_documents.layout.typesetter import Formula

_NAME = re.compile(rb"/([A-Za-z]+\d+)(?=[ /\n])")


def packed(pdf: pikepdf.Pdf, content: bytes, entries: Dictionary | None = None) -> pikepdf.Stream:
    """Compressed at once, since every new stream stays in memory until the file is saved."""
    return pdf.make_stream(zlib.compress(content), entries, Filter=Name.FlateDecode)


def paint(pdf: pikepdf.Pdf, page: pikepdf.Page, matrix: Matrix, content: bytes) -> None:
    page.contents_add(packed(pdf, b"q %b cm\n%b\nQ\n" % (operands(matrix).encode(), content)))


def _merge(pdf: pikepdf.Pdf, page: pikepdf.Page, matrix: Matrix, content: bytes, resources: pikepdf.Object) -> None:
    """Not as a form: viewers tell which way a page's lines run from its own text, and then break searches wrongly."""
    own, prefix, names = (
        page.obj.Resources,
        f"Octavo{len(page.obj.Contents) if isinstance(page.obj.Contents, Array) else 0}",
        set(),
    )
    for kind, added in resources.items():
        if isinstance(added, Dictionary):
            known = own.get(kind)
            entries = dict(known.items()) if isinstance(known, Dictionary) else {}
            own[kind] = Dictionary(entries | {f"/{prefix}{name[1:]}": value for name, value in added.items()})
            names |= {name.encode() for name in added.keys()}  # noqa: SIM118
    paint(pdf, page, matrix, _NAME.sub(lambda it: b"/" + prefix.encode() + it[1] if it[0] in names else it[0], content))


def draw_typeset(pdf: pikepdf.Pdf, page: pikepdf.Page, typeset: pikepdf.Page, matrix: Matrix) -> None:
    _merge(pdf, page, matrix, typeset.obj.Contents.read_bytes(), pdf.copy_foreign(typeset.obj.Resources))


def draw_formula(pdf: pikepdf.Pdf, page: pikepdf.Page, formula: Formula, to_page: Matrix) -> None:
    zone, scale = formula.zone, formula.scale
    assert zone.drawing
    colour = operands(byte / 255 for byte in bytes.fromhex(formula.colour[1:]))
    moved = (scale, 0, 0, scale, formula.x - scale * zone.left, formula.y - scale * zone.baseline)
    content = "\n".join([f"{colour} rg", *zone.drawing.content]).encode()
    _merge(
        pdf,
        page,
        then(then(zone.drawing.matrix, moved), to_page),
        content,
        Dictionary(Font=Dictionary(zone.drawing.fonts)),
    )
