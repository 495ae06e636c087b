"""One Markdown file, with its pictures inside it."""

from typing import BinaryIO

from octavo_documents.editions.edition import Edition
from octavo_documents.editions.html import data_address
from octavo_documents.flow import Block, Kind, Span, every_block
from octavo_documents.markdown_syntax import at_line_start, destination, emphasised, escaped

_SIGNS = {"strike": "~~", "italic": "*", "bold": "**"}


def _span(span: Span, edition: Edition) -> str:
    if span.anchor:
        return f'<a id="{span.anchor}"></a>' if span.anchor.startswith("a") else ""
    if span.picture:
        found, description = edition.picture(span.picture), escaped(span.picture.description)
        return f"![{description}]({data_address(*found)})" if found else description
    text = escaped(span.text)
    for style, sign in _SIGNS.items():
        text = emphasised(text, sign) if style in span.styles else text
    for tag in ("code", "sup", "sub"):
        text = f"<{tag}>{text}</{tag}>" if tag in span.styles else text
    return f"[{text}]{destination(span.link)}" if span.link else text


def _line(block: Block, edition: Edition, line_end: str) -> str:
    return line_end.join(map(at_line_start, "".join(_span(span, edition) for span in block.spans).split("\n")))


def _block(block: Block, edition: Edition) -> str:
    match block.kind:
        case Kind.HEADING:
            return f"{'#' * block.level} {_line(block, edition, ' ')}"
        case Kind.ITEM:
            return f"{block.marker if block.marker[:-1].isdigit() else '-'} {_line(block, edition, '<br>')}"
        case Kind.QUOTE:
            return "> " + _line(block, edition, "\\\n> ")
        case Kind.CODE:
            fence = "~" * (3 + block.text.count("~"))
            return f"{fence}\n{block.text.rstrip()}\n{fence}"
        case Kind.RULE:
            return "* * *"
        case Kind.TABLE:
            rows = [
                "".join(
                    f" {'<br>'.join(_line(inner, edition, '<br>') for inner in every_block(cell.blocks))} {'|' * cell.columns}"
                    for cell in row
                )
                for row in block.rows
            ]
            rows.insert(1, " --- |" * sum(cell.columns for cell in block.rows[0]))
            return "\n".join(f"|{row}" for row in rows)
    return _line(block, edition, "\\\n")


def write(edition: Edition, out: BinaryIO) -> None:
    out.write("\n\n".join(_block(block, edition) for block in edition.blocks).encode() + b"\n")
