"""The limits on one book, and the refusals that go with them."""

from dataclasses import dataclass

from octavo_documents.model import Unreadable

PAGE_CHARACTERS = 1800
SPLIT = "Split it into volumes and upload each one."


@dataclass(slots=True)
class Limits:
    max_bytes: int
    max_unpacked_bytes: int
    max_markup_bytes: int
    max_files: int
    max_pages: int
    max_scanned_pages: int
    max_depth: int
    memory_bytes: int
    cpu_seconds: int
    wall_seconds: int
    characters_seen: int = 0
    markup_seen: int = 0
    embedded_seen: int = 0

    def check_pages(self, count: int) -> None:
        if count > self.max_pages:
            raise Unreadable("too_long", f"This book has more than {self.max_pages:,} pages, the limit. {SPLIT}")

    def count_text(self, characters: int) -> None:
        """Refuses an overlong book before the slow work of cutting it into segments."""
        self.characters_seen += characters
        self.check_pages(self.characters_seen // PAGE_CHARACTERS)

    def count_markup(self, size: int) -> None:
        self.markup_seen += size
        if self.markup_seen > self.max_markup_bytes:
            raise too_large("This book's text and markup take", self.max_markup_bytes)

    def count_embedded(self, size: int) -> None:
        """A file inside the book may hold more files, even itself."""
        self.embedded_seen += size
        if self.embedded_seen > self.max_unpacked_bytes:
            raise too_large("This book unpacks to", self.max_unpacked_bytes)

    def too_deep(self) -> Unreadable:
        return Unreadable(
            "too_deep",
            f"This book's markup nests more than {self.max_depth} levels deep. "
            "Convert it or save it again with a program such as Calibre or Word, and upload the new file.",
        )


def too_large(subject: str, limit_bytes: int) -> Unreadable:
    limit = f"{limit_bytes / 2**20:,.4g} MB"
    return Unreadable("too_large", f"{subject} more than {limit}, the limit. Shrink its pictures, or split it up.")


def too_complex(what: str) -> Unreadable:
    return Unreadable("too_complex", f"This book needs more {what} than one book may take. {SPLIT}")


def damaged(cause: str) -> Unreadable:
    return Unreadable("damaged", f"This file is damaged: {cause}. Download or save it again, and upload the new copy.")


def locked() -> Unreadable:
    return Unreadable("password", "This file is locked with a password. Save a copy without one, and upload that.")


def protected() -> Unreadable:
    return Unreadable(
        "drm", "This book is encrypted with DRM. Get a DRM-free copy from its publisher, and upload that."
    )
