"""A new Word document."""

from html import escape
from typing import BinaryIO

from octavo_documents.archive import pack
from octavo_documents.editions.edition import Edition
from octavo_documents.flow import Block, Kind, Picture, Span
from octavo_documents.languages import right_to_left
from octavo_documents.wordml import EMU_PER_POINT

_OPEN_XML = "http://schemas.openxmlformats.org"
_RELATIONSHIPS = f"{_OPEN_XML}/officeDocument/2006/relationships"
_NAMESPACES = f'xmlns:w="{_OPEN_XML}/wordprocessingml/2006/main" xmlns:r="{_RELATIONSHIPS}"'
_PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_TEXT_WIDTH_POINTS, _TEXT_HEIGHT_POINTS = 450, 640
_BOLD = "<w:b/><w:bCs/>"
_CODE_FONT = '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>'
# In the order that the schema asks for.
_RUN_STYLES = {
    "code": _CODE_FONT,
    "bold": _BOLD,
    "italic": "<w:i/><w:iCs/>",
    "strike": "<w:strike/>",
    "original": '<w:color w:val="666666"/>',
    "underline": '<w:u w:val="single"/>',
    "pending": '<w:shd w:val="clear" w:color="auto" w:fill="FFF3CC"/>',
    "sup": '<w:vertAlign w:val="superscript"/>',
    "sub": '<w:vertAlign w:val="subscript"/>',
}
_PARTS = [(f"{_RELATIONSHIPS}/{kind}", f"{kind}.xml") for kind in ("styles", "footnotes", "settings")]
_SEPARATORS = "".join(
    f'<w:footnote w:type="{kind}" w:id="{number}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
    for number, kind in enumerate(("separator", "continuationSeparator"), -1)
)
_STYLE_IDS = {
    Kind.QUOTE: "Quote",
    Kind.ITEM: "ListParagraph",
    Kind.CAPTION: "Caption",
    Kind.NOTE: "Note",
    Kind.CODE: "Code",
}


def _size(half_points: int) -> str:
    return f'<w:sz w:val="{half_points}"/><w:szCs w:val="{half_points}"/>'


def _language(tag: str) -> str:
    return '<w:lang w:val="{0}" w:eastAsia="{0}" w:bidi="{0}"/>'.format(escape(tag))


def _styles(language: str) -> str:
    styles = {
        "Quote": ("Quote", '<w:ind w:left="567" w:right="567"/>', ""),
        "ListParagraph": ("List Paragraph", '<w:spacing w:after="60"/>', ""),
        "Caption": ("caption", '<w:jc w:val="center"/>', _size(20)),
        "Note": ("Note", "", _size(19)),
        "Code": ("Code", "", _CODE_FONT + _size(19)),
    }
    for level, size in enumerate((36, 30, 26, 24, 22, 22), 1):
        layout = f'<w:keepNext/><w:spacing w:before="360" w:after="180"/><w:outlineLvl w:val="{level - 1}"/>'
        styles[f"Heading{level}"] = (f"heading {level}", layout, _BOLD + _size(size))
    listed = "".join(
        f'<w:style w:type="paragraph" w:styleId="{key}"><w:name w:val="{name}"/><w:basedOn w:val="Normal"/><w:qFormat/>'
        f"<w:pPr>{paragraph}</w:pPr><w:rPr>{run}</w:rPr></w:style>"
        for key, (name, paragraph, run) in styles.items()
    )
    return (
        f"<w:styles {_NAMESPACES}><w:docDefaults><w:rPrDefault><w:rPr>"
        f'<w:rFonts w:ascii="Georgia" w:hAnsi="Georgia"/>{_size(22)}{_language(language)}</w:rPr></w:rPrDefault>'
        '<w:pPrDefault><w:pPr><w:spacing w:after="140" w:line="276" w:lineRule="auto"/></w:pPr></w:pPrDefault>'
        '</w:docDefaults><w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>'
        f"<w:qFormat/></w:style>{listed}</w:styles>"
    )


