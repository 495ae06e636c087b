"""The bilingual form: each page is widened, and its source is drawn beside it."""

import pikepdf
from pikepdf import Array, Dictionary, Name

from octavo_documents.layout.drawing import packed
from octavo_documents.layout.geometry import Box, inverse, operands, reading_matrix


def as_form(pdf: pikepdf.Pdf, page: pikepdf.Page, box: Box) -> pikepdf.Object:
    """What the page shows now, in its own coordinates."""
    contents = page.obj.get("/Contents", Array())
    streams = contents.as_list() if isinstance(contents, Array) else [contents]
    form = packed(pdf, b"\n".join(it.read_bytes() for it in streams if isinstance(it, pikepdf.Stream)))
    form.Type, form.Subtype, form.BBox = Name.XObject, Name.Form, Array(box)
    form.Resources = page.obj.get("/Resources", Dictionary())
    if "/Group" in page.obj:
        form.Group = page.obj.Group
    return form


def widen(
    pdf: pikepdf.Pdf, page: pikepdf.Page, box: Box, source: pikepdf.Object, turns: int, *, on_right: bool
) -> None:
    """The translation keeps its coordinates, so that links and bookmarks still lead to it."""
    shown = reading_matrix(box, turns)
    a, b, *_ = inverse(shown)
    distance = box.through(shown).width * (1 if on_right else -1)
    shift = (1, 0, 0, 1, a * distance, b * distance)
    page.obj.Resources = Dictionary(XObject=Dictionary(Source=source, Translation=as_form(pdf, page, box)))
    page.obj.Contents = pdf.make_stream(f"q {operands(shift)} cm /Source Do Q /Translation Do".encode())
    beside = box.through(shift)
    page.obj.MediaBox = Array([*map(min, box[:2], beside[:2]), *map(max, box[2:], beside[2:])])
    for name in ("/CropBox", "/BleedBox", "/TrimBox", "/ArtBox"):
        if name in page.obj:
            del page.obj[name]
