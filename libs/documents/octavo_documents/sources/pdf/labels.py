"""Running heads and bookmarks. Only a download in the PDF's own pages has a place for their translations."""

import re
from collections import Counter
from collections.abc import Iterator

from octavo_documents.passage import Passage, label
from octavo_documents.reading import Reading
from octavo_documents.sources.pdf.page import Line, Sheet

_NUMBER = re.compile(r"\d{1,4}|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})")
_ADDRESS = re.compile(r"(?:https?|file)://\S+|www\.\S+")


def running_heads(sheets: list[Sheet], reading: Reading) -> Iterator[Line]:
    """Without the page's number at either end, which stays as it is. A number that repeats, such as a year, is not that."""
    lines = [line for sheet in sheets for line in sheet.heads if not _ADDRESS.fullmatch(line.text)]
    counts = Counter(line.text for line in lines)
    repeated = set(reading.surveyed("heads", lambda: [text for text, count in counts.items() if count > 1]))
    for line in lines:
        words = list(line.words)
        for end in () if line.text in repeated else (0, -1):
            if words and words[end].spaced and _NUMBER.fullmatch(words[end].text):
                del words[end]
                if words and not any(map(str.isalnum, words[end].text)):
                    del words[end]  # a dash or a bar beside the number
        if words:
            yield Line(words)


def with_labels(passages: list[Passage], texts: list[tuple[int, str]]) -> list[Passage]:
    """Adds each text once, to the page where it first stands, or else the last before it that has text."""
    waiting: dict[str, int] = {}
    for page, text in sorted(texts, key=lambda pair: pair[0]):
        waiting.setdefault(text, page)
    queue, merged = list(waiting.items())[::-1], []
    for passage, following in zip(passages, [*passages[1:], None], strict=False):
        merged.append(passage)
        while queue and (following is None or queue[-1][1] < (following.page or 0)):
            merged.append(added := label(queue.pop()[0], lambda _: None))
            added.page = passage.page
    return merged
