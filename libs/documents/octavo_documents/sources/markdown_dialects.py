"""The Markdown parser: CommonMark, and what the common dialects add to it."""

import html
import re
from collections.abc import Sequence
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from octavo_documents.limits import Limits
from octavo_documents.lines import is_prose
from octavo_documents.reading import Reading

# Notes, displayed formulas, template tags, heading IDs and task boxes.
_SIGNS = r"\[\^[^\]\s]{1,40}\]:?|\$\$[^$]{1,2000}\$\$|\{[{%#].{0,200}?\}+|\[[ xX]\] "
_DOLLARS = r"\$[^\s$][^$\n]{0,200}(?<=\S)\$(?!\d)"
_VERBATIM_1 = re.compile(f"{_SIGNS}|{_DOLLARS}")
_VERBATIM = re.compile(
    rf"{_SIGNS}|(?<![A-Za-z\d])(?!\$[^$\\^_=]*[^\W\d]{{3}} [^\W\d]{{2}}){_DOLLARS}"  # but not the words between two prices
    r"|\\\((?=\w\\\)|[^)]{0,200}?[\\^_=+<>][^)])(?s:.{1,500}?)\\\)"
    r"|\\\[(?=[^\]]{0,500}?[\\^_=+<>][^\]])(?s:.{1,2000}?)\\\]"  # but not escaped brackets
    r"|\\begin\{(?P<name>[\w*]+)\}(?s:.{0,5000}?)\\end\{(?P=name)\}"
    r"|\[-?@[^\]\n]{1,200}\](?![(\[])|(?<![\w/])@\w(?:[\w:.-]{0,80}\w)?"  # citations
    r"|!?\[\[[^\]|\n]{1,200}\]\](?!\()|!\[\[[^\]\n]{1,200}\]\]|\[TOC\]"  # wiki links
    r"|\{:? ?(?:\.|[\w-]+=)[^}\n]{0,200}\}|\{[\w:]+\}(?=`)|(?<!\w):[a-z][a-z_]{1,30}:(?!\w)"  # attributes, roles, emoji
    r"|<(?P<tag>code|kbd|samp)>.{0,500}?</(?P=tag)>"
)
# Text between signs that stay: a wiki link's label, an inline note, a span with attributes.
_ENCLOSED = re.compile(
    r"(\[\[[^\]|\n]{1,200}\|)([^\]\n]{1,200})(\]\])|(\^\[)([^\[\]]{1,2000})(\])|(\[)([^\[\]]{1,500})(\]\{[.#][^}\n]{0,200}\})"
)
# At the start of a line: verse, definitions, fenced divisions and alerts.
_LINE_SIGN = re.compile(r"\| +|: +|:::.*\n?|\[!\w+\]\n?")
# A line that opens or closes a container, and perhaps its title.
_CONTAINER = re.compile(
    r"""(?P<indents>!!!|\?\?\?\+?|===(?=[ ]+"))[ ]*(?:[a-z][\w -]*)?(?:"(?P<quoted>.*)")?$
    | (?P<fence>`{3,}|~{3,})\{(?:note|tip|hint|warning|caution|danger|important|attention|admonition|seealso|epigraph)\}
      [ ]*(?P<argument>.*)
    | :{3,}[ ]*(?:\{.*\}|[\w-]*)[ ]*(?:\[(?P<bracketed>.*)\]|:*$|(?P<title>.*))
    | \[!\w+\][+-]?(?:[ ]+(?P<callout>.*)|$)
    | import[ ].*[ ]from[ ]["'].*["'];?$ | \*\[[^\]]+\]:[ ]*(?P<abbreviation>.*)""",
    re.X,
)
_NOTE = re.compile(r"\[\^([^\]\s]{1,40})\]:")


def is_formula(verbatim: str) -> bool:
    return verbatim.startswith(("$", "\\"))


