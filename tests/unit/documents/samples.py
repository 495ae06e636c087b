"""Ordinary files that the first version of the readers skipped text in, or damaged."""

import base64
import io
import struct

import pypdfium2

from tests.support import books
from tests.support.books import run

DUSK = "The keeper climbed the stairs and lit the lamp, and the ships went by in the dark."
DAWN = "In the morning he wrote their names in the log."
WRAPPED = [
    "The keeper climbed the stairs and lit the lamp, and the ships went",
    "by in the dark. No one had come out to the rock since the autumn",
    "storms. He trimmed the wick, wound the clock and sat down by the",
    "window to watch the water until the first grey light came up over",
    "the headland and the gulls began to call from the ledges under",
    "the gallery.",
]
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
SVG = 'xmlns="http://www.w3.org/2000/svg"'


def markdown(body, front=""):
    return f"{front}# The Lamp\n\n{DUSK}\n\n{body}\n".encode()


def paragraph(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def word(body, related=None, **parts):
    """`related` has the kind, file name and content of further parts, by the ID of their relationship."""
    files = books.unzipped(books.docx(paragraph(run(DUSK)) + body, **parts))
    for key, (kind, name, content) in (related or {}).items():
        entry = f'<Relationship Id="{key}" Type="{OFFICE}/relationships/{kind}" Target="{name}"/></Rel'
        files["word/_rels/document.xml.rels"] = files["word/_rels/document.xml.rels"].replace(b"</Rel", entry.encode())
        files[f"word/{name}"] = content
    return books.zipped(files)


def formula(inside):
    return f'<m:oMath xmlns:m="{OFFICE}/math">{inside}</m:oMath>'


def term(tag, text):
    return f"<m:{tag}><m:r><m:t>{text}</m:t></m:r></m:{tag}>"


def line(text, x, y, matrix="1 0 0 1", font="F"):
    return f"BT /{font} 10 Tf {matrix} {x} {y} Tm ({text}) Tj ET\n"


def lines(texts, x=50, y=350, **options):
    return "".join(line(text, x, y - 13 * number, **options) for number, text in enumerate(texts))


def drawn(content, trailer=""):
    """One page, from PDF's own operators. It has Helvetica as /F and a grey picture as /I."""
    picture = "/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Length 1"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 400]/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>"
        "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(content)}>>stream\n{content}\nendstream endobj\n"
        f"5 0 obj<<{picture}>>stream\nz\nendstream endobj\ntrailer<</Root 1 0 R{trailer}>>\n%%EOF"
    ).encode()


def bound(*pdfs):
    document = pypdfium2.PdfDocument.new()
    for pdf in pdfs:
        document.import_pages(pypdfium2.PdfDocument(pdf))
    document.save(out := io.BytesIO())
    return out.getvalue()


def with_svg_page(svg):
    files = books.unzipped(books.epub(f"<p>{DUSK}</p>", files={"book/plate.svg": svg}))
    package = files["book/package.opf"].decode()
    package = package.replace("</manifest>", '<item id="s" href="plate.svg" media-type="image/svg+xml"/></manifest>')
    return books.zipped(files | {"book/package.opf": package.replace("</spine>", '<itemref idref="s"/></spine>')})


def described(description):
    files = books.unzipped(books.epub(f"<p>{DUSK}</p>"))
    element = f"<dc:description>{description}</dc:description></metadata>".encode()
    return books.zipped(files | {"book/package.opf": files["book/package.opf"].replace(b"</metadata>", element)})


def odt(body, styles="", files=None):
    """`body` is the inside of `office:text`. It has the text styles I (italic), Up (raised) and Typed (which looks plain)."""
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    names = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "text", "style", "table"))
    names += f' xmlns:fo="{urn}:xsl-fo-compatible:1.0" xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.2"'
    looks = {"I": 'fo:font-style="italic"', "Up": 'style:text-position="super 58%"', "Typed": 'fo:language="en"'}
    styles += "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {look}/></style:style>'
        for name, look in looks.items()
    )
    kind = "application/vnd.oasis.opendocument.text"
    entries = "".join(
        f'<m:file-entry m:full-path="{path}" m:media-type="{media}"/>'
        for path, media in (("/", kind), ("content.xml", "text/xml"))
    )
    members = {
        "mimetype": kind,
        "META-INF/manifest.xml": f'<m:manifest xmlns:m="{urn}:manifest:1.0" m:version="1.2">{entries}</m:manifest>',
        "content.xml": f"<office:document-content {names}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>",
    }
    return books.zipped(members | (files or {}))


def odt_note(text):
    body = f"<text:note-body><text:p>{text}</text:p></text:note-body>"
    return f'<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation>{body}</text:note>'


