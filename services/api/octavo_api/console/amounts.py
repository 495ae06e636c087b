"""Dollars as a person types them."""

import re
from decimal import Decimal

from octavo_api.web.problems import Problem
from octavo_payments.money import micros

_DOLLARS = re.compile(r"\$? ?(\d{1,9}|[1-9]\d{0,2}(,\d{3}){1,2})?(\.\d{1,6})?", re.ASCII)


def typed_micros(typed: str) -> int:
    """Refuses what could be read in two ways, such as 2,50."""
    number = _DOLLARS.fullmatch(typed) and re.sub("[$ ,]", "", typed)
    if not number or not Decimal(number):
        raise Problem(
            422, "bad_amount", "Write the amount in US dollars, such as 10 or 12.50. It must be more than zero."
        )
    return micros(Decimal(number))
