"""A book's front matter and its body, and the headings that start a page in print."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise

from octavo_documents.editions.edition import Edition
from octavo_documents.flow import Block, Kind, every_block

_SHORT_SECTION, _SHORT_CHAPTERS = 300, 2500
"""In characters."""


@dataclass(slots=True)
class Matter:
    imprint: list[Block] = field(default_factory=list)
    dedications: list[list[Block]] = field(default_factory=list)
    front: list[Block] = field(default_factory=list)
    """What follows the contents, such as a preface."""
    body: list[Block] = field(default_factory=list)


def _length(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in every_block(blocks))


def divide(edition: Edition) -> Matter:
    matter = Matter()
    for (_, role), group in groupby(edition.blocks, key=lambda block: (block.file, block.role)):
        blocks = list(group)
        untitled = [block for block in blocks if block.kind is not Kind.HEADING] or blocks
        if matter.body or not role:
            matter.body += blocks
        elif role == "imprint":
            matter.imprint += untitled
        elif role == "dedication":
            matter.dedications.append(blocks)
        else:
            matter.front += blocks
    if not (matter.imprint or matter.dedications or matter.front):
        # Where nothing is marked, a little text before the first chapter is front matter.
        chapters = (index for index, it in enumerate(matter.body) if it.kind is Kind.HEADING)
        first = next((index for index in chapters if matter.body[index].level == edition.chapter_level), 0)
        if _SHORT_SECTION < _length(matter.body[:first]) < _length(matter.body) / 20:
            matter.front, matter.body = matter.body[:first], matter.body[first:]
    return matter if matter.body else Matter(body=edition.blocks)


def page_openers(edition: Edition) -> set[int]:
    """The `id` of each block that starts a page: a chapter's heading, and the start of each piece of front matter."""
    blocks = edition.blocks
    starts_file = {id(block) for before, block in pairwise(blocks) if block.file != before.file}
    openers = {
        id(block) for before, block in pairwise(blocks) if id(block) in starts_file and (block.role or before.role)
    }
    headings = [
        (index, block)
        for index, block in enumerate(blocks)
        if edition.opens_chapter(block)
        or (block.kind is Kind.HEADING and block.level == edition.chapter_level + 1 and id(block) in starts_file)
    ]
    if _length(blocks) < _SHORT_CHAPTERS * len(headings):  # poems, recipes or a handbook's sections run on
        return openers | {id(block) for index, block in headings if not index or id(block) in starts_file}
    openers |= {
        id(it) for at, it in headings[:1] if not at or id(it) in starts_file or _length(blocks[:at]) > _SHORT_SECTION
    }
    for (start, before), (end, heading) in pairwise(headings):
        is_part = before.level < heading.level and start > 0
        if id(heading) in starts_file or is_part or _length(blocks[start:end]) > _SHORT_SECTION:
            openers.add(id(heading))
    return openers
