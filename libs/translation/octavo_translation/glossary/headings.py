"""What a cell means as a column's heading: "Source", "German term", "Übersetzung (DE)", "日本語"."""

import pickle
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from babel import Locale, localedata

from octavo_translation import languages


def _words(text: str) -> frozenset[str]:
    return frozenset(text.casefold().split())


_SOURCE = _words("""source src original from quelle quelltext quellsprache ausgangstext ausgangssprache ausgangsbegriff
    originaltext origine origen origem originale bron brontekst источник оригинал 原文 原語 源语言 원문""")
_TARGET = _words("""target tgt translated translation translations übersetzung uebersetzung zieltext zielsprache
    zielbegriff traduction traducción traduzione tradução vertaling tłumaczenie překlad översättning oversættelse käännös
    fordítás çeviri перевод переклад ترجمة 訳 訳語 訳文 翻訳 译文 翻译 譯文 번역""")
# These are also likely translations, as in "goal, Ziel", so they need a heading beside them.
_PERHAPS_TARGET = _words("to ziel cible destino doel meaning bedeutung equivalent entsprechung")
_TERM = _words("""term terms word words text language name names phrase expression entry begriff begriffe wort ausdruck
    benennung sprache terme mot nom texte langue término palabra nombre texto idioma termine parola nome termo woord
    termin термин слово 用語 术语 術語 용어""")
_LONGEST = 60


class Heading(NamedTuple):
    role: Literal["source", "target", "perhaps target"] | None
    tags: frozenset[str]
    """The languages that it may name: a few names mean one language here and another there."""
    by_code: bool = False

    def names(self, language: str) -> bool:
        return languages.base(language) in map(languages.base, self.tags)


def heading(cell: str) -> Heading | None:
    if len(cell) > _LONGEST:
        return None
    if tags := _by_name().get(_key(cell)):
        return Heading(None, tags)
    words = re.sub(r"[_:*,/()\[\]]| [-–] ", " ", cell).casefold().split()
    rest = " ".join(word for word in words if not any(word in it for it in (_SOURCE, _TARGET, _PERHAPS_TARGET, _TERM)))
    found = _language(rest)
    if not words or (rest and not found):
        bare = re.sub(r"\(.*\)", "", cell)  # a remark, as in "Translation (draft)"
        return heading(bare) if bare != cell else None
    found = found or Heading(None, frozenset())
    if _TARGET.intersection(words):
        return found._replace(role="target")
    if _PERHAPS_TARGET.intersection(words):
        return found._replace(role="perhaps target")
    return found._replace(role="source") if _SOURCE.intersection(words) or not rest else found


def _language(text: str) -> Heading | None:
    # German declines the name, as in "englischer Begriff".
    if tags := _by_name().get(_key(text)) or _by_name().get(re.sub("(?<=sch)e[rs]?$", "", text)):
        return Heading(None, tags)
    with suppress(languages.UnknownLanguage):
        tag = languages.normalise(text.replace(" ", "-"))
        # Many short words are the codes of rare languages.
        if len(text) != 3 and len(languages.base(tag)) == 2:
            return Heading(None, frozenset([tag]), by_code=True)
    return None


def _key(name: str) -> str:
    return " ".join(re.sub(r"[(),]", " ", unicodedata.normalize("NFKC", name)).casefold().split())


@cache
def _by_name() -> dict[str, frozenset[str]]:
    """Each language of the menus, by its name in every one of them."""
    known = languages.known()
    tags: dict[str, set[str]] = defaultdict(set)
    for tag, name in known.items():
        tags[_key(name)].add(tag)
        if localedata.exists(locale := tag.replace("-", "_")):
            if "-" in tag:  # "Portuguese (Brazil)", which is "Brazilian Portuguese" everywhere else
                tags[_key(Locale.parse(locale).english_name or name)].add(tag)
            # Not through `Locale`, which would keep all the data of 150 locales in memory.
            data = pickle.loads(Path(localedata.resolve_locale_filename(locale)).read_bytes())
            for code, local_name in data.get("languages", {}).items():
                if (named := code.replace("_", "-")) in known:
                    tags[_key(local_name)].add(named)
    return {name: frozenset(found) for name, found in tags.items() if len(name) > 3 or not name.isascii()}
