def backoff(failures: int, first: float, most: float) -> float:
    """Seconds to wait after this many failures in a row."""
    return min(most, first * 2.0 ** min(max(failures - 1, 0), 40))
