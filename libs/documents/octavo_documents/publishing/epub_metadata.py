"""Replaces the source edition's metadata in an EPUB's package document with the translation's own."""

import re

from lxml import etree

from octavo_documents import package_document as opf
from octavo_documents.markup import Element, all_text, local
from octavo_documents.publishing.front import Front
from octavo_documents.publishing.wording import title_key

# What stays is listed, since there is no end to what an edition can claim of itself.
_KEPT_PROPERTIES = re.compile(r"(rendition|media|ibooks):.*|schema:access(Mode.*|ibility(Feature|Hazard))")
_DROPPED_NAMES = re.compile(r"(?i)calibre:(?!series).*|.*(certif|conformsTo|accessibilitySummary|modified).*|octavo:.*")
_ROLES_OF_THE_WORK = {"aut", "ann", "art", "aui", "aft", "cmm", "com", "edt", "ill", "nrt", "pht", "win", "wpr", "waw"}
_UNIQUE = "octavo-id"


def rewrite(package: Element, front: Front) -> None:
    metadata = package.find("{*}metadata")
    if metadata is None:
        package.insert(0, metadata := etree.Element(f"{{{opf.OPF}}}metadata", nsmap={"dc": opf.DC}))
    etree.strip_tags(metadata, "{*}dc-metadata", "{*}x-metadata")
    refining: dict[str, list[Element]] = {}
    for element in metadata.iterchildren("{*}*"):
        refining.setdefault(element.get("refines", "").removeprefix("#"), []).append(element)
    kept = [it for it in refining.pop("", ()) if _stays(package, it, front)]
    parts = (it for it in package.iter("{*}item", "{*}itemref"))
    kept += [meta for part in parts for meta in refining.pop(part.get("id", ""), ())]
    for element in kept:  # it grows on the way, by what refines what is kept
        kept += refining.pop(element.get("id", ""), ())
    metadata[:] = []
    _Writer(package, metadata).write(front)
    ids = {it.get("id") for it in metadata}
    metadata.extend(it for it in kept if it.get("id") is None or it.get("id") not in ids)
    etree.indent(metadata, level=1)


def _stays(package: Element, element: Element, front: Front) -> bool:
    own, name = front.own, local(element).lower()
    if name in ("creator", "contributor"):
        roles = opf.refinements(package, element, "role")
        replaced = own.author is not None and element in opf.authors(package)
        unnamed_author = name == "creator" and not roles
        return not replaced and (unnamed_author or not _ROLES_OF_THE_WORK.isdisjoint(roles))
    if name == "meta" and (kind := element.get("property")):
        if kind == "belongs-to-collection":
            return "series" in opf.refinements(package, element, "collection-type")
        return bool(_KEPT_PROPERTIES.fullmatch(kind))
    if name == "meta":
        return not _DROPPED_NAMES.fullmatch(element.get("name", ""))
    if name in ("subject", "description"):
        return bool(all_text(element).strip()) and (own.subjects if name == "subject" else own.description) is None
    return name in ("type", "format", "coverage")


class _Writer:
    def __init__(self, package: Element, metadata: Element) -> None:
        self._package, self._metadata, self._version_3 = package, metadata, opf.is_version_3(package)

    def _meta(self, text: str | None = None, /, **attributes: str) -> None:
        etree.SubElement(self._metadata, f"{{{opf.OPF}}}meta", attributes).text = text

    def _add(self, name: str, text: str | None, key: str = "", refinements: dict[str, str] | None = None) -> None:
        if not text:
            return
        element = etree.SubElement(self._metadata, f"{{{opf.DC}}}{name}", nsmap={"dc": opf.DC})
        element.text = text
        if key:
            element.set("id", key := f"octavo-{key}")
        for kind, value in (refinements or {}).items():
            if self._version_3:
                scheme = {"scheme": "marc:relators"} if kind == "role" else {}
                self._meta(value, property=kind, refines=f"#{key}", **scheme)
            elif kind == "role":
                element.set(f"{{{opf.OPF}}}role", value)

    def write(self, front: Front) -> None:
        own, details, language = front.own, front.details, front.languages.target
        self._package.set("unique-identifier", _UNIQUE)
        self._add("identifier", own.unique_identifier, "id")
        key = title_key(details.title, language)
        self._add("title", details.title, "title", {"title-type": "main", "file-as": key})
        self._add("title", details.subtitle, "subtitle", {"title-type": "subtitle"})
        self._add("language", language)
        self._add("creator", own.author, "author", {"role": "aut"})
        self._add("contributor", own.translator, "translator", {"role": "trl"})
        self._add("contributor", front.statement, "machine", {"role": "trl"})
        self._add("publisher", own.publisher)
        self._add("rights", own.rights)
        self._add("date", own.published)
        self._add("source", details.identifier or details.original_title)
        self._add("description", own.description)
        for subject in own.subjects or ():
            self._add("subject", subject)
        if self._version_3:
            self._meta(own.modified, property="dcterms:modified")
        else:
            self._meta(name="calibre:title_sort", content=key)  # EPUB 2 has no sort key for a title
        self._meta(name="octavo:machine-translation", content="true")
        self._meta(name="octavo:human-review", content=own.review)
