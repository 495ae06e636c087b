"""An edition's cover: the customer's, the source's, or a plain typographic one."""

import io
import json
import zlib
from pathlib import Path

import typst
from PIL import ExifTags, Image, ImageOps

from octavo_documents import pictures
from octavo_documents.editions.fonts import fonts_for, typst_language
from octavo_documents.model import Unreadable
from octavo_documents.publishing.front import Front

_COLOURS = ("#1f3d36", "#23334d", "#54242a", "#3a2d47", "#2e2c29", "#1d4250")
_MOST_PIXELS = 60_000_000


def plain(front: Front) -> pictures.Raster:
    """1,600 by 2,560 pixels, as shops ask. An author's books share a colour."""
    lines = front.title_page()
    folders, families = fonts_for("".join(lines.values()), front.languages.target)
    colour = _COLOURS[zlib.crc32((lines["author"] or lines["title"]).encode()) % len(_COLOURS)]
    cover = lines | {"fonts": families, "language": typst_language(front.languages.target), "colour": colour}
    drawn = typst.compile(
        Path(__file__).with_name("cover.typ").read_bytes(),
        format="png",
        ppi=320,
        font_paths=typst.Fonts(False, True, list(folders)),
        sys_inputs={"cover": json.dumps(cover)},
    )
    assert isinstance(drawn, bytes)
    with Image.open(io.BytesIO(drawn)) as image:
        return pictures.Raster(pictures.encoded(image.convert("RGB"), "JPEG"), "jpeg", *image.size)


def checked(content: bytes) -> pictures.Raster:
    """An uploaded cover stays as it is, unless reading apps would show it turned or in wrong colours."""
    try:
        with Image.open(io.BytesIO(content), formats=("JPEG", "PNG")) as image:
            if image.width * image.height > _MOST_PIXELS:
                raise Unreadable("too_large", "This cover has over 60 million pixels. Save it at 1,600 by 2,560.")
            image.load()
            if image.mode != "CMYK" and image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
                return pictures.Raster(content, "png" if image.format == "PNG" else "jpeg", *image.size)
            upright = ImageOps.exif_transpose(image).convert("RGB")
            return pictures.Raster(pictures.encoded(upright, "JPEG"), "jpeg", *upright.size)
    except pictures.BROKEN:
        raise Unreadable("bad_cover", "A cover must be a whole JPEG or PNG file. Save it as one of those.") from None
