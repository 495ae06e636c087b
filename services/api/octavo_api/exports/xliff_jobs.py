"""Reads and writes XLIFF in a child process, as a file may be 200 MB. The book's text comes and goes in files."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from octavo_api.comments.domain import limits
from octavo_api.exports.domain import xliff_import
from octavo_documents import Unreadable
from octavo_translation import xliff

PAGES_PER_COMMAND = 50
"""The pipeline serves other books between two commands."""
SKIPPED_LISTED = 200


def _pages(path: Path) -> Iterator[tuple[int, list[str], list[str | None], list[int], list[xliff.Note]]]:
    with path.open("rb") as lines:
        for number, source, present, hand_segments, notes in map(json.loads, lines):
            yield (
                number,
                source,
                present or [None] * len(source),
                hand_segments,
                [xliff.Note(*it) for it in notes or ()],
            )


def export(path: Path, out: Path, book_id: str, source_language: str, target_language: str) -> dict[str, Any]:
    pages = (page[:3] for page in _pages(path))
    notes = {page[0]: page[4] for page in _pages(path)}
    languages = {"source_language": source_language, "target_language": target_language}
    out.write_bytes(xliff.export(book_id=book_id, pages=pages, notes=notes, **languages))
    return {}


def plan(path: Path, out: Path, file: str, book_id: str, overwrite: bool) -> dict[str, Any]:
    """Writes a line to `out` for each command: its pages' edits, and how many segments they change.

    The file's new notes go to `notes` beside it, each as its page, segment and text.
    """
    counts: Counter[str] = Counter()
    skipped, edits, notes = [], [], []
    try:
        edited, noted = xliff.read_file(Path(file).read_bytes(), book_id=book_id)
        for number, source, present, hand_segments, exported in _pages(path):
            ours = {(it.segment, it.text) for it in exported}  # for a tool that drops a note's ID
            new = [it for it in noted.get(number, ()) if it not in ours and it[0] < len(source)]
            notes += [(number, index, limits.shortened(text)) for index, text in new]
            if targets := edited.pop(number, None):
                page = xliff_import.plan(number, source, present, hand_segments, targets, overwrite=overwrite)
                counts.update(unchanged=page.unchanged, skipped=len(page.skipped))
                skipped += [
                    {"page": number, "segment": index, "yours": targets[index].target[:5000], "theirs": present[index]}
                    for index in page.skipped
                ]
                if page.translation:
                    edits.append((number, {"base": present, "translation": page.translation}, page.changed))
        if edited:
            raise xliff_import.not_in_book(min(edited))
    except xliff.BadXliff as error:
        raise Unreadable("bad_xliff", str(error)) from None
    except xliff_import.BadCorrection as error:
        raise Unreadable("bad_correction", str(error)) from None
    with out.open("w") as lines:
        for start in range(0, len(edits), PAGES_PER_COMMAND):
            batch = edits[start : start + PAGES_PER_COMMAND]
            print(json.dumps([{number: edit for number, edit, _ in batch}, sum(it[2] for it in batch)]), file=lines)
    out.with_name("notes").write_text(json.dumps(notes[: limits.IN_A_BOOK]))
    listed, notes_cut = skipped[:SKIPPED_LISTED], len(notes[limits.IN_A_BOOK :])
    return {"unchanged": counts["unchanged"], "skipped": counts["skipped"], "listed": listed, "notes_cut": notes_cut}
