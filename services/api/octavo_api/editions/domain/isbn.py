"""ISBNs, as people write them."""

import re
import unicodedata
from itertools import cycle

_NOT_OF_THE_NUMBER = re.compile(r"^(URN:)?ISBN(-1[03]\b)?:?|[\s\u00ad\u2010-\u2015\u2212.-]")


def _check_figure(twelve: str) -> str:
    return str(-sum(int(figure) * weight for figure, weight in zip(twelve, cycle((1, 3)))) % 10)


def isbn_13(text: str) -> str:
    """Its 13 figures, or "" for no text. One of 10 is converted."""
    figures = _NOT_OF_THE_NUMBER.sub("", unicodedata.normalize("NFKC", text).strip().upper())
    if re.fullmatch("97[89][0-9]{10}", figures):
        right = figures[-1] == _check_figure(figures[:12])
    elif re.fullmatch("[0-9]{9}[0-9X]", figures):
        right = not sum("0123456789X".index(figure) * (10 - place) for place, figure in enumerate(figures)) % 11
        figures = f"978{figures[:9]}{_check_figure(f'978{figures[:9]}')}"
    elif text.strip():
        raise ValueError("an ISBN has 13 figures and starts with 978 or 979, or else has 10. Copy it again")
    else:
        return ""
    if not right:
        raise ValueError("its last figure does not fit the others, so one of them is mistyped. Copy it again")
    return figures
