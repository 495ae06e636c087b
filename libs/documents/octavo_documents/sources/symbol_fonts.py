"""Fonts that keep signs in the places of letters: the "m" of Symbol is a Greek mu."""

_SYMBOL_LOW = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
_SYMBOL_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
_WINGDINGS = b"(*FJKLlnoqu\xa7\xa8\xab\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xfb\xfc\xfd\xfe ", "☎✉☞☺😐☹●■□❑◆▪◻★➢←→↑↓←→✗✓☒☑ "
_SIGNS = {
    "symbol": dict(enumerate(_SYMBOL_LOW, 0x20)) | dict(enumerate(_SYMBOL_HIGH, 0xA0)),
    "wingdings": dict(zip(*_WINGDINGS, strict=True)),
}


def is_symbol_font(font: str | None) -> bool:
    return (font or "").lower().startswith(("symbol", "wingdings", "webdings")) and font != "Symbola"


def in_unicode(text: str, font: str | None) -> str:
    """Word also keeps such signs at U+F000 and above. An ornament that is not known becomes a bullet."""
    if not is_symbol_font(font):
        return text
    if text in ("m", "\uf06d") and font == "Symbol":
        return "µ"  # alone, it is nearly always that of a unit
    signs = _SIGNS.get((font or "").lower(), {})
    return "".join(signs.get(ord(sign) & 0xFF, "•") if ord(sign) >> 8 in (0, 0xF0) else sign for sign in text)
