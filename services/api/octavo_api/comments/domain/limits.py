"""How much can be written in comments. Every export and every screen of a chapter reads them, so they are bounded."""

CHARACTERS = 4000
ON_A_PAGE = 200
IN_A_BOOK = 10_000


def shortened(text: str) -> str:
    return text if len(text) <= CHARACTERS else f"{text[: CHARACTERS - 1]}…"
