"""Markdown, changed in place: only the text of paragraphs, headings and cells is written anew."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import unquote

from markdown_it.token import Token

from octavo_documents.book import Book, chapter_level
from octavo_documents.inline import Mark, Node, Role, text_of
from octavo_documents.limits import Limits
from octavo_documents.markdown_syntax import at_line_start, destination, emphasised, escaped
from octavo_documents.markup import Element, parse_html
from octavo_documents.passage import Passage, label
from octavo_documents.reading import Reading
from octavo_documents.sources import markdown_front_matter, markdown_html
from octavo_documents.sources.markdown_dialects import is_formula, parser

if TYPE_CHECKING:
    from octavo_documents.flow import Block

_FRAGMENT = re.compile(r"""(?:\]\(|\]: +|href=["'])#([^\s)"']+)""")


class Markdown(Book):
    format = "md"

    def __init__(self, text: str, limits: Limits, reading: Reading) -> None:
        self._text, self._limits, self.reading = text.rstrip("\n") + "\n", limits, reading
        self._edits: dict[tuple[int, int], str] = {}
        self.passages = []
        body_start = markdown_front_matter.length(self._text, reading)
        body = self._text[body_start:]
        starts = list(accumulate((len(line) + 1 for line in body.split("\n")), initial=body_start))
        tokens = parser(limits, reading).parse(body)
        if any(token.level >= limits.max_depth - 1 for token in tokens):
            raise limits.too_deep()
        self._cursor = 0
        self._pictures: list[Passage] = []
        self._top = chapter_level(int(token.tag[1]) for token in tokens if token.type == "heading_open")
        linked = set(map(unquote, _FRAGMENT.findall(body)))
        self._linked_headings = {id(tokens[index + 1]): slug for index, slug in _slugs(tokens) if slug in linked}
        for index, token in enumerate(tokens):
            if token.map and token.type == "inline" and token.content:
                self._add(token, tokens[index - 1].tag, starts[token.map[0]], starts[token.map[1]])
            elif token.map and token.type == "html_block":
                self._add_html(starts[token.map[0]], starts[token.map[1]])
            elif token.map and token.type in ("fence", "code_block") and reading.includes("code"):
                for start, line in zip(
                    starts[token.map[0] + (token.type == "fence") :], token.content.split("\n"), strict=False
                ):
                    self._add_code_line(start, line.strip())
        self.author = markdown_front_matter.author(self._text[:body_start])
        for entry in markdown_front_matter.entries(self._text[:body_start], reading):
            self.title = entry.text if entry.key == "title" else self.title
            self.passages.append(label(entry.text, partial(self._place_text, entry.span, entry.quoted)))

    def _place_text(self, span: tuple[int, int], spelled: Callable[[str], str], text: str) -> None:
        self._edits[span] = spelled(text)

    def _add_code_line(self, line_start: int, text: str) -> None:
        start = self._text.index(text, line_start)
        self.passages.append(label(text, partial(self._place_text, (start, start + len(text)), str)))

    def _add_html(self, start: int, end: int) -> None:
        if not self.reading.since(2):
            for span, text in markdown_html.texts(self._text, start, end):
                self.passages.append(label(text, partial(self._place_text, span, partial(html.escape, quote=False))))
            return
        for span, nodes in markdown_html.runs(self._text, self._text.index("<", start), min(end, len(self._text))):
            self._pictures = [p for tag in nodes if isinstance(tag, Mark) for p in markdown_html.attributes(tag)]
            self._keep(Passage(nodes, partial(self._place_html, span)))

    def _place_html(self, span: tuple[int, int], nodes: list[Node]) -> None:
        self._edits[span] = markdown_html.spelled(nodes)

    def _keep(self, passage: Passage) -> None:
        for picture in self._pictures:  # a picture's text is part of the paragraph's, which is written with it
            picture.place = partial(_both, picture.place, partial(passage.place, passage.nodes))
        self.passages += [*self._pictures, passage]

    def _add(self, token: Token, holder: str, line_start: int, end: int) -> None:
        content = token.content.replace("|", "\\|") if holder in ("td", "th") else token.content
        first, last = content.partition("\n")[0].strip(), content.rpartition("\n")[2].strip()
        if holder in ("p", "dt"):  # its text ends the line, and may also occur in the markers before it
            start = self._text.rfind(first, line_start, self._text.index("\n", line_start))
        else:
            start = self._text.find(first, max(line_start, self._cursor), end)
        self._cursor = (self._text.rfind(last, start, end) if "\n" in content else start) + len(last)
        prefix = re.sub(r"[^>\t]", " ", self._text[line_start:start]) if holder == "p" else None
        self._pictures = []
        nodes = self._nodes(token.children or [], prefix or "")
        if slug := self._linked_headings.get(id(token)):  # its translation would give it another address
            nodes.insert(0, Mark(Role.ANCHOR, f'<a id="{slug}"></a>'))
        place = partial(self._place, (start, self._cursor), prefix)
        passage = Passage(nodes, place, heading=holder[0] == "h", label=holder == "dt")
        if passage.heading and int(holder[1]) <= self._top:
            passage.chapter = text_of(nodes)
            self.title = self.title or (passage.chapter if holder == "h1" else None)
        self._keep(passage)

    def _nodes(self, tokens: list[Token], prefix: str) -> list[Node]:
        stack: list[list[Node]] = [[]]
        for token in tokens:
            if token.nesting == 1:
                mark = Mark(Role.WRAP, token, sole=token.type in ("link_open", "enclosed_open"))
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
                mark = Mark(Role.ATOM, token.content, ordered=True)
                self._pictures += markdown_html.attributes(mark) if self.reading.since(2) else ()
                return mark
            case "line_sign":
                return Mark(Role.WALL, ("\n" * (not first) + token.content).replace("\n", f"\n{prefix}"))
            case "verbatim" if token.content.endswith("]:") and not first:
                return Mark(Role.WALL, f"\n{prefix}{token.content}")
            case "verbatim":
                spoken = is_formula(token.content) or token.content.startswith(("@", "[[", "<"))
                return Mark(Role.WORD if spoken else Role.ATOM, token.content)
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

    def rendered(self) -> Element:
        """As it now stands."""
        text, reader = self._edited(), parser(self._limits, self.reading)
        tokens = reader.parse(text[markdown_front_matter.length(text, self.reading) :])
        for index, slug in _slugs(tokens):
            tokens[index].attrs["id"] = slug
        return parse_html(reader.renderer.render(tokens, reader.options, {}), self._limits, xml_first=False).root

    def blocks(self) -> list["Block"]:
        from octavo_documents.sources.html_blocks import html_blocks

        return html_blocks({"": self.rendered()}, None)


def _slugs(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    """Where each heading opens, and the address that GitHub and most site builders give it."""
    used = Counter[str]()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            parts = (part.content for part in tokens[index + 1].children or () if part.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w -]", "", "".join(parts).strip().lower()).replace(" ", "-")
            yield index, f"{slug}-{used[slug]}" if used[slug] else slug
            used[slug] += 1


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
            elif token and token.type == "enclosed_open":
                parts.append(inside.join(token.meta["signs"]))
            else:
                parts.append(emphasised(inside, token.markup.replace("_", "*") if token else ""))
    return "".join(parts)