def fb2(body, notes="", encoding="utf-8"):
    return (
        f'<?xml version="1.0" encoding="{encoding}"?><FictionBook xmlns="http://www.gribuser.ru/xml/fictionbook/2.0" '
        'xmlns:l="http://www.w3.org/1999/xlink"><description><title-info><genre>prose</genre><author><first-name>Anon'
        '</first-name></author><book-title>The Lamp</book-title><coverpage><image l:href="#c"/></coverpage><lang>en</lang>'
        f'</title-info></description><body><section>{body}</section></body><body name="notes">{notes}</body>'
        f'<binary id="c" content-type="image/png">{base64.b64encode(books.PIXEL).decode()}</binary></FictionBook>'
    ).encode(encoding)


def mobi(body, encryption=0):
    """The old Kindle format, with one record of text that is not compressed."""
    text, title = f"<html><head></head><body>{body}</body></html>".encode(), b"The Lamp"
    header = bytearray(struct.pack(">HHIHHHH", 1, 0, len(text), 1, 4096, encryption, 0))
    header += (
        struct.pack(">4s5I", b"MOBI", 232, 2, 65001, 1, 6) + b"\xff" * 40 + struct.pack(">7I", 2, 248, 8, 9, 0, 0, 6)
    )
    header = (header + b"\xff" * 4).ljust(164, b"\0") + b"\xff" * 8
    header = header.ljust(244, b"\0") + b"\xff" * 4 + title + bytes(4)
    records, start = [bytes(header), text, b"\xe9\x8e\r\n"], 78 + 3 * 8 + 2
    places = [start + sum(map(len, records[:index])) for index in range(3)]
    index = b"".join(struct.pack(">II", place, 2 * number) for number, place in enumerate(places))
    return title.ljust(60, b"\0") + b"BOOKMOBI" + struct.pack(">IIH", 5, 0, 3) + index + bytes(2) + b"".join(records)


CHART = (
    f'<c:chartSpace xmlns:c="{DRAWING}/chart" xmlns:a="{DRAWING}/main"><c:title><a:p><a:r><a:t>Ships by </a:t></a:r>'
    '<a:r><a:rPr b="1"/><a:t>night</a:t></a:r></a:p></c:title><c:ser><c:tx><c:strCache><c:pt><c:v>Steamers</c:v></c:pt>'
    "</c:strCache></c:tx><c:cat><c:strCache><c:pt><c:v>Winter</c:v></c:pt></c:strCache></c:cat>"
    "<c:val><c:numCache><c:pt><c:v>1E3</c:v></c:pt></c:numCache></c:val></c:ser></c:chartSpace>"
)
SMART_ART = f'<dataModel xmlns="{DRAWING}/diagram" xmlns:a="{DRAWING}/main"><a:p><a:r><a:t>Trim it</a:t></a:r></a:p></dataModel>'
CLAUSES = (
    '<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:start w:val="7"/><w:numFmt w:val="lowerLetter"/>'
    '<w:lvlText w:val="(%1)"/></w:lvl><w:lvl w:ilvl="1"><w:start w:val="4"/><w:numFmt w:val="upperRoman"/>'
    '<w:lvlText w:val="%1.%2"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
)
FIELD = '<w:r><w:fldChar w:fldCharType="begin"/></w:r>{}<w:r><w:fldChar w:fldCharType="end"/></w:r>'
SUBTITLES = (
    "1\n00:00:01,000 --> 00:00:03,000\nThe keeper climbed the stairs\n\n"
    "2\n00:00:03,200 --> 00:00:05,000\nand lit <i>the lamp</i>.\n\n"
    "3\n00:00:09,000 --> 00:00:11,000\n- Who is there?\n- Only me.\n"
)
ANSWERS = (("steamers", 4), ("barges", 31), ("yachts", 17), ("ferries", 9))
LITHUANIAN = "Švyturio sargas užlipo laiptais ir uždegė lempą, o laivai tamsoje plaukė į uostą."

