"""Books of every format, made at random. Each word in one is unique, so that it can be traced."""

import itertools
import re
from dataclasses import dataclass

from tests.support import books
from tests.unit.documents import samples

WORD = re.compile(r"zu[a-z]+|mh[a-z]+")
"""As written, and in ROT13."""


@dataclass(frozen=True)
class Syntax:
    """In a pattern, {t} is running text, {w} a few bare words, and {n} a number that is used once."""

    file: object
    blocks: list
    inline: list
    gaps: tuple = (" ", " ", "  ", "\n", ", ", "\xa0")
    note: str = ""
    """What is added to the book's notes for a piece that refers to one, as ^{n}."""


def _r(properties=""):
    return books.run(" {w} ", properties)


_HTML = {
    "blocks": [
        *("<p>{t}</p>", "<h2>{t}</h2>", "<div>{t}<p>{t}</p>{t}</div>", "<ol><li>{t}<ul><li>{t}</li></ul></li></ol>"),
        *("<table><caption>{t}</caption><tr><th>{t}</th><td>{t}</td></tr></table>", "<pre><code>{w}</code></pre>"),
        *('<p translate="no">{w}</p>', "<blockquote>\n\t{t}\n</blockquote>", "<dl><dt>{t}</dt><dd>{t}</dd></dl>"),
        f'<svg {samples.SVG}><text>{{w}} <tspan font-style="italic">{{w}}</tspan> {{w}}</text></svg>',
    ],
    "inline": [
        "<i>{t}</i>",
        "<span>{t}</span>",
        "{w}<br/> {w}",
        "<code>{w}</code>",
        '<a role="doc-noteref" href="#n^{n}">1</a>',
    ],
    "note": '<aside id="n{n}" role="doc-footnote"><p>{w}</p></aside>',
}
_CUE = "{n}\n00:00:01,000 --> 00:00:02,000\n"
_SUBTITLES = {"inline": ["<i>{w}</i>"], "gaps": (" ", "\n", ", ", ". ")}
SYNTAX = {
    "epub": Syntax(lambda body, notes: books.epub(body + notes), **_HTML),
    "html": Syntax(lambda body, notes: f"<html><body>{body}{notes}</body></html>", **_HTML),
    "md": Syntax(
        lambda body, notes: f"# 1a\n\n{body}{notes}",
        [
            *("{t}.\n\n", "## {w}\n\n", "- {t}\n- {w}\n\n", "> {t}\n\n", "| {w} | {w} |\n|---|---|\n| {w} | {w} |\n\n"),
            *("```\n{w}\n```\n\n", "    {w}.\n\n", '!!! note "{w}"\n\n    {w}\n\n', "::: tip {w}\n{t}\n:::\n\n"),
            "<div>{w} <b>{w}</b> {w}</div>\n\n",
        ],
        ["*{w}*", "**{w}**", "[{w}](https://example.org/)", "`{w}`", "{w}[^^{n}]", "5$ {w} 2$", "\\(a_1 {w}\\)"],
        note="[^{n}]: {w}\n\n    {w}\n\n",
    ),
    "txt": Syntax(
        lambda body, _: body, ["{t}.\n\n", "    {t}\n", "- {t}\n", "{t}\n\n\n"], ["_{w}_"], (" ", "  ", "\n", ",\t")
    ),
    "docx": Syntax(
        lambda body, notes: books.docx(body, footnotes=notes),
        [
            "<w:p>{t}</w:p>",
            "<w:tbl><w:tr><w:tc><w:p>{t}</w:p></w:tc><w:tc><w:p>{t}</w:p></w:tc></w:tr></w:tbl>",
            "<w:sdt><w:sdtContent><w:p>{t}</w:p></w:sdtContent></w:sdt>",
        ],
        [
            *(_r(), _r("<w:i/>"), _r("<w:vanish/>"), '<w:ins w:id="{n}">{t}</w:ins>', "<w:smartTag>{t}</w:smartTag>"),
            *('<w:r><w:footnoteReference w:id="^{n}"/></w:r>', samples.formula("<m:r><m:t> {w} </m:t></m:r>")),
            f"<w:r><w:pict><w:txbxContent><w:p>{_r()}</w:p></w:txbxContent></w:pict></w:r>",
        ],
        ("", "<w:r><w:tab/></w:r>", "<w:proofErr/>"),
        f'<w:footnote w:id="{{n}}"><w:p>{_r()}</w:p></w:footnote>',
    ),
    "odt": Syntax(
        lambda body, _: samples.odt(body),
        [
            *("<text:p>{t}</text:p>", '<text:h text:outline-level="2">{t}</text:h>'),
            "<text:list><text:list-item><text:p>{t}</text:p></text:list-item></text:list>",
            "<table:table><table:table-row>{0}{0}</table:table-row></table:table>".replace(
                "{0}", "<table:table-cell><text:p>{t}</text:p></table:table-cell>"
            ),
        ],
        [
            *(f'<text:span text:style-name="{name}">{{t}}</text:span>' for name in ("I", "Typed")),
            *(samples.odt_note(" {w}"), '<text:a xlink:href="https://example.org/">{w}</text:a>'),
        ],
        (" ", " <text:s/>", " <text:tab/>", " <text:line-break/>", "\n"),
    ),
    "fb2": Syntax(
        samples.fb2,
        [
            *("<p>{t}</p>", "<section><title><p>{t}</p></title><p>{t}</p></section>", "<cite><p>{t}</p></cite>"),
            *("<poem><stanza><v>{t}</v><v>{t}</v></stanza></poem>", "<table><tr><td>{t}</td><td>{t}</td></tr></table>"),
        ],
        [
            "<emphasis>{t}</emphasis>",
            "<strong>{t}</strong>",
            "<code>{w}</code>",
            '<a l:href="#n^{n}" type="note">1</a>',
        ],
        note='<section id="n{n}"><p>{w}</p></section>',
    ),
    "srt": Syntax(lambda body, _: body, [f"{_CUE}{{t}}\n\n", f"{_CUE}- {{w}}\n- {{w}}\n\n"], **_SUBTITLES),
    "vtt": Syntax(lambda body, _: f"WEBVTT\n\n{body}", [f"{_CUE}{{t}}\n\n", f"{_CUE}<v A>{{w}}\n\n"], **_SUBTITLES),
    "pdf": Syntax(
        lambda body, _: books.pdf(f'#set page("a6", numbering: "1")\n#set text(hyphenate: false)\n{body}'),
        ["{t}.\n\n", "{t}.\n\n", "= {w}\n\n", "- {t}\n\n", "#table(columns: 2, [{w}], [{w}], [{w}], [{w}])\n\n"],
        ["_{w}_", "*{w}*", "{w}#footnote[{w}.]"],
        (" ", ", ", "\n"),
    ),
}


