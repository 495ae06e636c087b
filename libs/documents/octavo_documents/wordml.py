"""The vocabulary of Word's XML."""

from lxml import etree

from octavo_documents.markup import Element, local

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
EMU_PER_POINT = 12700
VAL = f"{W}val"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"

# Word refuses properties that are out of the schema's order.
_ORDER = {
    "rPr": """rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint noProof snapToGrid
        vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd fitText vertAlign rtl cs em
        lang eastAsianLayout specVanish oMath""",
    "pPr": """pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs
        suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi adjustRightInd
        snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc textDirection textAlignment
        textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange""",
    "tblPr": "tblStyle tblpPr tblOverlap bidiVisual",
}
_EARLIER = {
    (group, name): {"ins", "del", "moveFrom", "moveTo", *names.split()[:index]}
    for group, names in _ORDER.items()
    for index, name in enumerate(names.split())
}


def value(parent: Element | None, path: str) -> str | None:
    found = None if parent is None else parent.find("/".join(W + name for name in path.split("/")))
    return None if found is None else found.get(VAL, "")


def is_on(properties: Element | None, name: str) -> bool:
    return value(properties, name) not in (None, "0", "false", "off", "none")


def properties_of(element: Element) -> Element:
    """The `rPr` of a run, the `pPr` of a paragraph or the `tblPr` of a table, made if need be."""
    tag = f"{W}{local(element)}Pr"
    found = element.find(tag)
    if found is None:
        element.insert(0, found := etree.SubElement(element, tag))
    return found


def put(properties: Element, name: str, **attributes: str) -> Element:
    element = properties.find(W + name)
    if element is None:
        earlier = _EARLIER[local(properties), name]
        place = sum(local(child) in earlier for child in properties)
        properties.insert(place, element := etree.SubElement(properties, W + name))
    element.attrib.clear()
    for key, text in attributes.items():
        element.set(W + key, text)
    return element


def drop(parent: Element, *names: str) -> None:
    for child in [child for child in parent if local(child) in names]:
        parent.remove(child)


def set_language(run_properties: Element, language: str) -> None:
    put(run_properties, "lang", val=language, eastAsia=language, bidi=language)


def shade(run_properties: Element) -> None:
    put(run_properties, "shd", val="clear", color="auto", fill="FFF3CC")
