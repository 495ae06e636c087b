"""Fractions, raised and lowered signs, symbols and list labels, from each format that has them into every other."""

import pytest

from octavo_documents import FORMATS
from tests.support import books
from tests.support.books import run
from tests.unit.documents import samples
from tests.unit.documents.samples import DUSK, formula, paragraph, term

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
MATHML = f'<math xmlns="http://www.w3.org/1998/Math/MathML">{HALF}</math>'
PAGE = f'<p>Take {MATHML} of 10<sup>3</sup> µg H<sub>2</sub>O.</p><ol type="a" start="7"><li>Oil</li></ol>'
TYPESET = f"{DUSK} {DUSK}\n\nTake ½ of 10#super[3] µg H#sub[2]O. {DUSK}\n\ng. Oil"
OBJECT = (
    '<d:frame xmlns:d="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"><d:object xlink:href="./Object 1"/></d:frame>'
)
ODT_STYLES = (
    '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" '
    'style:num-suffix="." text:start-value="7"/></text:list-style>'
    '<style:style style:name="Down" style:family="text"><style:text-properties style:text-position="sub"/></style:style>'
    '<style:style style:name="S" style:family="text"><style:text-properties style:font-name="Symbol"/></style:style>'
)
SOURCES = {
    "epub": books.epub(f"<h1>Dusk</h1>{PAGE}"),
    "html": f"<html><h1>Dusk</h1>{PAGE}",
    "md": samples.markdown("Take ½ of 10<sup>3</sup> µg H<sub>2</sub>O.\n\ng\\. Oil"),
    "fb2": samples.fb2("<title><p>Dusk</p></title><p>Take ½ of 10<sup>3</sup> µg H<sub>2</sub>O.</p><p>g. Oil</p>"),
    "txt": "Take ½ of 10³ µg H₂O.\n\ng. Oil",
    "pdf": books.pdf(TYPESET),
    "pdf, with small letters": books.pdf(f"#set super(typographic: false)\n#set sub(typographic: false)\n{TYPESET}"),
    "docx": samples.word(
        paragraph(
            *(run("Take "), formula(f"<m:f>{term('num', 1)}{term('den', 2)}</m:f>"), run(" of 10")),
            *(run("3", '<w:vertAlign w:val="superscript"/>'), run(" "), '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>'),
            *(run("g H"), run("2", '<w:vertAlign w:val="subscript"/>'), run("O.")),
        )
        + paragraph(run("Oil"), properties='<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'),
        numbering=samples.CLAUSES.replace("(%1)", "%1."),
    ),
    "odt": samples.odt(
        f'<text:p>Take {OBJECT} of 10<text:span text:style-name="Up">3</text:span> <text:span text:style-name="S">\uf06d'
        '</text:span>g H<text:span text:style-name="Down">2</text:span>O.</text:p>'
        '<text:list text:style-name="L"><text:list-item><text:p>Oil</text:p></text:list-item></text:list>',
        ODT_STYLES,
        {"Object 1/content.xml": MATHML},
    ),
}  # fmt: skip


@pytest.mark.parametrize("source", SOURCES)
def test_signs_and_labels_stay_themselves(desk, source):
    """Each result is read again as plain text, in which a raised or lowered sign has a character of its own."""
    desk.read(SOURCES[source], "en")
    results = {format: desk.write(str, "en", format) for format in FORMATS}
    results["md"] = b"# Dusk\n\n" + results["md"]  # without which so short a text is not known for Markdown
    for format, result in results.items():
        text = " ".join(desk.translate(result, str, format="txt", to="en").decode().replace("μ", "µ").split())
        assert "Take ½ of 10³ µg H₂O." in text and "g. Oil" in text, (format, text)
