"""How each language sets its punctuation.

The quotation marks follow the Unicode CLDR, whose delimiters Babel does not ship. Where CLDR's inner marks repeat the
outer ones or do not pair (bg, fr, fr-CA, hy, lt, nl, sr), a usual pair that shows the nesting stands in for them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar

NO_BREAK, NARROW = "\u00a0", "\u202f"

# Marks are listed as: outer opening, outer closing, inner opening, inner closing.
_STYLE_MARKS = {
    "double": "“”‘’",
    "single": "‘’“”",
    "low-high": "„“‚‘",
    "low-right": "„”«»",
    "right": "””’’",
    "guillemets": "«»‹›",
    "guillemets-double": "«»“”",
    "guillemets-inward": "»«›‹",
    "corner": "「」『』",
}
STYLES: Mapping[str, str] = {
    "auto": "The language's own",
    **{name: f"{marks[0]}…{marks[1]} with {marks[2]}…{marks[3]} inside" for name, marks in _STYLE_MARKS.items()},
    "none": "As the engine wrote it",
}

_T = TypeVar("_T")


def _by_language(table: dict[str, _T]) -> dict[str, _T]:
    return {tag: value for tags, value in table.items() for tag in tags.split()}


_MARKS = _by_language(
    {
        "af az bn cy da en eo fil fo ga gd gl gu hi id kn ko lv ml mn mr ms mt ne pa pt si sw ta te th tl tr vi": "“”‘’",
        "zh zh-hans yue-hans es-419 es-ar es-bo es-cl es-co es-cr es-cu es-do es-ec es-gt es-hn es-mx es-ni": "“”‘’",
        "es-pa es-pe es-pr es-py es-sv es-us es-uy es-ve": "“”‘’",
        "nl": "‘’“”",
        "cs de dsb et hr hsb is lb lt mk sk sl": "„“‚‘",
        "bg": "„“‘’",
        "bs": "„”‘’",
        "sr": "„“’’",
        "pl ro": "„”«»",
        "hu": "„”»«",
        "ka": "„“«»",
        "fi he sv": "””’’",
        "ar ur": "”“’‘",
        "ast br ca el es eu fr hy it kk sq pt-ao pt-cv pt-mz pt-pt": "«»“”",
        "am de-ch de-li fa fr-ch gsw it-ch rm": "«»‹›",
        "be ky ru uk": "«»„“",
        "nb nn no": "«»‘’",
        "ja yue zh-hant zh-hk zh-mo zh-tw": "「」『』",
    }
)
# The dash that sets off part of a sentence, with the spaces on either side of it.
_DASHES = _by_language(
    {
        "en": "—",
        "en-au en-gb en-ie en-nz en-za": " – ",
        "bg bs cs da de et fi hr hu is it lb lt lv mk nb nl nn no pl sk sl sr sv": " – ",
        "pt ro": " — ",
        "be fr kk ru uk": f"{NO_BREAK}— ",
    }
)
# The space that goes before a sign. Before the others there is none.
_SPACES_BEFORE = {
    "fr": {":": NO_BREAK, ";": NARROW, "!": NARROW, "?": NARROW},
    "fr-ca": {":": NO_BREAK},
    "fr-ch": dict.fromkeys(":;!?", NARROW),
}
_INSIDE_GUILLEMETS = {"fr": NO_BREAK, "fr-ch": NARROW}
# The signs that take the place of ASCII ones after a letter of the language's own script.
_FULL_WIDTH = dict(zip(",.:;!?", "，。：；！？", strict=True))
_OWN_SIGNS = _by_language(
    {
        "yue zh": _FULL_WIDTH,
        "ja": _FULL_WIDTH | {",": "、"},
        "ar fa ur": {",": "،", ";": "؛", "?": "؟"},
        "el": {"?": ";"},
    }
)
# Words that begin with an apostrophe.
_ELISIONS = _by_language(
    {
        "en": "ad alf ave bout cause cept e em ere im n neath ome round "
        "til till tis tisn twas twasn tween twere twill twixt twould un",
        "de gsw lb": "ne nem nen ner n nauf naus rauf raus rein s",
        "af fy nl": "k m n ns r s t",
        "it": "ndrangheta na sta sto",
    }
)


@dataclass(frozen=True)
class Conventions:
    language: str
    marks: str
    known: bool = False
    """Whether there are rules for the language. If not, only quotation marks change."""
    inside_guillemets: str = ""
    dash: str = ""
    spaces_before: Mapping[str, str] = field(default_factory=dict)
    own_signs: Mapping[str, str] = field(default_factory=dict)
    elisions: frozenset[str] = frozenset()

    @property
    def full_width(self) -> bool:
        return "." in self.own_signs


@lru_cache(maxsize=1024)
def conventions(language: str, style: str) -> Conventions | None:
    """None if the text is to stay as it is."""
    base, *details = language.lower().split("-")
    tags = [*(f"{base}-{detail}" for detail in details), base]

    def find(table: Mapping[str, _T], default: _T) -> _T:
        return next((table[tag] for tag in tags if tag in table), default)

    own = find(_MARKS, "")
    marks = _STYLE_MARKS.get(style, own)
    if style == "none" or not marks:
        return None
    return Conventions(
        base,
        marks,
        known=bool(own),
        inside_guillemets=find(_INSIDE_GUILLEMETS, ""),
        dash=find(_DASHES, "—" if base in ("es", "ca", "gl") else ""),
        spaces_before=find(_SPACES_BEFORE, {}),
        own_signs=find(_OWN_SIGNS, {}),
        # English names and phrases turn up in every language.
        elisions=frozenset(f"{find(_ELISIONS, '')} n tis twas".split()),
    )
