"""One HTML file with its pictures inside it, and the XHTML of a new EPUB."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, BinaryIO

from octavo_documents.editions.edition import Edition
from octavo_documents.flow import Block, Kind, Span
from octavo_documents.languages import direction

if TYPE_CHECKING:
    from octavo_documents.pictures import Raster

STYLE = """\
p { margin: 0 0 0.7em; line-height: 1.45 }
h1, h2, h3 { margin: 1.6em 0 0.8em; line-height: 1.2 }
img { max-width: 100% }
pre { white-space: pre-wrap }
ul { list-style: none; margin: 0; padding: 0 }
li { margin: 0 1.5em 0.4em; text-indent: -1em }
table { border-collapse: collapse; margin: 1em 0 }
td { border: 1px solid #aaa; padding: 0.2em 0.5em; vertical-align: top }
td p { margin: 0.1em 0 }
.centred, .caption { text-align: center }
.caption, .note { font-size: 0.88em }
.original { opacity: 0.7 }
.pending { background-color: rgba(255, 200, 0, 0.18) }
"""
_TAGS = {"italic": "i", "bold": "b", "underline": "u", "strike": "s", "sup": "sup", "sub": "sub", "code": "code"}


@dataclass(frozen=True)
class Markup:
    edition: Edition
    picture_address: Callable[[str, "Raster"], str]
    link_address: Callable[[str], str]
    for_epub: bool = False

    def page(self, title: str, head: str, body: str) -> str:
        language = escape(self.edition.languages.target)
        return (
            '<!DOCTYPE html>\n<html xmlns="http://www.w3.org/1999/xhtml" '
            f'lang="{language}" xml:lang="{language}" dir="{direction(language)}">\n'
            f'<head><meta charset="utf-8"/><title>{escape(title)}</title>{head}</head>\n<body>\n{body}</body>\n</html>\n'
        )

    def blocks(self, blocks: list[Block]) -> str:
        parts = []
        for _, group in groupby(blocks, key=lambda block: block.footnote):
            run = list(group)
            markup = "".join(f"{self._block(block)}\n" for block in run).replace("</ul>\n<ul>", "\n")
            anchors = (span.anchor for block in run for span in block.spans)
            if note := next((anchor for anchor in anchors if f"#{anchor}" in self.edition.footnotes), None):
                inside = markup.replace(f'<span id="{note}"></span>', "")
                markup = f'<aside id="{note}"{self._role("footnote")}>{inside}</aside>\n'
            parts.append(markup)
        return "".join(parts)

    def _role(self, name: str) -> str:
        """By these, reading apps show a note where it is referred to."""
        return f' role="doc-{name}"' + f' xmlns:epub="http://www.idpf.org/2007/ops" epub:type="{name}"' * self.for_epub

    def _source_language(self) -> str:
        language = escape(self.edition.languages.source)
        return f' lang="{language}" xml:lang="{language}" dir="{direction(language)}"'

    def _block(self, block: Block) -> str:
        inside = "".join(self._span(span, block.kind is Kind.CODE) for span in block.spans)
        classes = [block.kind.name.lower()] * (block.kind in (Kind.CAPTION, Kind.NOTE))
        classes += ["centred"] * block.centred + ["original"] * block.original
        attributes = (f' class="{" ".join(classes)}"' if classes else "") + self._source_language() * block.original
        match block.kind:
            case Kind.HEADING:
                return f"<h{block.level}>{inside}</h{block.level}>"
            case Kind.QUOTE:
                return f"<blockquote><p{attributes}>{inside}</p></blockquote>"
            case Kind.ITEM:
                indent = f' style="margin-inline-start: {1.5 * block.level}em"' * (block.level > 1)
                return f"<ul><li{attributes}{indent}>{escape(block.marker)} {inside}</li></ul>"
            case Kind.CODE:
                return f'<pre dir="ltr">{inside}</pre>'
            case Kind.RULE:
                return "<hr/>"
            case Kind.TABLE:
                rows = (
                    "".join(f'<td colspan="{c.columns}">{self.blocks(c.blocks)}</td>' for c in row)
                    for row in block.rows
                )
                return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows).replace(' colspan="1">', ">") + "</table>"
        return f"<p{attributes}>{inside}</p>"

    def _span(self, span: Span, verbatim: bool) -> str:
        if span.anchor:
            return f'<span id="{span.anchor}"></span>'
        if span.picture:
            found, description = self.edition.picture(span.picture), escape(span.picture.description)
            points = span.picture.width_points or (found and found[1].stated_points)
            width = f' style="width: {points:.0f}pt"' if points else ""
            return f'<img src="{self.picture_address(*found)}" alt="{description}"{width}/>' if found else description
        markup = escape(span.text, quote=False).replace("\n", "\n" if verbatim else "<br/>")
        for style, tag in _TAGS.items():
            markup = f"<{tag}>{markup}</{tag}>" if style in span.styles else markup
        if "pending" in span.styles:
            markup = f'<span class="pending"{self._source_language()}>{markup}</span>'
        role = self._role("noteref") if span.link in self.edition.footnotes else ""
        return f'<a href="{escape(self.link_address(span.link))}"{role}>{markup}</a>' if span.link else markup


def data_address(_name: str, raster: "Raster") -> str:
    return f"data:image/{raster.extension};base64,{base64.b64encode(raster.content).decode()}"


def write(edition: Edition, out: BinaryIO) -> None:
    markup = Markup(edition, data_address, str)
    head = '<meta name="viewport" content="width=device-width, initial-scale=1"/>'
    head += f"<style>\nbody {{ max-width: 38em; margin: 2em auto; padding: 0 1em }}\n{STYLE}</style>"
    out.write(markup.page(edition.title, head, markup.blocks(edition.blocks)).encode())
