"""What a translation that a person wrote must be like, to be stored."""

import octavo_segments

# Far more than any language needs. It keeps a book's text, which every export reads, in proportion to its source.
_TIMES_THE_SOURCE = 6
_SPARE_CHARACTERS = 5000


def fault(number: int, source: list[str], translation: list[str]) -> str | None:
    if len(translation) != len(source):
        return (
            f"Page {number} has {len(source)} segments, and this has {len(translation)}. Send one for each, in order."
        )
    most = _TIMES_THE_SOURCE * sum(map(len, source)) + _SPARE_CHARACTERS
    if sum(map(len, translation)) > most:
        return f"The translation of page {number} is over its limit of {most:,} characters. Shorten it."
    for index, (original, segment) in enumerate(zip(source, translation, strict=True), 1):
        cause = octavo_segments.fault(original, segment) if octavo_segments.plain(segment).strip() else "it is empty"
        if cause:
            return f"Segment {index} of page {number} cannot be stored: {cause}. Mend it."
    return None
