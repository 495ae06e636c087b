"""Writes a translated book: in its own format, in another, or for print."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from octavo_documents.book import Book
from octavo_documents.limits import Limits
from octavo_documents.model import FORMATS, MEDIA_TYPES, NO_FONT, Unreadable, Written, unknown_format
from octavo_documents.omissions import Omission, summarised
from octavo_documents.publishing.front import Front

if TYPE_CHECKING:
    from octavo_documents.editions.edition import Edition
    from octavo_documents.pictures import Raster


@contextmanager
def published_pdf(out: Path, front: Front | None, *, for_print: bool = False) -> Iterator[Path]:
    """Where to write a PDF, which then goes to `out` with its metadata."""
    if not front:
        yield out
        return
    from octavo_documents.publishing import properties

    with TemporaryDirectory() as folder:
        yield (draft := Path(folder, "draft"))
        with out.open("wb") as file:
            properties.publish_pdf(draft, file, front, front.own.print_isbn if for_print else front.own.isbn)


@dataclass(frozen=True)
class Writing:
    book: Book
    limits: Limits
    front: Front | None
    """With none, the file keeps the source's metadata."""
    cover: Path | None

    def as_format(self, format: str | None, out: Path) -> Written:
        try:
            return self._written(format or self.book.format, out)
        except Unreadable as error:
            if format or error.code != NO_FONT:
                raise
            return self._written("epub", out)  # what was paid for must be delivered somehow

    def for_print(self, trim: str, out: Path) -> Written:
        from octavo_documents.editions import printing

        assert self.front
        edition, lost = self._edition("pdf", {"cover", "half_title", "title", "contents"})
        with published_pdf(out, self.front, for_print=True) as draft, draft.open("wb") as file:
            printed = printing.write(edition, self.front, trim, file)
        return Written("pdf", MEDIA_TYPES["pdf"], lost, printed=printed)

    def _written(self, format: str, out: Path) -> Written:
        lost: list[Omission] = []
        if not self._in_place(format) and format not in FORMATS:
            raise unknown_format()
        drafting = published_pdf(out, self.front) if format == "pdf" else self._draft(format, out)
        with drafting as draft, draft.open("wb") as file:
            if self._in_place(format):
                self.book.save(file)
            else:
                edition, lost = self._edition(format, set())
                edition.write(format, file)
        return Written(format, MEDIA_TYPES[format], lost)

    def _in_place(self, format: str) -> bool:
        """EPUB 2 cannot say that its pages turn the other way, as those of vertical text do."""
        needs_version_3 = format == "epub" and self.front and self.front.own.vertical
        is_old = not getattr(self.book, "version_3", True)
        return format == self.book.format and self.book.keeps_file and not (needs_version_3 and is_old)

    def _edition(self, format: str, replaced: set[str]) -> tuple["Edition", list[Omission]]:
        from octavo_documents.editions.edition import Edition
        from octavo_documents.editions.losses import losses

        if self.front and format in ("epub", "pdf"):
            own = self.front.own
            chosen = {"cover": self.cover or own.plain_cover, "title": own.title_page, "imprint": own.imprint}
            replaced |= {role for role, wanted in chosen.items() if wanted}
        edition = Edition(self.book, self.limits, self.front, replaced)
        return edition, summarised(losses(self.book, edition, format))

    @contextmanager
    def _draft(self, format: str, out: Path) -> Iterator[Path]:
        """Where to write the file, which is then published to `out`."""
        if not (front := self.front) or format not in ("epub", "docx"):
            yield out
            return
        from octavo_documents.publishing import epub, properties

        with TemporaryDirectory() as folder:
            yield (draft := Path(folder, "draft"))
            with out.open("wb") as file:
                if format == "epub":
                    roles = self.book.roles if self._in_place(format) else {}
                    epub.publish(draft, file, self.limits, front, self._cover(front), roles)
                else:
                    properties.publish_docx(draft, file, self.limits, front)

    def _cover(self, front: Front) -> "Raster | None":
        """None leaves an EPUB's own."""
        if self._in_place("epub") and not self.cover and not front.own.plain_cover:
            return None
        from octavo_documents.pictures import raster
        from octavo_documents.publishing import covers
        from octavo_programs import DownloadFailed

        if self.cover:
            return covers.checked(self.cover.read_bytes())
        if front.own.plain_cover:
            return covers.plain(front)
        if front.details.has_cover and (own := raster(self.book.cover() or b"", self.limits)):
            return own
        with suppress(Unreadable, DownloadFailed):  # a lack of fonts must not hold up a book that asked for no cover
            return covers.plain(front)
        return None
