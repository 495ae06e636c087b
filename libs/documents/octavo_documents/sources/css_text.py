"""The words that a style sheet puts on the page, as in `content: "Note: "`."""

import re
from collections.abc import Callable
from functools import partial

from octavo_documents.passage import label

_CONTENT = re.compile(r"""(?<![\w-])content\s*:(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[^;}"'])*""")
_STRING = re.compile(r"""(?:url|counters?)\([^)]*\)|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'""")
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))")


def _unescaped(found: re.Match[str]) -> str:
    return chr(min(int(found[1], 16), 0x10FFFF)) if found[1] else found[2]


class StyleSheet:
    def __init__(self, css: str, place: Callable[[str], None]) -> None:
        self._css, self._place_sheet, self.passages = css, place, []
        self._edits: dict[tuple[int, int], str] = {}
        for declaration in _CONTENT.finditer(css):
            for string in _STRING.finditer(css, *declaration.span()):
                text = _ESCAPE.sub(_unescaped, string[1] or string[2] or "")
                if re.search(r"[^\W\d_]{2}", text):
                    self.passages.append(label(text, partial(self._place, string.span())))

    def _place(self, span: tuple[int, int], translation: str) -> None:
        """Translations are written in ASCII, so they hold in whatever encoding the sheet has."""
        self._edits[span], css = translation, self._css
        for (start, end), text in sorted(self._edits.items(), reverse=True):
            escaped = re.sub(r'[^ -~]|["\\<]', lambda found: f"\\{ord(found[0]):06x} ", text)
            css = f'{css[:start]}"{escaped}"{css[end:]}'
        self._place_sheet(css)
