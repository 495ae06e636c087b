"""The bilingual form: each page is widened, and its source is drawn beside it."""

from octavo_documents.layout.canvas import Canvas
from octavo_documents.layout.geometry import Box, inverse, operands, reading_matrix
from octavo_documents.layout.output import Stream, Value

_BOXES = ("/CropBox", "/BleedBox", "/TrimBox", "/ArtBox")


def widened(source: Canvas, translation: Canvas, box: Box, turns: int, *, on_right: bool) -> dict[str, Value]:
    """The translation keeps its coordinates, so that links and bookmarks still lead to it."""
    shown = reading_matrix(box, turns)
    a, b, *_ = inverse(shown)
    distance = box.through(shown).width * (1 if on_right else -1)
    shift = (1, 0, 0, 1, a * distance, b * distance)
    beside = box.through(shift)
    entries = {key: value for key, value in translation.entries().items() if key not in _BOXES}

    def form(page: Canvas) -> Stream:
        own: dict[str, Value] = {
            "/Type": b"/XObject",
            "/Subtype": b"/Form",
            "/BBox": box,
            "/Resources": page.resources(),
        }
        return Stream(page.content(), own | {key: entries[key] for key in entries.keys() & {"/Group"}})

    return entries | {
        "/Resources": {"/XObject": {"/Source": form(source), "/Translation": form(translation)}},
        "/Contents": Stream(f"q {operands(shift)} cm /Source Do Q /Translation Do".encode()),
        "/MediaBox": (*map(min, box[:2], beside[:2]), *map(max, box[2:], beside[2:])),
    }
