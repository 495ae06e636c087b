"""Books in and out. Each file is parsed in a child process, so that no file can take a service down."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from octavo_documents.model import (
    FORMATS,
    MEDIA_TYPES,
    Cover,
    Document,
    Fit,
    Page,
    Report,
    Unreadable,
    Written,
    unknown_format,
)
from octavo_documents.omissions import Omission
from octavo_documents.publication import Printed, Publication

__all__ = ["FORMATS", "Cover", "Document", "Fit", "Page", "Report", "Unreadable", "Written", "read", "write"]
_FEW_SCANS = 5
"""A typed book often has a plate or two, and is not read a second time for those."""


def read(
    path: Path,
    *,
    name: str,
    language: str | None = None,
    notes: Path | None = None,
    encoding: str | None = None,
    include: Sequence[str] = (),
    admit_ocr: Callable[[int], None] | None = None,
) -> Document:
    """Cut a book into pages of segments, and prove that it can be written back.

    `Unreadable` means that the file is at fault; any other exception, that a later try may succeed. `name` is only
    the title of last resort. `notes` is created, and records how the file was read: keep it, and hand it to `write`.
    `encoding` is that of a text file. `include` names kinds of omission to translate after all.
    `admit_ocr` is told how many pages need OCR, if more than a few do, and may raise to refuse them.
    """
    from octavo_documents import sandbox  # the child imports this module too, and should not pay for settings

    how = {
        "path": path,
        "name": name,
        "language": language,
        "notes": notes,
        "encoding": encoding,
        "include": list(include),
    }
    found = sandbox.run("read", **how, most_new_scans=admit_ocr and _FEW_SCANS)
    if admit_ocr and "ocr_needed" in found:
        admit_ocr(found["ocr_needed"])
        found = sandbox.run("read", **how)
    cover = found["cover"]
    return Document(
        format=found["format"],
        title=found["title"],
        language=found["language"],
        chapters=found["chapters"],
        pages=[Page(chapter, segments) for chapter, segments in found["pages"]],
        cover=Cover(cover[0], base64.b64decode(cover[1])) if cover else None,
        report=Report.from_json(found["report"]),
    )


def write(
    path: Path,
    out: Path,
    *,
    name: str,
    source_language: str,
    target_language: str,
    pages: Sequence[tuple[list[str], list[str] | None]],
    format: str | None = None,
    bilingual: bool = False,
    notes: Path | None = None,
    layout: str | None = None,
    publication: Publication | None = None,
    cover: Path | None = None,
    trim: str | None = None,
) -> Written:
    """Write the book at `path` to `out`, given each page's source segments and their translation, if it has one.

    No translation is ever left out: if one has no place in the file, this raises `Unreadable` with the code `UNPLACED`.
    With the `layout` "original", a PDF keeps its own pages. With a `publication` the file is an edition of its own, which
    may have a `cover`, and with a `trim` it is a PDF for print.
    """
    from octavo_documents import sandbox

    if format is not None and format not in MEDIA_TYPES:
        raise unknown_format()
    written = sandbox.run(
        "write",
        path=path,
        out=out,
        name=name,
        source_language=source_language,
        target_language=target_language,
        pages=pages,
        format=format,
        bilingual=bilingual,
        notes=notes,
        layout=layout,
        publication=publication and asdict(publication),
        cover=cover,
        trim=trim,
    )
    left_out = [Omission(**omission) for omission in written["left_out"]]
    fit, printed = written.get("fit"), written.get("printed")
    return Written(
        written["extension"], written["media_type"], left_out, fit and Fit(**fit), printed and Printed(**printed)
    )
