"""What is left to do before a book is published."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from octavo_documents.editions.paperback import FEWEST_PAGES, FINE_PPI, MOST_PAGES
from octavo_documents.publication import Details, Printed, Publication

_SMALLEST_COVER, _GOOD_COVER = (625, 1000), (1600, 2560)
_PLACES_LISTED = 8
_OPEN = {"doubt": "open doubt", "comment": "open comment", "alternative": "undecided alternative"}
_METADATA = {
    "author": (True, "The book has no author."),
    "description": (False, "The book has no description. Shops ask for one."),
    "publisher": (False, "The book has no publisher."),
    "rights": (False, "The book has no statement of rights."),
    "print_isbn": (False, "The paperback has no ISBN. KDP and IngramSpark can give it one."),
}


class Finding(NamedTuple):
    kind: str
    blocking: bool
    message: str


@dataclass(frozen=True)
class Facts:
    untranslated: int
    unapproved: int
    open_items: Mapping[str, int]
    own: Publication
    source: Details
    cover: Literal["uploaded", "plain", "source"]
    cover_size: tuple[int, int]
    has_words: bool
    """Whether Octavo's own words for the contents and the imprint exist in the book's language."""
    printed: Printed
    epub_errors: int
    epub_warnings: int


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def findings(facts: Facts) -> list[Finding]:
    """Those that block come first."""
    found = (*_text(facts), *_metadata(facts), *_front(facts), *_files(facts))
    return sorted(found, key=lambda finding: not finding.blocking)


def _text(facts: Facts) -> Iterator[Finding]:
    if facts.untranslated:
        yield Finding("untranslated", True, f"The book has {_count(facts.untranslated, 'untranslated page')}.")
    for kind, noun in _OPEN.items():
        if count := facts.open_items.get(kind):
            yield Finding(kind, True, f"The book has {_count(count, noun)}.")
    if facts.unapproved:
        message = f"Nobody has approved {_count(facts.unapproved, 'page')}. The metadata says how much people reviewed."
        yield Finding("unapproved", False, message)


def _metadata(facts: Facts) -> Iterator[Finding]:
    details = facts.own.over(facts.source)
    for name, (blocking, message) in _METADATA.items():
        if not getattr(details if name in ("author", "description") else facts.own, name):
            terms = " The source has one, and its terms may bind you." * bool(name == "rights" and facts.source.rights)
            yield Finding(f"no_{name}", blocking, message + terms)
    if details.title == details.original_title and facts.own.title is None:
        yield Finding("source_title", False, "The title is the source's. Check that it is the one you want.")


def _front(facts: Facts) -> Iterator[Finding]:
    if facts.cover == "source":
        yield Finding(
            "source_cover", False, "The cover is the source's, with its words. Upload one, or take the plain one."
        )
    width, height = facts.cover_size
    if width < _GOOD_COVER[0] and height < _GOOD_COVER[1]:
        too_small = width < _SMALLEST_COVER[0] or height < _SMALLEST_COVER[1]
        message = f"The cover has {width:,} by {height:,} pixels. KDP needs 625 by 1,000, and advises 1,600 by 2,560."
        yield Finding("small_cover", too_small, message)
    if facts.source.title_page_is_picture and not facts.own.title_page:
        message = "The e-book's title page has a picture, whose words are not translated. Choose a typeset title page."
        yield Finding("picture_title_page", False, message)
    if not facts.has_words:
        message = "The labels of the imprint, and the heading of the contents unless you give one, are in English."
        yield Finding("english_labels", False, message)


def _files(facts: Facts) -> Iterator[Finding]:
    if coarse := facts.printed.coarse_pictures:
        places = ", ".join(f"{page} ({ppi})" for page, ppi in coarse[:_PLACES_LISTED])
        message = f"The print PDF has {_count(len(coarse), 'picture')} with fewer than {FINE_PPI} pixels to an inch."
        yield Finding(
            "coarse_pictures", False, f"{message} Pages of the file: {places}{', …' * (len(coarse) > _PLACES_LISTED)}."
        )
    if not FEWEST_PAGES <= (pages := facts.printed.pages) <= MOST_PAGES:
        remedy = "Choose a larger size, or make two volumes." if pages > MOST_PAGES else "A smaller size gives more."
        yield Finding("page_count", False, f"The paperback has {pages:,} pages, and KDP binds 24 to 828. {remedy}")
    if facts.epub_errors:
        yield Finding(
            "epubcheck", True, f"epubcheck finds {_count(facts.epub_errors, 'error')}, for which shops refuse an EPUB."
        )
    elif facts.epub_warnings:
        yield Finding("epubcheck", False, f"epubcheck has {_count(facts.epub_warnings, 'warning')} for the EPUB.")
