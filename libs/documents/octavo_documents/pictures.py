"""Pictures from a book, made safe to show and to set in any format."""

import io
from dataclasses import dataclass

from PIL import Image

from octavo_documents.limits import Limits
from octavo_documents.markup import Tree, parse_xml
from octavo_documents.model import Unreadable
from octavo_documents.svg import is_svg, length_points

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF")  # not EPS, for which Pillow would start Ghostscript
BROKEN = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)
_THUMBNAIL = (480, 720)
_DRAWN_POINTS = 500


def _flattened(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def encoded(image: Image.Image, format: str) -> bytes:
    out = io.BytesIO()
    image.save(out, format, quality=85)
    return out.getvalue()


def thumbnail(content: bytes, limits: Limits) -> bytes | None:
    """Always a JPEG of our own making, since a cover is shown in the customer's browser."""
    try:
        with Image.open(io.BytesIO(_pixels(content, limits)), formats=_FORMATS) as image:
            image.thumbnail(_THUMBNAIL, reducing_gap=1.0)
            return encoded(_flattened(image), "JPEG")
    except BROKEN:
        return None


@dataclass(frozen=True, slots=True)
class Raster:
    content: bytes
    extension: str
    """png or jpeg, which every format can hold."""
    width: int
    height: int
    stated_points: float | None = None

    @property
    def points(self) -> float:
        """Its own width: what its file says, or else that of its pixels on a screen."""
        return self.stated_points or self.width * 0.75


def raster(content: bytes, limits: Limits) -> Raster | None:
    """None for a picture that cannot be drawn."""
    points = _svg_points(content, limits) if is_svg(content) else None
    content = _pixels(content, limits)
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            image.load()
            if not points and (ppi := float(image.info.get("dpi", (0,))[0])) > 100:  # 72 and 96 are only defaults
                points = 72 * image.width / ppi
            if image.format == "PNG" or (image.format == "JPEG" and image.mode != "CMYK" and content[6:10] == b"JFIF"):
                return Raster(content, image.format.lower(), *image.size, points)
            format = "JPEG" if image.format in ("JPEG", "MPO", "WEBP") else "PNG"
            return Raster(encoded(_flattened(image), format), format.lower(), *image.size, points)
    except BROKEN:
        return None


def opaque(picture: Raster) -> bytes:
    with Image.open(io.BytesIO(picture.content), formats=_FORMATS) as image:
        return encoded(_flattened(image), "PNG") if image.has_transparency_data else picture.content


def _svg_points(svg: bytes, limits: Limits) -> float:
    try:
        root = parse_xml(svg, limits).root
    except Unreadable:
        return _DRAWN_POINTS
    box = root.get("viewBox", "").replace(",", " ").split()
    return length_points(root.get("width", "")) or length_points(box[2] if len(box) == 4 else "") or _DRAWN_POINTS


def _pixels(content: bytes, limits: Limits) -> bytes:
    return _drawn(content, limits) if is_svg(content) else content


def _drawn(svg: bytes, limits: Limits) -> bytes:
    import typst

    page = b"#set page(width: auto, height: auto, margin: 0pt, fill: none)\n#let svg = bytes(sys.inputs.svg)\n"
    page += (
        b"#context { let s = measure(image(svg)); image(svg, width: s.width * (500pt / calc.max(s.width, s.height))) }"
    )
    try:
        tree = parse_xml(svg, limits)
        for element in tree.root.iter("{*}*"):
            for name, address in element.items():
                if name.endswith("href") and not address.startswith(("#", "data:image/png", "data:image/jp")):
                    del element.attrib[name]
        inputs = {"svg": Tree(tree.root).xml().decode()}
        drawn = typst.compile(page, format="png", ppi=300, sys_inputs=inputs, ignore_system_fonts=True)
    except (typst.TypstError, Unreadable):
        return b""
    return drawn if isinstance(drawn, bytes) else b""
