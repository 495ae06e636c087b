"""The metadata in an EPUB's package document."""

from octavo_documents.markup import Element, all_text

DC = "http://purl.org/dc/elements/1.1/"
OPF = "http://www.idpf.org/2007/opf"


def dublin_core(package: Element, name: str) -> list[Element]:
    return list(package.iter(f"{{*}}{name}", f"{{*}}{name.title()}"))


def texts(package: Element, name: str) -> list[str]:
    return [text for element in dublin_core(package, name) if (text := all_text(element).strip())]


def refinements(package: Element, element: Element, name: str) -> list[str]:
    """What EPUB 3 says of the element in `meta`, or EPUB 2 in an attribute."""
    target = f"#{element.get('id')}"
    metas = (meta for meta in package.iter("{*}meta") if (meta.get("refines"), meta.get("property")) == (target, name))
    return [*filter(None, [element.get(f"{{{OPF}}}{name}")]), *(all_text(meta).strip() for meta in metas)]


def subtitles(package: Element) -> list[Element]:
    return [it for it in dublin_core(package, "title") if "subtitle" in refinements(package, it, "title-type")]


def authors(package: Element) -> list[Element]:
    return [it for it in dublin_core(package, "creator") if "aut" in (refinements(package, it, "role") or ["aut"])]


def long_descriptions(package: Element) -> list[Element]:
    return [meta for meta in package.iter("{*}meta") if meta.get("property", "").endswith(":long-description")]


def unique_identifier(package: Element) -> str:
    identifiers = dublin_core(package, "identifier")
    named = [it for it in identifiers if it.get("id") == package.get("unique-identifier")]
    return next((all_text(it).strip() for it in named or identifiers), "")


def is_version_3(package: Element) -> bool:
    return not package.get("version", "2").startswith(("1", "2"))
