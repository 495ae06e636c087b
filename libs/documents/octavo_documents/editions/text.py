"""Plain text, a paragraph to a line."""

from typing import BinaryIO

from octavo_documents.editions.edition import Edition
from octavo_documents.flow import Block, Kind, Span
from octavo_documents.formulas import as_plain_text
from octavo_documents.markdown_syntax import emphasised


def _span(span: Span) -> str:
    if span.picture:
        return span.picture.description and f"[{span.picture.description}]"
    if "sup" in span.styles and span.link:
        return f"[{span.text.strip('[]')}]"
    return emphasised(as_plain_text(span), "_") if "italic" in span.styles else as_plain_text(span)


def _block(block: Block) -> str:
    text = "".join(map(_span, block.spans))
    match block.kind:
        case Kind.HEADING:
            return f"\n{text}"
        case Kind.ITEM:
            return f"{'  ' * (block.level - 1)}{block.marker or ' '} {text}"
        case Kind.QUOTE | Kind.CODE:
            return "    " + text.replace("\n", "\n    ")
        case Kind.RULE:
            return "* * *"
        case Kind.TABLE:
            cells = ([" ".join(" ".join(map(_block, cell.blocks)).split()) for cell in row] for row in block.rows)
            return "\n".join(" | ".join(row) for row in cells)
    return text


def write(edition: Edition, out: BinaryIO) -> None:
    out.write("\n\n".join(filter(None, map(_block, edition.blocks))).lstrip("\n").encode() + b"\n")