SAMPLES = {
    "indented prose": f"# The Lamp\n\n    {DUSK}\n\n    {DAWN}\n\nThe end.\n".encode(),
    "admonition": markdown(f'!!! warning "Mind the stairs"\n\n    {DAWN}\n\n    Then he slept.'),
    "long note": markdown(f"He woke.[^1]\n\n[^1]: Or so he said.\n\n    {DAWN}\n\nThe end."),
    "prices": markdown("Oil was 5$, which was dear, and wicks 2$ a box. It holds that $a+b$ is even."),
    "toml": markdown(DAWN, front='+++\ntitle = "The Rock"\ndraft = false\n+++\n\n'),
    "heading link": markdown(f"See [the log](#the-log).\n\n## The log\n\n{DAWN}"),
    "bracket formula": markdown("The beam is \\(\\alpha + b_1\\) wide.\n\n\\[\n\\sum_i x_i\n\\]"),
    "dialects": markdown(
        "As [@lamp1901, p. 3] and @rock say, see [[Old Log|the log]] and {{< ref other >}}.\n\n"
        ":::tip Keep it lit\nAlways.\n:::\n\n> [!note] Low oil\n> Order more."
    ),
    "html block": markdown('<p align="center">The lamp was <b>never</b> out. <img src="a.png" alt="A gull"></p>'),
    "svg text": books.epub(
        f'<p>{DUSK}</p><svg {SVG}><text y="9">He <tspan font-style="italic">wound</tspan> the clock.</text>'
        '<text><textPath href="#p">Round the bend</textPath></text></svg>'
    ),
    "svg page": with_svg_page(f"<svg {SVG}><text>{DAWN}</text></svg>"),
    "mtext": books.epub(
        f'<p>{DUSK} <math xmlns="http://www.w3.org/1998/Math/MathML"><mi>x</mi><mtext>for every ship</mtext></math></p>'
    ),
    "description": described("&lt;p&gt;A tale of &lt;b&gt;one&lt;/b&gt; night.&lt;/p&gt;"),
    "css content": books.epub(
        f"<p>{DUSK}</p>", css='p::before { content: "Keeper\'s note: " } a { content: "\\2014" }'
    ),
    "embedded html": word(
        '<w:altChunk r:id="more"/>', {"more": ("aFChunk", "more.html", f"<html><body><p>{DAWN}</p></body></html>")}
    ),
    "fraction": word(
        paragraph(
            run("Take "),
            formula(
                f"<m:f>{term('num', 1)}{term('den', 2)}</m:f><m:r><m:t>+</m:t></m:r>"
                f"<m:sSup>{term('e', 10)}{term('sup', 3)}</m:sSup>"
            ),
        )
    ),
    "symbol": word(
        paragraph(
            run("Add 5 "),
            '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>',
            run("g at angle "),
            run("a", '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'),
            run(" only."),
        )
    ),
    "hidden": word(paragraph(run(DAWN), run(" Check this first.", "<w:vanish/>"))),
    "chart": word(
        paragraph('<w:r><w:drawing><chart r:id="chart"/><relIds r:dm="art"/></w:drawing></w:r>'),
        {"chart": ("chart", "chart.xml", CHART), "art": ("diagramData", "data.xml", SMART_ART)},
    ),
    "choices": word(
        '<w:sdt><w:sdtPr><w:dropDownList><w:listItem w:displayText="Calm sea" w:value="1"/></w:dropDownList></w:sdtPr>'
        f"<w:sdtContent>{paragraph(run(DAWN))}</w:sdtContent></w:sdt>"
        + paragraph(
            FIELD.format(
                '<w:r><w:instrText> XE "Lamps:</w:instrText></w:r><w:r><w:instrText>oil" \\b</w:instrText></w:r>'
            )
        )
    ),
    "word code": word(
        paragraph(run("light(lamp)"), properties='<w:pStyle w:val="C"/>')
        + paragraph(run("Call "), run("trim", '<w:rStyle w:val="V"/>'), run(" first.")),
        styles='<w:style w:styleId="C"><w:name w:val="Source Code"/></w:style>'
        '<w:style w:styleId="V"><w:name w:val="Verbatim Char"/></w:style>',
    ),
    "clauses": word(
        "".join(
            paragraph(run(text), properties=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>')
            for text, level in (("Oil", 0), ("Wicks", 0), ("Spare", 1))
        ),
        numbering=CLAUSES,
    ),
    "line numbers": drawn(lines(WRAPPED) + lines("123456", x=22)),
    "printed twice": drawn(lines(WRAPPED) + lines(WRAPPED, x=50.4)),
    "answers": bound(
        *(
            drawn(lines([f"Count the {ships} that came by in the night."]) + line(f"The answer is {count}.", 50, 30))
            for ships, count in ANSWERS
        )
    ),
    "sideways table": drawn(
        lines(WRAPPED)
        + "".join(
            line(cell, 100 + 25 * row, 40 + 100 * column, "0 1 -1 0")
            for row, cells in enumerate([("Ship", "Time of passing"), ("Steamer", "At dusk"), ("Barge", "At dawn")])
            for column, cell in enumerate(cells)
        )
    ),
    "clipped": drawn(lines(WRAPPED) + f"q 0 0 m 9 0 l 5 9 l W n {line('Cropped away', 50, 200)} Q"),
    "subtitles": SUBTITLES.encode(),
    "baltic": LITHUANIAN.encode("cp1257"),
}
