"""Sets a translation's punctuation as the target language does, whichever marks the model wrote."""

import re

from octavo_translation.typography import masking, punctuation, quotations
from octavo_translation.typography.conventions import STYLES, Conventions, conventions

__all__ = ["STYLES", "apply", "example", "in_force"]

_CODE_SIGN = re.compile(r"[{}=\\|]|\w_\w|\(\)")
_OPENS_SPEECH = re.compile(r"(?:<m\d+>)*[\"'“‘„«»「—–―]")
_LEADING_HYPHEN = re.compile(r"^((?:<m\d+>)*)-(?![-\d])")
_MOST_PASSES = 4


def apply(segments: list[str], language: str, style: str = "auto", *, sources: list[str] | None = None) -> list[str]:
    """A page's translated segments in this style. Only punctuation and spaces change, and a second call changes nothing.

    `sources`, the segments' originals, tell unmarked code from prose and a dialogue's hyphen from a list's.
    """
    if style not in STYLES:
        raise ValueError(f"{style[:40]!r} is not a style of quotation marks. Choose one of {', '.join(STYLES)}.")
    done = list(segments)
    if (rules := conventions(language, style)) is None:
        return done
    prose, reserved = {}, masking.has_any("".join(segments), masking.RESERVED)
    for index, (segment, source) in enumerate(zip(segments, sources or [""] * len(segments), strict=True)):
        if (reserved and masking.has_any(segment, masking.RESERVED)) or (
            segment == source and _CODE_SIGN.search(segment)
        ):
            continue
        speech = rules.dash and "-" in segment and _OPENS_SPEECH.match(source)
        prose[index] = _LEADING_HYPHEN.sub(r"\1—", segment) if speech else segment
    # The page is set as one text, since a quotation may run over several paragraphs or lines of verse.
    page = _settled(masking.PARAGRAPH.join(prose.values()), rules)
    for index, segment in zip(prose, page.split(masking.PARAGRAPH), strict=False):
        done[index] = segment
    return done


def in_force(chosen: str | None, tier: str | None) -> str:
    """A book with no tier is from before Octavo set punctuation. Its new pages must match those that it has."""
    return chosen or ("auto" if tier else "none")


def example(language: str, style: str) -> str:
    """A quotation within a quotation, for a menu."""
    return apply(["\"Aa 'bb' cc\""], language, style)[0]


def _settled(page: str, rules: Conventions) -> str:
    """Where marks do not pair up, the result may read differently from the input, so it is set until it stays."""
    text = page
    for _ in range(_MOST_PASSES):
        masked = masking.Masked(text)
        marked, clear = quotations.mark(masked.text, rules)
        result = masked.restore(punctuation.typeset(marked, rules))
        if result == text or (clear and text is page):
            return result
        text = result
    return page
