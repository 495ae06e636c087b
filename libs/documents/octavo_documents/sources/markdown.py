"""Markdown, changed in place: only the text of paragraphs, headings and cells is written anew."""

import html
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, BinaryIO

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from octavo_documents.book import Book, chapter_level
from octavo_documents.inline import Mark, Node, Role, text_of
from octavo_documents.limits import Limits
from octavo_documents.markdown_syntax import at_line_start, destination, emphasised, escaped
from octavo_documents.passage import Passage, label

if TYPE_CHECKING:
    from octavo_documents.flow import Block

_FRONT_MATTER = re.compile(r"---[ \t]*\n\w+:.*?\n(?:---|\.\.\.)[ \t]*\n", re.S)
_TITLE = re.compile(r"""^title:\s*(["']?)(.+?)\1 *$""", re.M)
# Beyond CommonMark, but common: notes, formulas, template tags, heading IDs and task boxes.
_VERBATIM = re.compile(
    r"\[\^[^\]\s]{1,40}\]:?|\$\$[^$]{1,2000}\$\$|\$[^\s$][^$\n]{0,200}(?<=\S)\$(?!\d)|\{[{%#].{0,200}?\}+|\[[ xX]\] "
)
# Likewise, at the start of a line: verse, definitions, fenced divisions and alerts.
_LINE_SIGN = re.compile(r"\| +|: +|:::.*\n?|\[!\w+\]\n?")
_IN_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|pre|code)\b.*?(?:</\1>|\Z)|<[^<>]*>|([^<>]+)", re.S | re.I)


