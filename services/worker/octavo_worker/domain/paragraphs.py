"""A segment as plain sentences for a model that cannot read tags, and back again."""

import re

from octavo_segments import TAG, plain
from octavo_translation import markup
from octavo_translation.sentences import sentences, within
from octavo_worker.domain.alignment import Aligned, Paragraph

# Small models drop clauses from longer sentences, and the longest of a batch sets its time.
_LONGEST_SENTENCE = 200
_NOTE_MARK = re.compile(r"(?<=\S)<m(\d+)>(?:</?m\d+/?>|[\d*†‡§¶↩\[\]()]){1,12}?</m\1>(?!\w)")
_EMPTY_TAG = re.compile(r"<m(\d+)/>")


class Source:
    def __init__(self, segment: str) -> None:
        self._notes: dict[str, str] = {}
        # A note's number would read as part of the word before it.
        self.text, self._marks = markup.parse(_NOTE_MARK.sub(self._lift, segment))
        breaks = [mark.start for mark in markup.walk(self._marks) if self._breaks_line(mark)]
        self.sentences = [
            part for span in sentences(self.text, breaks) for part in within(self.text, span, _LONGEST_SENTENCE)
        ]

    def translated(self, parts: list[Aligned]) -> str:
        paragraph = Paragraph(self.text, sorted(parts, key=lambda part: part.source))
        spans = {mark.number: paragraph.span(mark.start, mark.end) for mark in markup.walk(self._marks)}
        segment = markup.place(self._marks, paragraph.text, spans)
        return _EMPTY_TAG.sub(lambda tag: self._notes.get(tag[1], tag[0]), segment)

    def _lift(self, note: re.Match[str]) -> str:
        if not plain(note[0]) or not TAG.sub("", note.string[: note.start()][-200:]).strip():
            return note[0]
        self._notes[note[1]] = note[0]
        return f"<m{note[1]}/>"

    def _breaks_line(self, mark: markup.Mark) -> bool:
        """An empty tag may be a line break, an anchor or an image. Only what surrounds it tells."""
        if mark.paired or not mark.start:
            return False
        before, after = self.text[mark.start - 1], self.text[mark.start : mark.start + 8]
        if mark.number in self._notes:
            return False
        return after.lstrip()[:1].isupper() or (after[:1].isalnum() and not before.isspace())
