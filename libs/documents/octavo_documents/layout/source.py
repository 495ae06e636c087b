"""The customer's PDF, which is only read: its pages, and what it says of the whole book."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pikepdf
from pikepdf import Dictionary

from octavo_documents.layout.output import Copier, Output, Value, string
from octavo_documents.limits import damaged

_INHERITED = ("/Resources", "/MediaBox", "/CropBox", "/Rotate")
_DEEPEST_TREE = 100
_PAGES_PER_OPENING = 96
"""qpdf keeps what it has parsed until the file is closed."""
_MOST_BOOKMARKS = 50_000
# These describe, picture or sign the source's text.
_OF_THE_OLD_TEXT = ("/StructTreeRoot", "/MarkInfo", "/Metadata", "/Perms", "/PieceInfo", "/Thumb")


def opened(path: Path) -> pikepdf.Pdf:
    try:
        return pikepdf.open(path, inherit_page_attributes=False)  # which would parse every page
    except pikepdf.PdfError:
        raise damaged("its pages can be shown, but not changed") from None


class Source(Copier):
    """Its pages and their list are written anew, so a reference to one of them copies nothing."""

    def __init__(self, pdf: pikepdf.Pdf, path: Path, output: Output) -> None:
        super().__init__(pdf, output)
        self._path, self._keys = path, [page.obj.objgen for page in pdf.pages]
        self.root, self.tree, *self.pages = (output.reserve() for _ in range(len(self._keys) + 2))
        """Their numbers in the output."""
        keys = [pdf.Root.objgen, pdf.Root.Pages.objgen, *self._keys]
        self._numbers |= zip(keys, (self.root, self.tree, *self.pages), strict=True)
        self._pages_read = set(range(len(self._keys)))

    def release(self) -> None:
        """Call when none of its objects is in use."""
        if len(self._pages_read) >= _PAGES_PER_OPENING:
            self.pdf.close()
            self.pdf, self._pages_read = opened(self._path), set()

    def page(self, number: int) -> pikepdf.Page:
        self._pages_read.add(number)
        found = self.pdf.get_object(self._keys[number])
        # qpdf makes up an object for a page that is listed twice, and repairs one of no type, as it lists them.
        return (
            pikepdf.Page(found)
            if isinstance(found, Dictionary) and found.get("/Type") == "/Page"
            else self.pdf.pages[number]
        )

    def catalogue(self, translate: Callable[[str], str | None]) -> dict[str, Value]:
        waiting, seen = [self.pdf.Root.get("/Outlines")], set[tuple[int, int]]()
        while waiting and len(seen) < _MOST_BOOKMARKS:
            if isinstance(item := waiting.pop(), Dictionary) and item.objgen not in seen:
                seen.add(item.objgen)
                waiting += [item.get("/First"), item.get("/Next")]
                if isinstance(title := item.get("/Title"), pikepdf.String) and (translation := translate(str(title))):
                    item.Title = translation
        return self.entries(self.pdf.Root, without=("/Pages", *_OF_THE_OLD_TEXT))

    def information(self, title: str) -> dict[str, Value]:
        return self.entries(self.pdf.trailer.get("/Info")) | {"/Title": string(title)}


def attributes(page: pikepdf.Page) -> dict[str, Any]:
    """A page's entries, with those that it inherits."""
    found = {key: value for key, value in page.obj.items() if key not in ("/Parent", *_OF_THE_OLD_TEXT)}
    node: object = page.obj
    for _ in range(_DEEPEST_TREE):
        if not isinstance(node, Dictionary):
            break
        found = {key: node[key] for key in _INHERITED if key in node} | found
        node = node.get("/Parent")
    return found
