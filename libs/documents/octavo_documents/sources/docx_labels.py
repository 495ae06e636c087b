"""The text of a Word document that stands outside its paragraphs."""

import re
from collections.abc import Iterator
from copy import deepcopy
from functools import partial

from lxml import etree

from octavo_documents.inline import Mark, Node, Role
from octavo_documents.markup import Element, local
from octavo_documents.passage import Passage, label
from octavo_documents.wordml import VAL, XML_SPACE, W

DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_INDEX_ENTRY = re.compile(r'(\s*XE\s+")((?:[^"\\]|\\.)*)(".*)', re.S)


def text_label(element: Element) -> Passage:
    return label(element.text or "", partial(setattr, element, "text"))


def story_labels(root: Element) -> Iterator[Passage]:
    """Picture descriptions, WordArt and tracked deletions."""
    for picture in root.iter("{*}docPr"):
        yield from (label(picture.get(key, ""), partial(picture.set, key)) for key in ("title", "descr"))
    for art in root.iter("{*}textpath"):
        yield label(art.get("string", ""), partial(art.set, "string"))
    for deleted in root.iter(f"{W}del", f"{W}moveFrom"):
        if texts := list(deleted.iter(f"{W}delText", f"{W}t")):
            yield label("".join(text.text or "" for text in texts), partial(_replace_texts, texts))


def field_labels(root: Element) -> Iterator[Passage]:
    """The choices of drop-down lists, and the entries from which Word builds an index."""
    for choice in root.iter(f"{W}listItem", f"{W}listEntry"):
        key = VAL if local(choice) == "listEntry" else f"{W}displayText"
        yield label(choice.get(key) or choice.get(f"{W}value", ""), partial(choice.set, key))
    texts: list[Element] = []
    for part in root.iter(f"{W}instrText", f"{W}fldChar"):
        if local(part) == "instrText":
            texts.append(part)
        elif texts:
            yield from _index_entry(texts)
            texts = []


def _index_entry(texts: list[Element]) -> Iterator[Passage]:
    if not (entry := _INDEX_ENTRY.fullmatch("".join(text.text or "" for text in texts))):
        return
    levels = re.split(r"(?<!\\):", entry[2])

    def place(index: int, text: str) -> None:
        levels[index] = re.sub(r'["\\:]', r"\\\g<0>", text)
        _replace_texts(texts, entry[1] + ":".join(levels) + entry[3])

    yield from [label(re.sub(r"\\(.)", r"\1", text), partial(place, index)) for index, text in enumerate(levels)]


def number_label(pattern: Element) -> Passage:
    """The words around an automatic number, as in "Chapter %1"."""

    def spelled(nodes: list[Node]) -> str:
        return "".join(node if isinstance(node, str) else node.what for node in nodes)

    parts = re.split(r"(%\d)", pattern.get(VAL, ""))
    nodes: list[Node] = [Mark(Role.WORD, part) if index % 2 else part for index, part in enumerate(parts) if part]
    return Passage(nodes, lambda nodes: pattern.set(VAL, spelled(nodes)), label=True)


def chart_words(root: Element) -> list[Element]:
    """The names of a chart's series and categories."""
    paths = (".//{*}strCache//{*}v", ".//{*}multiLvlStrCache//{*}v", ".//{*}strLit//{*}v", ".//{*}tx/{*}v")
    return [name for path in paths for name in root.iterfind(path)]


def drawing_labels(root: Element) -> Iterator[Passage]:
    """The paragraphs of a chart or of SmartArt, each whole."""
    for paragraph in root.iter(f"{DRAWING}p"):
        if (first := paragraph.find(f"{DRAWING}r")) is None:
            continue
        nodes: list[Node] = []
        for child in paragraph.iterchildren(f"{DRAWING}r", f"{DRAWING}br", f"{DRAWING}fld"):
            if local(child) != "r":
                nodes.append(Mark(Role.BREAK if local(child) == "br" else Role.WORD, child))
            else:
                text = child.findtext(f"{DRAWING}t", "")
                nodes.append(text if _look(child) == _look(first) else Mark(Role.WRAP, child, [text]))
        yield Passage(nodes, partial(_place_drawn, paragraph, first), label=True)
    yield from map(text_label, chart_words(root))


def _look(run: Element) -> list[tuple[object, str, str]]:
    settings = ((part.tag, *item) for part in run.iter("{*}*") for item in part.items())
    return [setting for setting in settings if setting[1] not in ("lang", "altLang", "dirty", "err")]


def _place_drawn(paragraph: Element, plain: Element, nodes: list[Node]) -> None:
    def runs(nodes: list[Node], like: Element) -> Iterator[Element]:
        for node in nodes:
            if isinstance(node, str):
                run = deepcopy(like)
                etree.strip_elements(run, f"{DRAWING}t")
                etree.SubElement(run, f"{DRAWING}t").text = node
                yield run
            else:
                yield from runs(node.children, node.what) if node.role is Role.WRAP else [node.what]

    before, after = paragraph.findall(f"{DRAWING}pPr"), paragraph.findall(f"{DRAWING}endParaRPr")
    paragraph[:] = [*before, *runs(nodes, plain), *after]


def _replace_texts(texts: list[Element], translation: str) -> None:
    for text in texts:
        text.text = None
    texts[0].text = translation
    texts[0].set(XML_SPACE, "preserve")