def _relationships(targets: list[tuple[str, str]]) -> str:
    entries = "".join(
        f'<Relationship Id="r{number}" Type="{kind}" Target="{escape(target)}"'
        + ' TargetMode="External"' * kind.endswith("hyperlink")
        + "/>"
        for number, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">{entries}</Relationships>'


class _Body:
    def __init__(self, edition: Edition) -> None:
        self.related: dict[tuple[str, str], int] = {}
        self.media: dict[str, bytes] = {}
        self._edition = edition
        self._last_id = 0
        self.notes: list[str] = []

    def _relate(self, kind: str, target: str) -> str:
        return f"r{self.related.setdefault((f'{_RELATIONSHIPS}/{kind}', target), len(self.related))}"

    def blocks(self, blocks: list[Block], width: float = _TEXT_WIDTH_POINTS) -> str:
        return "".join(self._table(b, width) if b.kind is Kind.TABLE else self._paragraph(b, width) for b in blocks)

    def _table(self, table: Block, width: float) -> str:
        count = sum(cell.columns for cell in table.rows[0])
        sides = ("top", "left", "bottom", "right", "insideH", "insideV")
        borders = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="AAAAAA"/>' for side in sides)
        rows = (
            "".join(
                f'<w:tc><w:tcPr><w:gridSpan w:val="{cell.columns}"/></w:tcPr>'
                f"{self.blocks(cell.blocks, width * cell.columns / count) or '<w:p/>'}</w:tc>"
                for cell in row
            )
            for row in table.rows
        )
        return (
            f"<w:tbl><w:tblPr>{'<w:bidiVisual/>' * right_to_left(self._edition.languages.target)}"
            f'<w:tblW w:w="5000" w:type="pct"/><w:tblBorders>{borders}</w:tblBorders></w:tblPr><w:tblGrid>'
            + f'<w:gridCol w:w="{int(20 * width / count)}"/>' * count
            + f"</w:tblGrid>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl><w:p/>"
        )

    def _paragraph(self, block: Block, width: float) -> str:
        languages, heading = self._edition.languages, block.kind is Kind.HEADING
        style = f"Heading{block.level}" if heading else _STYLE_IDS.get(block.kind, "Normal")
        properties = f'<w:pStyle w:val="{style}"/>'
        properties += "<w:pageBreakBefore/>" * self._edition.opens_chapter(block)
        properties += "<w:bidi/>" * right_to_left(languages.source if block.original else languages.target)
        spans = [Span("* * *")] if block.kind is Kind.RULE else block.spans
        if block.kind is Kind.ITEM:
            properties += f'<w:ind w:left="{425 * block.level}" w:hanging="425"/>'
            spans = [Span(f"{block.marker}\t"), *spans]
        properties += '<w:jc w:val="center"/>' * (block.centred or block.kind is Kind.RULE)
        return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(self._span(s, block.original, width) for s in spans)}</w:p>"

    def _span(self, span: Span, original: bool, width: float) -> str:
        self._last_id += 1
        if span.anchor:
            return f'<w:bookmarkStart w:id="{self._last_id}" w:name="{span.anchor}"/><w:bookmarkEnd w:id="{self._last_id}"/>'
        if span.picture:
            return self._picture(span.picture, width)
        if span.note:
            return self._footnote(span.note)
        styles = span.styles - ({"sub"} if "sup" in span.styles else set()) | ({"original"} if original else set())
        untranslated = original or "pending" in styles
        language = self._edition.languages.source if untranslated else self._edition.languages.target
        properties = "".join(markup for style, markup in _RUN_STYLES.items() if style in styles)
        properties += "<w:rtl/>" * right_to_left(language) + _language(language) * untranslated
        opening = '<w:t xml:space="preserve">'
        text = escape(span.text).replace("\n", f"</w:t><w:br/>{opening}").replace("\t", f"</w:t><w:tab/>{opening}")
        run = f"<w:r><w:rPr>{properties}</w:rPr>{opening}{text}</w:t></w:r>"
        if not span.link:
            return run
        target = (
            f'w:anchor="{span.link[1:]}"' if span.link[0] == "#" else f'r:id="{self._relate("hyperlink", span.link)}"'
        )
        return f"<w:hyperlink {target}>{run}</w:hyperlink>"

    def _footnote(self, blocks: tuple[Block, ...]) -> str:
        run = f"<w:r><w:rPr>{_RUN_STYLES['sup']}</w:rPr>"
        sign = f'</w:pPr>{run}<w:footnoteRef/></w:r><w:r><w:t xml:space="preserve"> </w:t></w:r>'
        number = len(self.notes) + 1
        self.notes.append(
            f'<w:footnote w:id="{number}">{self.blocks(list(blocks)).replace("</w:pPr>", sign, 1)}</w:footnote>'
        )
        return f'{run}<w:footnoteReference w:id="{number}"/></w:r>'

    def _picture(self, picture: Picture, room: float) -> str:
        if not (found := self._edition.picture(picture)):
            return self._span(Span(picture.description), False, room)
        name, raster = found
        self.media[f"word/media/{name}"] = raster.content
        points = min(picture.width_points or raster.points, room, _TEXT_HEIGHT_POINTS * raster.width / raster.height)
        size = f'cx="{int(points * EMU_PER_POINT)}" cy="{int(points * EMU_PER_POINT * raster.height / raster.width)}"'
        drawing = f"{_OPEN_XML}/drawingml/2006"
        return (
            f'<w:r><w:drawing><wp:inline xmlns:wp="{drawing}/wordprocessingDrawing"><wp:extent {size}/>'
            f'<wp:docPr id="{self._last_id}" name="{name}" descr="{escape(picture.description)}"/>'
            f'<a:graphic xmlns:a="{drawing}/main"><a:graphicData uri="{drawing}/picture">'
            f'<pic:pic xmlns:pic="{drawing}/picture"><pic:nvPicPr><pic:cNvPr id="0" name="{name}"/><pic:cNvPicPr/>'
            f'</pic:nvPicPr><pic:blipFill><a:blip r:embed="{self._relate("image", f"media/{name}")}"/>'
            '<a:stretch><a:fillRect/></a:stretch></pic:blipFill><pic:spPr><a:xfrm><a:off x="0" y="0"/>'
            f'<a:ext {size}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr></pic:pic>'
            "</a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
        )


