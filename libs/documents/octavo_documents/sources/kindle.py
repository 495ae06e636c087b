"""The EPUB that the converter makes of a Kindle book. It is full of Kindle's own markup, so it is set anew."""

from octavo_documents.archive import Archive
from octavo_documents.editions.losses import without_place
from octavo_documents.limits import Limits
from octavo_documents.omissions import Finding
from octavo_documents.reading import Reading
from octavo_documents.sources.epub import Epub
from octavo_segments import plain


class Kindle(Epub):
    keeps_file = False

    def __init__(self, archive: Archive, limits: Limits, reading: Reading) -> None:
        """A label that no download would show, such as the description, is not translated or charged."""
        super().__init__(archive, limits, reading)
        unshown = {segment.source for segment in without_place(self, self.blocks())}
        dropped = {p for p in self.passages if p.label and p.segments and all(s.source in unshown for s in p.segments)}
        labels = [passage for passage in self.passages if passage in dropped]
        self.passages = [passage for passage in self.passages if passage not in dropped]
        self._dropped = dict.fromkeys((plain(segment.source) for label in labels for segment in label.segments), "")
        self.left_out = [Finding("converted", "Outside the text", text) for text in self._dropped]

    def kept_texts(self) -> dict[str, str]:
        return self._dropped
