"""Users' text in a CSV cell: an apostrophe goes wherever a spreadsheet would begin a formula."""

import re

# One that splits at semicolons or tabs sees cells that we did not write.
_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=[ "']*[=+\-@＝＋－＠])"""


def guard(text: str) -> str:
    return re.sub(_START + _FORMULA, r"\1'", text)


def unguard(cell: str) -> str:
    return re.sub(f"{_START}'{_FORMULA}", r"\1", cell) if "'" in cell else cell