def write(edition: Edition, out: BinaryIO) -> None:
    edition.lift_footnotes()
    body = _Body(edition)
    page = '<w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" '
    page += 'w:header="720" w:footer="720" w:gutter="0"/>'
    content = f"{body.blocks(edition.blocks)}<w:sectPr>{page}</w:sectPr>"
    package = "application/vnd.openxmlformats-package"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{package}.relationships+xml"/>'
        '<Default Extension="png" ContentType="image/png"/><Default Extension="jpeg" ContentType="image/jpeg"/>'
        f'<Override PartName="/word/document.xml" ContentType="{_WORD_TYPE}.document.main+xml"/>'
        f'<Override PartName="/word/styles.xml" ContentType="{_WORD_TYPE}.styles+xml"/>'
        f'<Override PartName="/word/footnotes.xml" ContentType="{_WORD_TYPE}.footnotes+xml"/>'
        f'<Override PartName="/word/settings.xml" ContentType="{_WORD_TYPE}.settings+xml"/>'
        f'<Override PartName="/docProps/core.xml" ContentType="{package}.core-properties+xml"/></Types>',
        "_rels/.rels": _relationships(
            [
                (f"{_RELATIONSHIPS}/officeDocument", "word/document.xml"),
                (f"{_OPEN_XML}/package/2006/relationships/metadata/core-properties", "docProps/core.xml"),
            ]
        ),
        "word/document.xml": f"<w:document {_NAMESPACES}><w:body>{content}</w:body></w:document>",
        "word/_rels/document.xml.rels": _relationships([*body.related, *_PARTS]),
        "word/footnotes.xml": f"<w:footnotes {_NAMESPACES}>{_SEPARATORS}{''.join(body.notes)}</w:footnotes>",
        "word/_rels/footnotes.xml.rels": _relationships(list(body.related)),
        "word/settings.xml": f'<w:settings {_NAMESPACES}><w:footnotePr><w:footnote w:id="-1"/><w:footnote w:id="0"/>'
        "</w:footnotePr></w:settings>",
        "word/styles.xml": _styles(edition.languages.target),
        "docProps/core.xml": f'<cp:coreProperties xmlns:cp="{_OPEN_XML}/package/2006/metadata/core-properties" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{escape(edition.title)}</dc:title>'
        f"<dc:creator>{escape(edition.author)}</dc:creator>"
        f"<dc:language>{escape(edition.languages.target)}</dc:language></cp:coreProperties>",
    }
    pack(out, [*((name, (_PROLOG + xml).encode()) for name, xml in parts.items()), *body.media.items()])
