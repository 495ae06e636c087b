"""Money is integer micro-USD inside, and a decimal string of USD outside."""

from decimal import Decimal

MICROS = 1_000_000
CENT = MICROS // 100


def dollars(micros: int) -> str:
    return f"{Decimal(micros).scaleb(-6):.6f}"


def usd(micros: int) -> str:
    """For a sentence: exact, with cents, and with no zeros after them."""
    whole, _, fraction = dollars(micros).partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2} USD"


def micros(amount: Decimal) -> int:
    scaled = amount * MICROS
    if scaled != scaled.to_integral_value():
        raise ValueError("An amount has at most six decimals.")
    return int(scaled)


def dollars_and_cents(micros: int) -> str:
    """For an amount in whole cents, which is all that providers take."""
    return f"{Decimal(micros).scaleb(-6):.2f}"


def share(whole_micros: int, part: int, of: int) -> int:
    """That part of an amount, to the nearest cent. Half a cent goes up."""
    return (2 * whole_micros * part + of * CENT) // (2 * of * CENT) * CENT
