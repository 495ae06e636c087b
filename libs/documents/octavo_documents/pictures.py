"""Pictures from a book, made safe to show and to set in any format."""

import io

from PIL import Image

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF")  # not EPS, for which Pillow would start Ghostscript
_BROKEN = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)
_THUMBNAIL = (480, 720)


def _flattened(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def encoded(image: Image.Image, format: str) -> bytes:
    out = io.BytesIO()
    image.save(out, format, quality=85)
    return out.getvalue()


def thumbnail(content: bytes) -> bytes | None:
    """Always a JPEG of our own making, since a cover is shown in the customer's browser."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            image.thumbnail(_THUMBNAIL, reducing_gap=1.0)
            return encoded(_flattened(image), "JPEG")
    except _BROKEN:
        return None
