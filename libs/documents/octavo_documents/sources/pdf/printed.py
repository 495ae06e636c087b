"""The marks in a PDF's paragraph. They keep what only its own pages can show: colours, and formulas as drawn."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from octavo_documents.flow import Span
from octavo_documents.inline import Mark, Node, Role
from octavo_documents.sources.pdf.page import Face, Word


@dataclass(frozen=True, slots=True)
class Printed(Span):
    face: Face | None = None
    """If it stands out from its paragraph."""
    formula: Word | None = None


def usual_face(words: Iterable[Word]) -> Face:
    faces: Counter[Face] = Counter()
    for word in words:
        faces[word.face] += 0 if word.parts else len(word.text)
    return faces.most_common(1)[0][0] if faces else Face()


def standing_out(word: Word, usual: Face) -> Face | None:
    face = word.face
    differs = (face.colour, face.bold, face.family == "mono") != (usual.colour, usual.bold, usual.family == "mono")
    return face if differs and not face.scanned and any(map(str.isalpha, word.text)) else None


def spelled_out(nodes: list[Node]) -> list[Node]:
    """With each inline formula as text, for a book that is set anew."""
    spelled: list[Node] = []
    for node in nodes:
        if isinstance(node, str):
            spelled.append(node)
        elif isinstance(node.what, Printed) and node.what.formula:
            for index, part in enumerate(node.what.formula.parts):
                spelled.append(Mark(Role.WRAP, Span("", part.styles), [" " * (part.spaced and index > 0) + part.text]))
        else:
            spelled.append(node.holding(spelled_out(node.children)))
    return spelled
