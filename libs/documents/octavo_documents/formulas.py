"""A formula of Word's or in MathML as one line of text that means the same."""

import re
import unicodedata
from dataclasses import replace

from octavo_documents.flow import Span
from octavo_documents.markup import Element, local

_FRACTIONS = {unicodedata.normalize("NFKC", sign).replace("⁄", "/"): sign for sign in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
_ONE_TERM = re.compile(r"[\d.,]+|\w|\([^()]*\)")
# For each construction, the style of each of its parts.
_SCRIPTS = {
    **dict.fromkeys(("sSup", "msup", "limUpp", "mover"), ("", "sup")),
    **dict.fromkeys(("sSub", "msub", "limLow", "munder"), ("", "sub")),
    **dict.fromkeys(("sSubSup", "msubsup", "munderover"), ("", "sub", "sup")),
    **dict.fromkeys(("sPre", "nary"), ("sub", "sup", "")),
}
_SEPARATORS = {"m": "; ", "eqArr": "; ", "mtable": "; ", "mr": ", ", "mtr": ", ", "func": " "}
_SMALL = {
    "sup": dict(zip("0123456789+-−=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱ", strict=True)),
    "sub": dict(zip("0123456789+-−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True)),
}


def as_plain_text(span: Span) -> str:
    """Raised and lowered text, where there are no styles: 10³, or else 10^(x+1). An ordinal's ending needs neither."""
    shift = next((style for style in _SMALL if style in span.styles), None)
    text = span.text.strip()
    if not shift or not text or re.fullmatch(r"[^\W\d]{2,}|\W+", text):
        return span.text
    if all(character in _SMALL[shift] for character in text):
        return span.text.translate(str.maketrans(_SMALL[shift]))
    return span.text.replace(text, ("^" if shift == "sup" else "_") + (text if len(text) == 1 else f"({text})"))


def _text(spans: list[Span]) -> str:
    return "".join(map(as_plain_text, spans))


def _term(spans: list[Span]) -> list[Span]:
    return spans if _ONE_TERM.fullmatch(_text(spans)) else [Span("("), *spans, Span(")")]


def _shifted(spans: list[Span], style: str) -> list[Span]:
    return [Span(_text(spans), frozenset({style}))] if style else spans


def _joined(parts: list[list[Span]], separator: str) -> list[Span]:
    return [span for index, part in enumerate(parts) for span in [Span(separator)] * bool(index and separator) + part]


def _setting(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{local(element)}Pr/{{*}}{name}")
    return default if found is None else next(iter(found.values()), "")


def _fraction(element: Element, above: list[Span], below: list[Span]) -> list[Span]:
    if _setting(element, "type", "") == "noBar" or element.get("linethickness") == "0":
        return _joined([above, below], ", ")
    if sign := _FRACTIONS.get(f"{_text(above)}/{_text(below)}"):
        return [Span(sign)]
    # The spaces keep it apart from a number beside it.
    return [Span(" "), *_term(above), Span("/"), *_term(below), Span(" ")]


def formula_spans(element: Element) -> list[Span]:
    name = local(element)
    if name in ("t", "mi", "mn", "mo", "ms", "mtext"):
        text = "".join(element.itertext())
        return [Span(f" {text.strip()} " if name == "mtext" else text if name == "t" else text.strip())]
    children = (child for child in element if not re.fullmatch(r"|\w+Pr|annotation.*|del|mphantom", local(child)))
    parts = [formula_spans(child) for child in children]
    match name, parts:
        case "f" | "mfrac", [above, below]:
            return _fraction(element, above, below)
        case ("rad", [degree, inside]) | ("mroot", [inside, degree]):
            return [*_shifted(degree, "sup"), Span("√"), *_term(inside)]
        case "msqrt", _:
            return [Span("√"), *_term(_joined(parts, ""))]
        case "d" | "mfenced", _:
            opening, closing = (
                _setting(element, "begChr", element.get("open", "(")),
                _setting(element, "endChr", element.get("close", ")")),
            )
            return [Span(opening), *_joined(parts, _setting(element, "sepChr", ", ")), Span(closing)]
        case "acc" | "bar", _:
            return [*_joined(parts, ""), Span(_setting(element, "chr", "\u0302" if name == "acc" else "\u0305"))]
        case _ if name in _SCRIPTS:
            sign = [Span(_setting(element, "chr", "∫"))] * (name == "nary")
            return sign + _joined([_shifted(*pair) for pair in zip(parts, _SCRIPTS[name], strict=False)], "")
    return _joined(parts, _SEPARATORS.get(name, ""))


def styled(spans: list[Span], look: Span) -> list[Span]:
    return [replace(span, styles=span.styles | look.styles, link=look.link) for span in spans]