def book(format, choose, blocks=6):
    """The file, and the words in it."""
    syntax, numbers, words, notes = SYNTAX[format], itertools.count(2), [], []

    def few():
        new = [
            "zu" + "".join(chr(97 + int(digit)) for digit in f"{next(numbers):03}") for _ in range(choose.randint(1, 3))
        ]
        words.extend(new)
        return " ".join(new)

    def text(depth):
        first = _r() if format == "docx" else "{w}"
        pieces = [first, *(choose.choice([first, *syntax.inline]) for _ in range(choose.randint(0, 3 * (depth < 3))))]
        return "".join(
            choose.choice(syntax.gaps) * bool(i) + filled(piece, depth + 1) for i, piece in enumerate(pieces)
        )

    def filled(pattern, depth=0):
        number = str(next(numbers))
        if "^{n}" in pattern:
            notes.append(filled(syntax.note.replace("{n}", number)))
        parts = {"{t}": lambda: text(depth), "{w}": few}
        return re.sub(
            r"\{[tw]\}", lambda part: parts[part[0]](), pattern.replace("^{n}", number).replace("{n}", number)
        )

    body = "".join(filled(pattern) for pattern in [syntax.blocks[0], *choose.choices(syntax.blocks, k=blocks - 1)])
    data = syntax.file(body, "".join(notes))
    return data.encode() if isinstance(data, str) else data, words
