"""Fonts for a PDF. Typst brings Latin, Greek and Cyrillic; Noto's are fetched when a book first needs them."""

import re
import unicodedata
from collections import Counter
from functools import cache
from pathlib import Path

import typst

from octavo_documents.languages import primary, right_to_left
from octavo_documents.model import NO_FONT, Unreadable

BUILT_IN = ["Libertinus Serif", "New Computer Modern", "New Computer Modern Math", "DejaVu Sans Mono"]
_EAST_ASIAN = {
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "KATAKANA-HIRAGANA",
    "HANGUL",
    "BOPOMOFO",
    "IDEOGRAPHIC",
    "FULLWIDTH",
    "HALFWIDTH",
}
# A file that shows the machine to have the whole pack.
_DEBIAN = {
    "noto": "truetype/noto/NotoNaskhArabic-Regular.ttf",
    "noto-cjk": "opentype/noto/NotoSansCJK-Regular.ttc",
    "noto-emoji": "truetype/noto/NotoColorEmoji.ttf",
}
_CACHED_RUNS = 10
_WESTERN = {"LATIN", "GREEK", "CYRILLIC", "MODIFIER", "MATHEMATICAL", "MICRO", "FEMININE", "MASCULINE"}


def _script(character: str) -> str | None:
    """Unicode's names for letters start with their script, and so do the names of Noto's families."""
    if "\U0001f300" <= character <= "\U0001faff":
        return "EMOJI"
    if character < "\u0250" or "\u1e00" <= character <= "\u2bff" or not (character.isalpha() or character >= "\u3000"):
        return None
    word = unicodedata.name(character, "LATIN").split()[0]
    if word in _EAST_ASIAN or "\u3000" <= character <= "\u33ff":
        return "CJK"
    if word == "CYRILLIC" and character > "\u045f":
        return "SERIF"  # letters of Ukrainian, Kazakh and others, which Noto Serif has
    return None if word in _WESTERN or not character.isalpha() else word


def _region(language: str) -> str:
    subtags = set(language.lower().split("-"))
    return {"ja": "JP", "ko": "KR"}.get(primary(language), "TC" if subtags & {"hant", "tw", "hk", "yue"} else "SC")


def typst_language(tag: str) -> dict[str, object]:
    return {"code": primary(tag) if re.fullmatch("[a-z]{2,3}", primary(tag)) else "en", "rtl": right_to_left(tag)}


@cache
def loaded(*folders: str) -> typst.Fonts:
    return typst.Fonts(False, True, list(folders))


def empty_cache(fonts: typst.Fonts) -> None:
    """Typst keeps a run's layout for so many more runs, and there is no other way to make it let go."""
    for _ in range(_CACHED_RUNS + 1):
        typst.compile(b"", font_paths=fonts)


def fonts_for(text: str, language: str) -> tuple[list[str], list[str]]:
    """The folders to load, and the families to try in order."""
    scripts: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if script := _script(character):
            scripts[script] += count
    packs = {"CJK": "noto-cjk", "EMOJI": "noto-emoji"}
    folders = [_fetch(pack) for pack in sorted({packs.get(script, "noto") for script in scripts})]
    known = loaded(*folders).families() if folders else []
    families = []
    for script, count in scripts.most_common():
        name = {"CJK": f"CJK {_region(language)}", "SERIF": ""}.get(script, script.title())
        styles = ("Naskh", "Serif", "Sans", "Color")
        found = [family for style in styles for family in known if f"{family} ".startswith(f"Noto {style} {name}")]
        if not found and count > len(text) / 50:
            raise Unreadable(NO_FONT, f"There is no font here for {name} script in a PDF. Choose EPUB or DOCX.")
        families += sorted(found[:8], key=lambda family: (styles.index(family.split()[1]), len(family)))[:1]
    return folders, [BUILT_IN[0], *families, *BUILT_IN[1:]]


def sans_for(folders: list[str], serif: list[str]) -> tuple[list[str], list[str]]:
    """What `fonts_for` gave, with a sans face first for each script that has one."""
    folders = sorted({*folders, _fetch("noto")})
    known = loaded(*folders).families()
    sans = (re.sub("^Noto (Serif|Naskh)", "Noto Sans", family) for family in serif)
    return folders, ["Noto Sans", *(family for family in sans if family in known and family not in serif), *serif]


def _fetch(pack: str) -> str:
    from octavo_programs import conda_prefix

    if (installed := Path("/usr/share/fonts", _DEBIAN[pack])).exists():
        return str(installed.parent)
    return str(conda_prefix(f"fonts-{pack}", [f"font-ttf-{pack}"]) / "fonts")