def _verbatim(state: StateInline, silent: bool) -> bool:
    at_start = not state.pos or state.src[state.pos - 1] == "\n"
    sign = _LINE_SIGN.match(state.src, state.pos, state.posMax) if at_start else None
    if not (found := sign or _VERBATIM.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("line_sign" if sign else "verbatim", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _link_definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """CommonMark would take a note of one word for one."""
    return not state.src.startswith("[^", state.bMarks[line] + state.tShift[line]) and reference(
        state, line, end, silent
    )


def _rendered(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    text = html.escape(tokens[index].content)
    if not text.startswith("[^"):
        return "" if text.startswith("{#") else text
    note = text[2:].partition("]")[0]
    if text.endswith(":"):
        return "<br>" * (index > 0) + f'<a id="note-{note}" href="#from-{note}">{note}.</a>'
    return f'<sup><a id="from-{note}" href="#note-{note}">{note}</a></sup>'


def _parser(limits: Limits) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": limits.max_depth}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("text", "verbatim", _verbatim)
    parser.block.ruler.at("reference", _link_definition)
    parser.add_render_rule("verbatim", _rendered)
    parser.add_render_rule("line_sign", lambda _, tokens, index, *rest: "<br>" * (index > 0))
    return parser


class Markdown(Book):
    format = "md"

    def __init__(self, text: str, limits: Limits) -> None:
        self._text, self._limits = text.rstrip("\n") + "\n", limits
        self._edits: dict[tuple[int, int], str] = {}
        self.passages = []
        front = _FRONT_MATTER.match(self._text)
        self._body_start = front.end() if front else 0
        body = self._text[self._body_start :]
        starts = list(accumulate((len(line) + 1 for line in body.split("\n")), initial=self._body_start))
        tokens = _parser(limits).parse(body)
        if any(token.level >= limits.max_depth - 1 for token in tokens):
            raise limits.too_deep()
        self._cursor = 0
        self._top = chapter_level(int(token.tag[1]) for token in tokens if token.type == "heading_open")
        for index, token in enumerate(tokens):
            if token.map and token.type == "inline" and token.content:
                self._add(token, tokens[index - 1].tag, starts[token.map[0]], starts[token.map[1]])
            elif token.map and token.type == "html_block":
                self._add_html(starts[token.map[0]], starts[token.map[1]])
        if front and (title := _TITLE.search(front[0])):
            self.title = title[2]
            self.passages.append(label(title[2], partial(self._place_title, (title.start(1), title.end()))))

    def _place_title(self, span: tuple[int, int], title: str) -> None:
        self._edits[span] = "'" + title.replace("'", "''") + "'"

    def _add_html(self, start: int, end: int) -> None:
        for found in _IN_HTML.finditer(self._text, start, end):
            if words := (found[2] or "").strip():
                first = self._text.index(words, found.start())
                self.passages.append(
                    label(html.unescape(words), partial(self._place_html, (first, first + len(words))))
                )

    def _place_html(self, span: tuple[int, int], text: str) -> None:
        self._edits[span] = html.escape(text, quote=False)

    def _add(self, token: Token, holder: str, line_start: int, end: int) -> None:
        content = token.content.replace("|", "\\|") if holder in ("td", "th") else token.content
        first, last = content.partition("\n")[0].strip(), content.rpartition("\n")[2].strip()
        if holder == "p":  # its text ends the line, and may also occur in the markers before it
            start = self._text.rfind(first, line_start, self._text.index("\n", line_start))
        else:
            start = self._text.find(first, max(line_start, self._cursor), end)
        self._cursor = (self._text.rfind(last, start, end) if "\n" in content else start) + len(last)
        prefix = re.sub(r"[^>\t]", " ", self._text[line_start:start]) if holder == "p" else None
        self._pictures: list[Passage] = []
        nodes = self._nodes(token.children or [], prefix or "")
        passage = Passage(nodes, partial(self._place, (start, self._cursor), prefix), heading=holder[0] == "h")
        if passage.heading and int(holder[1]) <= self._top:
            passage.chapter = text_of(nodes)
            self.title = self.title or (passage.chapter if holder == "h1" else None)
        for picture in self._pictures:  # a picture's text is part of the paragraph's, which is written with it
            picture.place = partial(_both, picture.place, partial(passage.place, nodes))
        self.passages += [*self._pictures, passage]

    def _nodes(self, tokens: list[Token], prefix: str) -> list[Node]:
        stack: list[list[Node]] = [[]]
        for token in tokens:
            if token.nesting == 1:
                mark = Mark(Role.WRAP, token, sole=token.type == "link_open")
                if token.markup == "autolink":
                    mark = Mark(Role.WORD, f"<{token.attrs['href']}>".replace("<mailto:", "<"), sole=True)
                stack[-1].append(mark)
                stack.append(mark.children if mark.role is Role.WRAP else [])
            elif token.nesting == -1:
                stack.pop()
            else:
                leaf = self._leaf(token, prefix, first=not stack[0])
                if isinstance(leaf, Mark) and leaf.role is Role.WALL and stack[-1][-1:] == ["\n"]:
                    stack[-1].pop()
                stack[-1].append(leaf)
        return stack[0]

    def _leaf(self, token: Token, prefix: str, first: bool) -> Node:
        match token.type:
            case "softbreak":
                return "\n"
            case "hardbreak":
                return Mark(Role.BREAK, f"\\\n{prefix}")
            case "code_inline":
                padding = " " * ("`" in token.content)
                return Mark(Role.WORD, f"{token.markup}{padding}{token.content}{padding}{token.markup}")
            case "html_inline":
                return Mark(Role.ATOM, token.content, ordered=True)
            case "line_sign":
                return Mark(Role.WALL, ("\n" * (not first) + token.content).replace("\n", f"\n{prefix}"))
            case "verbatim" if token.content.endswith("]:") and not first:
                return Mark(Role.WALL, f"\n{prefix}{token.content}")
            case "verbatim":
                return Mark(Role.WORD if token.content[0] == "$" else Role.ATOM, token.content)
            case "image":
                target = destination(str(token.attrs["src"]), str(token.attrs.get("title", "")))
                mark = Mark(Role.ATOM, f"![{token.content}]{target}")
                self._pictures.append(
                    label(token.content, lambda text: setattr(mark, "what", f"![{escaped(text)}]{target}"))
                )
                return mark
        return token.content

    def _place(self, span: tuple[int, int], prefix: str | None, nodes: list[Node]) -> None:
        between = " / " if prefix is None else f"\n{prefix.rstrip()}\n{prefix}"
        spelled = _spelled(nodes, between, original=False).removesuffix(between)
        self._edits[span] = spelled if prefix is None else at_line_start(spelled)

    def _edited(self) -> str:
        parts, position = [], 0
        for (start, end), text in sorted(self._edits.items()):
            parts += [self._text[position:start], text]
            position = end
        return "".join(parts) + self._text[position:]

    def save(self, out: BinaryIO) -> None:
        out.write(self._edited().encode())

    def blocks(self) -> list["Block"]:
        from octavo_documents.markup import parse_html
        from octavo_documents.sources.html_blocks import html_blocks

        text = self._edited()
        rendered = _parser(self._limits).render(_FRONT_MATTER.sub("", text, count=1) if self._body_start else text)
        return html_blocks({"": parse_html(rendered, self._limits, xml_first=False).root}, None)


def _both(first: Callable[[list[Node]], None], then: Callable[[], None], nodes: list[Node]) -> None:
    first(nodes)
    then()


def _spelled(nodes: list[Node], between: str, *, original: bool) -> str:
    parts = []
    for node in nodes:
        if isinstance(node, str):
            parts.append(escaped(node).replace("\n", " "))
        elif node.role is Role.SOURCE:
            parts += [between, at_line_start(_spelled(node.children, between, original=True).strip()), between]
        elif isinstance(node.what, str):
            once_only = node.role is Role.WALL or node.what.startswith(("![", "[", "{#", "<a id", "<a name"))
            parts.append("" if original and once_only else node.what)
        else:
            inside, token = _spelled(node.children, between, original=original), node.what
            if token and token.type == "link_open":
                parts.append(f"[{inside}]{destination(token.attrs['href'], token.attrs.get('title', ''))}")
            else:
                parts.append(emphasised(inside, token.markup.replace("_", "*") if token else ""))
    return "".join(parts)
