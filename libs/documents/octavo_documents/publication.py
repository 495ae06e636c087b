"""What makes a translation an edition of its own: its metadata, its front pages and its size in print."""

from dataclasses import dataclass, field, replace
from typing import Literal

Review = Literal["none", "part", "all"]
TRIMS = {
    "5x8": (5, 8),
    "5.06x7.81": (5.06, 7.81),
    "5.25x8": (5.25, 8),
    "5.5x8.5": (5.5, 8.5),
    "a5": (5.83, 8.27),
    "6x9": (6, 9),
    "6.14x9.21": (6.14, 9.21),
    "6.69x9.61": (6.69, 9.61),
    "7x10": (7, 10),
    "7.44x9.69": (7.44, 9.69),
    "7.5x9.25": (7.5, 9.25),
    "8x10": (8, 10),
    "8.5x11": (8.5, 11),
    "a4": (8.27, 11.69),
}
"""Width and height in inches."""
DEFAULT_TRIM = "6x9"


@dataclass(frozen=True, slots=True)
class Details:
    """What a book's file says of itself. The first four are translated, as far as their pages are."""

    title: str = ""
    subtitle: str = ""
    description: str = ""
    subjects: list[str] = field(default_factory=list)
    author: str = ""
    original_title: str = ""
    identifier: str = ""
    publisher: str = ""
    rights: str = ""
    has_cover: bool = False
    title_page_is_picture: bool = False


@dataclass(frozen=True, slots=True)
class Publication:
    identifier: str
    """A URN that stays the same. An ISBN takes its place."""
    published: str
    """A date."""
    modified: str
    """A time in UTC, to the second."""
    review: Review = "none"
    """How much of the translation people have reviewed."""
    title: str | None = None
    """None, here and in the next four, leaves what the file says."""
    subtitle: str | None = None
    description: str | None = None
    subjects: list[str] | None = None
    author: str | None = None
    isbn: str = ""
    print_isbn: str = ""
    publisher: str = ""
    translator: str = ""
    rights: str = ""
    contents_title: str = ""
    plain_cover: bool = False
    title_page: bool = False
    imprint: bool = False
    vertical: bool = False
    right_hand_chapters: bool = True

    @property
    def unique_identifier(self) -> str:
        return f"urn:isbn:{self.isbn}" if self.isbn else self.identifier

    def over(self, source: Details) -> Details:
        names = ("title", "subtitle", "description", "subjects", "author")
        return replace(source, **{name: own for name in names if (own := getattr(self, name)) is not None})


@dataclass(frozen=True, slots=True)
class Printed:
    """How a PDF for print came out."""

    pages: int
    gutter_inches: float
    coarse_pictures: list[tuple[int, int]]
    """The page of the file that each is on, from 1, and its pixels to an inch."""
