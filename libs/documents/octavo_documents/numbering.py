"""The numbers of lists, in the style that their author chose."""

_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"),
    (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip
# As Word and CSS name them. HTML and OpenDocument name a style by its first number.
_FIRST = {
    **dict.fromkeys(("lowerLetter", "lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upperLetter", "upper-alpha", "upper-latin"), "A"),
    **dict.fromkeys(("lowerRoman", "lower-roman"), "i"),
    **dict.fromkeys(("upperRoman", "upper-roman"), "I"),
    **dict.fromkeys(("decimalZero", "decimal-leading-zero"), "01"),
}
_ALPHABETS = {
    "a": "abcdefghijklmnopqrstuvwxyz",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "lower-greek": "αβγδεζηθικλμνξοπρστυφχψω",
}


def numeral(number: int, style: str) -> str:
    """A style that is not known gives Arabic figures."""
    style = _FIRST.get(style, style)
    if style in ("A", "I"):
        return numeral(number, style.lower()).upper()
    if style in _ALPHABETS and 0 < number < 500:
        rounds, place = divmod(number - 1, len(_ALPHABETS[style]))
        return _ALPHABETS[style][place] * (rounds + 1)
    if style == "i" and 0 < number < 4000:
        letters = ""
        for worth, sign in _ROMAN:
            times, number = divmod(number, worth)
            letters += sign * times
        return letters
    return f"{number:02}" if style == "01" else str(number)