def _verbatim(pattern: re.Pattern[str], state: StateInline, silent: bool) -> bool:
    at_start = not state.pos or state.src[state.pos - 1] == "\n"
    sign = _LINE_SIGN.match(state.src, state.pos, state.posMax) if at_start else None
    if not (found := sign or pattern.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("line_sign" if sign else "verbatim", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _enclosed(state: StateInline, silent: bool) -> bool:
    if not (found := _ENCLOSED.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        closing, end = found.lastindex or 0, state.posMax
        state.push("enclosed_open", "span", 1).meta = {"signs": (found[closing - 2], found[closing])}
        state.pos, state.posMax = found.span(closing - 1)
        state.md.inline.tokenize(state)
        state.posMax = end
        state.push("enclosed_close", "span", -1)
    state.pos = found.end()
    return True


def _text_of(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _link_definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """CommonMark would take a note of one word for one."""
    return not _text_of(state, line).startswith("[^") and reference(state, line, end, silent)


def _indented_end(state: StateBlock, line: int, end: int) -> int:
    while line < end and (state.isEmpty(line) or state.is_code_block(line)):
        line += 1
    return line


def _read_indented(state: StateBlock, line: int, end: int) -> None:
    state.blkIndent += 4
    state.line = line
    state.level += 1  # so that the limit on nesting holds
    state.md.block.tokenize(state, line, end)
    state.level -= 1
    state.blkIndent -= 4


def _indented_prose(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Manuscripts indent their paragraphs, which CommonMark takes for code."""
    if not state.is_code_block(line) or state.level > 20:
        return False
    stop = _indented_end(state, line, min(end, line + 200))
    if not is_prose(state.src[state.bMarks[line] : state.eMarks[stop - 1]]):
        return False
    _read_indented(state, line, end)
    return True


def _push_text(state: StateBlock, tag: str, text: str, lines: list[int]) -> None:
    state.push("text_open", tag, 1)
    inline = state.push("inline", "", 0)
    inline.content, inline.map, inline.children = text, lines, []
    state.push("text_close", tag, -1)


def _container(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    found = None if state.is_code_block(line) else _CONTAINER.match(_text_of(state, line))
    if not found or silent:
        return bool(found)
    if found.lastgroup not in (None, "indents") and (title := found[found.lastgroup].strip()):
        _push_text(state, "dt", title, [line, line + 1])
    state.line = line + 1
    if found["indents"]:
        _read_indented(state, line + 1, end)
    elif found["fence"]:
        stop = next((n for n in range(line + 1, end) if _text_of(state, n) == found["fence"]), end)
        last, state.lineMax = state.lineMax, stop
        state.level += 1
        state.md.block.tokenize(state, line + 1, stop)
        state.level -= 1
        state.line, state.lineMax = min(stop + 1, end), last
    return True


def _note(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A note's first paragraph, and whatever is indented under it."""
    found = None if state.is_code_block(line) else _NOTE.match(_text_of(state, line))
    if not found or silent:
        return bool(found)
    state.push("note_open", "aside", 1).attrs = {"role": "doc-footnote"}
    state.md.block.ruler.getRules("")[-1](state, line, end, False)  # the rule for a paragraph
    _read_indented(state, state.line, end)
    state.push("note_close", "aside", -1)
    return True


def _rendered(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    content = tokens[index].content
    text = html.escape(content)
    if text.startswith("{#"):
        return f'<a id="{text[2:].rstrip("}").partition(" ")[0]}"></a>'
    if content.startswith("<"):
        return content
    if not text.startswith("[^"):
        return f'<span class="{"math" if is_formula(text) else "syntax"}">{text}</span>'
    note = text[2:].partition("]")[0]
    if text.endswith(":"):
        return "<br>" * (index > 0) + f'<a id="note-{note}" href="#from-{note}">{note}.</a>'
    return f'<sup class="syntax"><a id="from-{note}" href="#note-{note}">{note}</a></sup>'


def parser(limits: Limits, reading: Reading) -> MarkdownIt:
    made = MarkdownIt("commonmark", {"maxNesting": limits.max_depth}).enable(["table", "strikethrough"])
    made.inline.ruler.before("text", "verbatim", partial(_verbatim, _VERBATIM if reading.since(2) else _VERBATIM_1))
    made.block.ruler.at("reference", _link_definition)
    made.add_render_rule("verbatim", _rendered)
    made.add_render_rule("line_sign", lambda _, tokens, index, *rest: "<br>" * (index > 0))
    if reading.since(2):
        made.inline.ruler.before("text", "enclosed", _enclosed)
        made.block.ruler.before("code", "indented_prose", _indented_prose)
        made.block.ruler.before("table", "container", _container, {"alt": ["paragraph"]})
        made.block.ruler.before("table", "note", _note, {"alt": ["paragraph"]})
    return made
