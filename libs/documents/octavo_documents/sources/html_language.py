"""Makes HTML and CSS declare the target language, and run in its direction."""

import re

from octavo_documents.languages import Languages, direction, primary
from octavo_documents.markup import XML_LANG, Element, local
from octavo_documents.sources.html_writing import PENDING_CLASS, SOURCE_CLASS

_VERTICAL = re.compile(r"(writing-mode\s*:\s*)(?:vertical-\w+|tb(?:-\w+)?)", re.I)
_DIRECTION = re.compile(r"((?<![\w-])direction\s*:\s*)(?:ltr|rtl)", re.I)
_SIDE = re.compile(
    r"(text-align\s*:\s*|(?<![\w.#-])(?:margin|padding|border)-(?=(?:left|right)[\w-]*\s*:))(left|right)", re.I
)
_OTHER_SIDE = {"left": "right", "right": "left"}


def restyle(css: str, languages: Languages) -> str:
    if not languages.may_be_vertical:
        css = _VERTICAL.sub(r"\1horizontal-tb", css)
    if languages.turns:
        css = _DIRECTION.sub(rf"\1{direction(languages.target)}", css)
        css = _SIDE.sub(lambda found: found[1] + _OTHER_SIDE[found[2].lower()], css)
    return css


def relabel(root: Element, languages: Languages, *, plain_lang: bool) -> None:
    """`plain_lang` says whether `lang` is allowed beside `xml:lang`; in EPUB 2 it is not."""
    old = {primary(tag) for tag in (languages.source, root.get("lang"), root.get(XML_LANG)) if tag}
    for element in root.iter("{*}*"):
        name = local(element)
        if name == "style" and element.text:
            element.text = restyle(element.text, languages)
        if not element.attrib:
            continue
        if element.get("class") in (SOURCE_CLASS, PENDING_CLASS):
            if plain_lang:
                element.set("lang", languages.source)
            continue
        for key in ("lang", XML_LANG):
            if primary(element.get(key, "")) in old:
                element.set(key, languages.target)
        if style := element.get("style"):
            element.set("style", restyle(style, languages))
        if languages.turns and element.get("dir", "").lower() == direction(languages.source):
            element.set("dir", direction(languages.target))
        if languages.turns and (side := _OTHER_SIDE.get(element.get("align", "").lower())):
            element.set("align", side)
        if name == "meta" and element.get("charset"):
            element.set("charset", "utf-8")
        elif name == "meta" and element.get("http-equiv", "").lower() == "content-type":
            element.set("content", re.sub(r"(?i)charset=(?!utf-8).*", "charset=utf-8", element.get("content", "")))
    root.set(XML_LANG, languages.target)
    if plain_lang:
        root.set("lang", languages.target)
    if languages.turns or direction(languages.target) == "rtl":
        root.set("dir", direction(languages.target))
