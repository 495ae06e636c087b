"""Small books, built in memory. Each builder returns the file's bytes."""

import codecs
import io
import re
import zipfile

SENTENCE = "The keeper climbed the stairs and lit the lamp, and the ships went by in the dark. "
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
)


def rot13(segment):
    """A translation that can be checked: it leaves tags and entities alone."""
    parts = re.split(r"(<[^<>]*>|&\w+;)", segment) if "<" in segment or "&" in segment else [segment]
    parts[::2] = [codecs.encode(part, "rot13") for part in parts[::2]]
    return "".join(parts)


def text(pages=3, mark=""):
    """An English text of exactly `pages` pages, one paragraph each. Page 2 starts "Page 2 `mark`."."""
    return "\n\n".join(f"Page {n} {mark}".strip() + f". {SENTENCE * 12}".rstrip() for n in range(1, pages + 1)).encode()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def xhtml(body, title="The Lamp", version=3, language="en"):
    doctype = ' PUBLIC "-//W3C//DTD XHTML 1.1//EN" "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd"' * (version == 2)
    prefix = ' xmlns:epub="http://www.idpf.org/2007/ops"' * (version == 3)
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE html{doctype}>\n'
        f'<html xmlns="http://www.w3.org/1999/xhtml"{prefix} xml:lang="{language}">'
        f'<head><title>{title}</title><link rel="stylesheet" type="text/css" href="style.css"/></head>'
        f"<body>{body}</body></html>"
    )


def epub(*chapters, title="The Lamp", language="en", version=3, css="p { margin: 0 }", spine="", files=None):
    """A valid EPUB with a cover, `pixel.png`. A chapter is the inside of a `body`; `files` adds or replaces members."""
    chapters = chapters or (f"<h1>Chapter 1</h1><p>She was <i>very</i> tired. {SENTENCE}</p>",)
    numbers = range(1, len(chapters) + 1)
    links = "".join(f'<li><a href="{n}.xhtml">Chapter {n}</a></li>' for n in numbers)
    points = "".join(
        f'<navPoint id="p{n}" playOrder="{n}"><navLabel><text>Chapter {n}</text></navLabel>'
        f'<content src="{n}.xhtml"/></navPoint>'
        for n in numbers
    )
    new = version == 3
    package = (
        f'<package xmlns="http://www.idpf.org/2007/opf" version="{version}.0" unique-identifier="id">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:identifier id="id">lamp</dc:identifier>'
        f'<dc:title>{title}</dc:title><dc:language>{language}</dc:language><meta name="cover" content="pixel"/>'
        + '<meta property="dcterms:modified">2020-01-01T00:00:00Z</meta>'
        * new
        + '</metadata><manifest><item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
        '<item id="css" href="style.css" media-type="text/css"/>'
        '<item id="pixel" href="pixel.png" media-type="image/png"/>'
        + '<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>' * new
        + "".join(f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers)
        + f'</manifest><spine toc="ncx" {spine}>'
        + "".join(f'<itemref idref="c{n}"/>' for n in numbers)
        + "</spine></package>"
    )
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0">'
        '<rootfiles><rootfile full-path="book/package.opf" media-type="application/oebps-package+xml"/></rootfiles>'
        "</container>",
        "book/package.opf": package,
        "book/toc.ncx": '<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" version="2005-1">'
        f'<head><meta name="dtb:uid" content="lamp"/></head><docTitle><text>{title}</text></docTitle>'
        f"<navMap>{points}</navMap></ncx>",
        "book/style.css": css,
        "book/pixel.png": PIXEL,
        **{f"book/{n}.xhtml": xhtml(body, title, version, language) for n, body in enumerate(chapters, 1)},
    }
    if new:
        members["book/nav.xhtml"] = xhtml(f'<nav epub:type="toc"><ol>{links}</ol></nav>', title, version, language)
    return zipped({name: content for name, content in (members | (files or {})).items() if content is not None})


def encrypted(algorithm, target):
    entry = f'<EncryptionMethod Algorithm="{algorithm}"/><CipherData><CipherReference URI="{target}"/></CipherData>'
    return epub(files={"META-INF/encryption.xml": f"<encryption><EncryptedData>{entry}</EncryptedData></encryption>"})


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def docx(body=None, **parts):
    """`body` is the inside of `w:body`. Each keyword, such as `footnotes` or `header`, is the inside of that part."""
    body = body or f"<w:p>{run('She was ')}{run('very', '<w:i/>')}{run(f' tired. {SENTENCE}')}</w:p>"
    base = "http://schemas.openxmlformats.org"
    related = f"{base}/officeDocument/2006/relationships"
    names = (
        f'xmlns:w="{base}/wordprocessingml/2006/main" xmlns:r="{related}" xmlns:mc="{base}/markup-compatibility/2006"'
    )
    heading = '<w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 1"/></w:style>'
    parts = {"styles": heading, **parts}
    roots = {kind: {"header": "hdr", "footer": "ftr"}.get(kind, kind) for kind in parts}
    word = "application/vnd.openxmlformats-officedocument.wordprocessingml"

    def relationships(entries):
        return f'<Relationships xmlns="{base}/package/2006/relationships">{entries}</Relationships>'

    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{base}/package/2006/content-types">'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{word}.document.main+xml"/>'
            + "".join(f'<Override PartName="/word/{kind}.xml" ContentType="{word}.{kind}+xml"/>' for kind in parts)
            + "</Types>",
            "_rels/.rels": relationships(
                f'<Relationship Id="a" Type="{related}/officeDocument" Target="word/document.xml"/>'
            ),
            "word/_rels/document.xml.rels": relationships(
                "".join(f'<Relationship Id="{kind}" Type="{related}/{kind}" Target="{kind}.xml"/>' for kind in parts)
            ),
            "word/document.xml": f"<w:document {names}><w:body>{body}</w:body></w:document>",
            **{f"word/{kind}.xml": f"<w:{root} {names}>{parts[kind]}</w:{root}>" for kind, root in roots.items()},
        }
    )


def pdf(source=None):
    """Typeset from Typst's markup."""
    import typst

    return typst.compile((source or f"= The Lamp\n{SENTENCE * 8}").encode(), ignore_system_fonts=True)


def scan(born_digital, turn=0):
    """The same pages as pictures, with no text."""
    import pypdfium2

    document = pypdfium2.PdfDocument(born_digital)
    first, *rest = (page.render(scale=200 / 72, rotation=turn, grayscale=True).to_pil() for page in document)
    first.save(out := io.BytesIO(), "PDF", resolution=200, save_all=True, append_images=rest)
    return out.getvalue()
