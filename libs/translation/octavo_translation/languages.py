"""Languages as BCP 47 tags, named from the Unicode CLDR."""

import re
from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global, parse_locale

Pairs = list[tuple[str, str]]

_VARIANT = re.compile(r"-[a-z\d]{5,8}\b")  # Babel takes only one
_NOT_LANGUAGES = {"mis", "mul", "root", "und", "zxx"}
_MORE_FOR_MENUS = ("en-GB", "en-US", "es-419", "fil", "fr-CA", "pt-BR", "pt-PT", "yue", "zh-Hans", "zh-Hant")


class UnknownLanguage(ValueError):
    pass


def normalise(text: str) -> str:
    """The tag for a code or a name: "DE", "deu", "German" and "Deutsch" all give "de"."""
    wanted = " ".join(text.split()).casefold()
    # Short names such as "Ewe" look like codes, and a code is the likelier meaning.
    if tag := _from_code(wanted.replace("_", "-")) or _by_english_name().get(wanted) or _by_own_name().get(wanted):
        return tag
    raise UnknownLanguage(
        f"{text[:40]!r} is not a language that Octavo knows. Give a code such as de or pt-BR, or a name such as German."
    )


def base(tag: str) -> str:
    """The language without its region or script."""
    return tag.partition("-")[0].lower()


def name(tag: str) -> str:
    english = _english()
    if whole := english.languages.get(tag.replace("-", "_")):
        return str(whole)
    language, *rest = tag.split("-")
    details = ", ".join(english.scripts.get(part) or english.territories.get(part) or part for part in rest)
    return str(english.languages.get(language, language)) + (f" ({details})" if details else "")


def known() -> dict[str, str]:
    """The languages for a menu, in the order of their names. `normalise` takes rarer ones too."""
    tags = [code for code in map(str, _english().languages) if len(code) == 2 and _from_code(code) == code]
    return dict(sorted(((tag, name(tag)) for tag in (*tags, *_MORE_FOR_MENUS)), key=lambda item: item[1]))


def refusal(pairs: Pairs | None, source: str | None, target: str) -> str | None:
    """Why this translation is not on offer, or None if it is. With no source yet, only the target is judged."""
    if source and base(source) == base(target):
        return (
            f"The book is already in {name(base(source))}. "
            "Choose another target language, or name the right source language."
        )
    if offered(pairs, source, target):
        return None
    listed = ", ".join(f"{pair_name(start, to)} ({to})" for start, to in pairs or ())
    return (
        f"This engine does not translate {pair_name(source, target)}. It translates {listed}. For other languages, set "
        "OCTAVO_LLM_URL to an OpenAI-compatible server or OCTAVO_RUNPOD_URL to a RunPod endpoint: see docs/engines.md."
    )


def offered(pairs: Pairs | None, source: str | None, target: str) -> bool:
    return pairs is None or any(
        base(to) == base(target) and (not source or base(start) == base(source)) for start, to in pairs
    )


def pair_name(source: str | None, target: str) -> str:
    return f"{name(source)} to {name(target)}" if source else f"into {name(target)}"


def _from_code(code: str) -> str | None:
    try:
        language, region, script, *_ = parse_locale(_VARIANT.sub("", code), sep="-")
    except ValueError:
        return None
    english = _english()
    if language not in english.languages:
        language = get_global("language_aliases").get(language, "").partition("_")[0]
    if language not in english.languages or language in _NOT_LANGUAGES:
        return None
    if (script and script not in english.scripts) or (region and region not in english.territories):
        return None
    return "-".join(filter(None, (language, script, region)))


@cache
def _english() -> Locale:
    return Locale("en")


@cache
def _by_english_name() -> dict[str, str]:
    tags = (str(code).replace("_", "-") for code in _english().languages if code not in _NOT_LANGUAGES)
    return {name(tag).casefold(): tag for tag in (*tags, *_MORE_FOR_MENUS)}


@cache
def _by_own_name() -> dict[str, str]:
    names = {}
    for tag in known():
        with suppress(UnknownLocaleError):
            if "-" not in tag and (own := Locale(tag).languages.get(tag)):
                names[own.casefold()] = tag
    return names
