"""An edition's metadata, as the properties of a Word document or a PDF."""

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from lxml import etree

from octavo_documents.archive import Archive, pack
from octavo_documents.limits import Limits
from octavo_documents.markup import Element, Tree, parse_xml
from octavo_documents.package_document import DC
from octavo_documents.publishing.front import Front
from octavo_documents.sources.docx_package import relationships

if TYPE_CHECKING:
    import pikepdf

_OPEN_XML = "http://schemas.openxmlformats.org"
_CORE = f"{_OPEN_XML}/package/2006/metadata/core-properties"
_CUSTOM = f"{_OPEN_XML}/officeDocument/2006/custom-properties"
_PREFIXES = {
    "cp": _CORE,
    "dc": DC,
    "dcterms": "http://purl.org/dc/terms/",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}
_VALUES = f"{_OPEN_XML}/officeDocument/2006/docPropsVTypes"
_PARTS = {
    "core": (f"{_OPEN_XML}/package/2006/relationships/metadata", "package.core"),
    "custom": (f"{_OPEN_XML}/officeDocument/2006/relationships", "officedocument.custom"),
}
_LONGEST_PROPERTY = 255  # Word cuts off a longer one


def _more(front: Front, isbn: str) -> dict[str, str]:
    """What neither format has a field for."""
    own = front.own
    more = {
        "ISBN": isbn,
        "Publisher": own.publisher,
        "Translator": own.translator,
        "Rights": own.rights,
        "Source": front.details.identifier or front.details.original_title,
        "MachineTranslation": "true",
        "HumanReview": own.review,
    }
    return {name: text for name, text in more.items() if text}


def _core(front: Front) -> Element:
    own, details, root = front.own, front.details, etree.Element(f"{{{_CORE}}}coreProperties", nsmap=_PREFIXES)
    fields = {
        "dc:title": details.title,
        "dc:subject": details.subtitle,
        "dc:creator": details.author,
        "cp:keywords": "; ".join(details.subjects),
        "dc:description": details.description,
        "dc:identifier": own.unique_identifier,
        "dc:language": front.languages.target,
        "cp:category": front.statement,
        "dcterms:created": f"{own.published}T00:00:00Z",
        "dcterms:modified": own.modified,
    }
    for name, text in fields.items():
        prefix, _, tag = name.partition(":")
        kind = {f"{{{_PREFIXES['xsi']}}}type": "dcterms:W3CDTF"} if prefix == "dcterms" else {}
        etree.SubElement(root, f"{{{_PREFIXES[prefix]}}}{tag}", kind).text = text
    return root


def _custom(front: Front, earlier: Element | None) -> Element:
    """The document's own stay, since its fields may show them."""
    more, root = _more(front, front.own.isbn), etree.Element(f"{{{_CUSTOM}}}Properties", nsmap={None: _CUSTOM})
    ours = {"ISBN", "Publisher", "Translator", "Rights", *more}
    root.extend(it for it in ([] if earlier is None else earlier.findall("{*}property")) if it.get("name") not in ours)
    for name, text in more.items():
        entry = etree.SubElement(
            root, f"{{{_CUSTOM}}}property", fmtid="{D5CDD505-2E9C-101B-9397-08002B2CF9AE}", name=name
        )
        etree.SubElement(entry, f"{{{_VALUES}}}lpwstr", nsmap={"vt": _VALUES}).text = text[:_LONGEST_PROPERTY]
    for number, entry in enumerate(root, 2):
        entry.set("pid", str(number))
    return root


def publish_docx(draft: Path, out: BinaryIO, limits: Limits, front: Front) -> None:
    archive = Archive(draft, limits)
    related = dict(relationships(archive, "", limits).values())

    def declare(part: str, tag: str, **attributes: str) -> None:
        if name := archive.find(part):
            tree = parse_xml(archive.read(name), limits)
            etree.SubElement(tree.root, etree.QName(etree.QName(tree.root).namespace, tag), attributes)
            archive.changed[name] = tree.xml()

    earlier = related.get("custom-properties")
    custom = _custom(front, parse_xml(archive.read(earlier), limits).root if earlier else None)
    for kind, root in (("core", _core(front)), ("custom", custom)):
        if not (name := related.get(f"{kind}-properties")):
            name, (base, media_type) = f"docProps/octavo-{kind}.xml", _PARTS[kind]
            declare("_rels/.rels", "Relationship", Id=f"octavo-{kind}", Type=f"{base}/{kind}-properties", Target=name)
            media_type = f"application/vnd.openxmlformats-{media_type}-properties+xml"
            declare("[Content_Types].xml", "Override", PartName=f"/{name}", ContentType=media_type)
        archive.changed[name] = Tree(root).xml()
    pack(out, ((name, archive.read(name)) for name in dict.fromkeys([*archive.members, *archive.changed])))


def publish_pdf(draft: Path, out: BinaryIO, front: Front, isbn: str) -> None:
    import pikepdf

    with pikepdf.open(draft) as pdf:
        del pdf.docinfo
        if "/Metadata" in pdf.Root:
            del pdf.Root.Metadata
        describe_pdf(pdf, front, isbn)
        pdf.save(out, deterministic_id=True)


def describe_pdf(pdf: "pikepdf.Pdf", front: Front, isbn: str) -> None:
    own, details = front.own, front.details
    fields: dict[str, str | list[str] | set[str]] = {
        "dc:title": ": ".join(filter(None, (details.title, details.subtitle))),
        "dc:creator": [details.author] if details.author else [],
        "dc:description": details.description,
        "dc:subject": set(details.subjects),
        "pdf:Keywords": "; ".join(details.subjects),
        "dc:identifier": f"urn:isbn:{isbn}" if isbn else own.identifier,
        "dc:source": details.identifier or details.original_title,
        "dc:language": {front.languages.target},
        "dc:contributor": {own.translator, front.statement} - {""},
        "dc:publisher": {own.publisher} - {""},
        "dc:rights": own.rights,
        "xmp:CreatorTool": "Octavo",
        "xmp:CreateDate": f"{own.published}T00:00:00Z",
        "xmp:ModifyDate": own.modified,
    }
    with pdf.open_metadata(set_pikepdf_as_editor=False) as metadata:  # it fills in the older dictionary too
        metadata.update({name: value for name, value in fields.items() if value})
    for name, text in _more(front, isbn).items():
        pdf.docinfo[f"/{name}"] = text
