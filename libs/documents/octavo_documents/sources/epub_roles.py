"""Which pages of an EPUB are its cover, its title page, its imprint and the rest of its front matter."""

import re

from octavo_documents.markup import Element, all_text
from octavo_documents.sources.html_text import picture_address
from octavo_documents.sources.html_writing import EPUB_TYPE

# By EPUB 3's terms, and by the types in EPUB 2's guide.
_ROLES = {
    "cover": "cover",
    **dict.fromkeys(("titlepage", "title-page"), "title"),
    "halftitlepage": "half_title",
    **dict.fromkeys(("copyright-page", "imprint"), "imprint"),
    "toc": "contents",
    **dict.fromkeys(("dedication", "epigraph"), "dedication"),
    **dict.fromkeys(("frontmatter", "foreword", "preface"), "front"),
}
# An edition may replace such a page, so one that holds more than that is not taken for it.
_MOST_CHARACTERS = {"cover": 200, "title": 600, "half_title": 300, "imprint": 3000, "dedication": 1500}
_NAMES = {"cover": re.compile(r"(?i)(?<![a-z])cover[^/]*$"), "title": re.compile(r"(?i)(?<![a-z])title[^/]*$")}
_FIRST_PAGES = 4


def _length(element: Element) -> int:
    return len("".join(all_text(element).split()))


def mostly_links(root: Element) -> bool:
    linked = sum(len(all_text(link).strip()) for link in root.iter("{*}a"))
    return linked > len(" ".join(all_text(root).split())) / 2


def roles(pages: dict[str, Element], guide: dict[str, str]) -> dict[str, str]:
    """`pages` is the spine, and `guide` has the type of each page that the package's guide names."""
    found = {}
    for index, (name, root) in enumerate(pages.items()):
        if (body := root.find("{*}body")) is None:
            continue
        sections = body.findall("{*}*")
        holders = [body, *sections * (len(sections) == 1)]
        terms = {guide.get(name), *(term for it in holders for term in it.get(EPUB_TYPE, "").split())}
        if index < _FIRST_PAGES and picture_address(body):
            terms |= {"titlepage" if role == "title" else role for role, its in _NAMES.items() if its.search(name)}
        for role in (role for term, role in _ROLES.items() if term in terms):
            if mostly_links(body) if role == "contents" else _length(body) <= _MOST_CHARACTERS.get(role, 10**9):
                found[name] = role
                break
    return found
