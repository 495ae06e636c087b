"""Takes text out of a page's content streams, and notes where the rest of the page has ink.

Every other operator is written back as it was. Regenerating the page with PDFium would rewrite its artwork too.
"""

from copy import copy
from typing import Any

import pikepdf
from pikepdf import Dictionary, Name, Operator

from octavo_documents.layout.geometry import IDENTITY, Box, Matrix, then
from octavo_documents.layout.obstacles import Obstacles
from octavo_documents.layout.output import ENCODING, Copier, Stream, Value
from octavo_documents.layout.showing import INVISIBLE, Shown, State, lift_rule
from octavo_documents.layout.source import attributes
from octavo_documents.layout.widths import Widths
from octavo_documents.layout.zones import Zones

_DEEPEST_FORM = 12
_PAINTING = {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*", "n"}
_SETTINGS = {"Tc": "letter_spacing", "Tw": "word_spacing", "TL": "leading", "Ts": "rise", "w": "line_width"}
_ALTERNATIVES = ("/ActualText", "/Alt", "/E")
Fonts = dict[tuple[int, int], Widths]


class Eraser:
    def __init__(self, source: Copier, zones: Zones, fonts: Fonts, *, hidden_too: bool) -> None:
        self.source, self.zones, self.hidden_too, self._fonts = source, zones, hidden_too, fonts
        self.obstacles = Obstacles()

    def read(self, page: pikepdf.Page, box: Box) -> "_Stream":
        """Lifts the zones' formulas, and writes nothing but their fonts."""
        return _Stream(self, page, attributes(page).get("/Resources", Dictionary()), State(box), 0)

    def erase(self, page: pikepdf.Page, box: Box) -> tuple[bytes, dict[str, Value]]:
        """The content, which leaves the graphics state as a page starts with it, and the forms and pictures it draws."""
        stream = self.read(page, box)
        return b"q\n" + stream.content + b"\nQ" * (1 + len(stream.saved)) + b"\n", stream.objects()

    def widths(self, font: pikepdf.Object) -> Widths:
        if not font.is_indirect or font.objgen not in self._fonts:
            self._fonts[font.objgen] = Widths(font, self.source.copy(font))
        return self._fonts[font.objgen]


class _Stream:
    """A page's content, or a form's."""

    def __init__(self, eraser: Eraser, holder: Any, resources: pikepdf.Object, state: State, depth: int) -> None:
        self._eraser, self._resources, self._state, self._depth = eraser, resources, state, depth
        self._holder = holder
        self.saved: list[State] = []
        self.changed = False
        self._out: list[Any] = []
        self._objects: dict[str, pikepdf.Object | _Stream] = {}
        self._text = self._line = IDENTITY
        self._path: list[list[tuple[float, float]]] = []
        self._clips = False
        self._marked: list[int] = []
        """Where each open run of marked content starts in the output."""
        for instruction in pikepdf.parse_content_stream(holder):
            self._out.append(instruction)
            try:
                self._follow(str(instruction.operator), instruction.operands)
            except (AttributeError, KeyError, IndexError, TypeError, ValueError):
                continue  # viewers skip an operator whose operands are wrong
        self.content = pikepdf.unparse_content_stream(self._out)
        self._out.clear()

    def objects(self) -> dict[str, Value]:
        """Without the forms that were replaced, so that their text leaves the file."""
        copy = self._eraser.source.copy
        return {name: it._form() if isinstance(it, _Stream) else copy(it) for name, it in self._objects.items()}

    def _form(self) -> Stream:
        entries = self._eraser.source.entries
        resources = entries(self._resources, without=["/XObject"]) | {"/XObject": self.objects()}
        return Stream(
            self.content, entries(self._holder, without=("/Resources", *ENCODING)) | {"/Resources": resources}
        )

    def _follow(self, operator: str, values: Any) -> None:
        state = self._state
        if operator in ("TJ", "Tj", "'", '"'):
            self._show(operator, values)
        elif operator in ("Td", "TD", "T*"):
            x, y = (0, -state.leading) if operator == "T*" else map(float, values)
            state.leading = -y if operator == "TD" else state.leading
            self._text = self._line = then((1, 0, 0, 1, x, y), self._line)
        elif operator in ("Tm", "BT"):
            self._text = self._line = _matrix(values) if operator == "Tm" else IDENTITY
        elif operator == "Tf":
            state.font, state.size = self._eraser.widths(self._resources.Font[values[0]]), float(values[1])
        elif operator in _SETTINGS:
            setattr(state, _SETTINGS[operator], float(values[0]))
        elif operator in ("m", "l", "c", "v", "y", "re", "h"):
            self._extend_path(operator, list(map(float, values)))
        elif operator in _PAINTING:
            self._paint(operator)
        else:
            self._follow_other(operator, values)

    def _follow_other(self, operator: str, values: Any) -> None:
        state = self._state
        match operator:
            case "q":
                self.saved.append(copy(state))
            case "Q" if self.saved:
                self._state = self.saved.pop()
            case "Q":
                self._out.pop()
            case "cm":
                state.matrix = then(_matrix(values), state.matrix)
            case "g" | "rg" | "k" | "sc" | "scn":
                state.fill = " ".join(str(it) if isinstance(it, Name) else f"{float(it):g}" for it in values)
            case "Tz":
                state.stretch = float(values[0]) / 100
            case "Tr":
                state.mode = int(values[0])
            case "W" | "W*":
                self._clips = True
            case "BDC" | "BMC":
                self._marked.append(len(self._out) - 1)
            case "EMC":
                self._marked.pop()
            case "sh":
                self._eraser.obstacles.add_picture(state.clip, state)
            case "INLINE IMAGE":
                self._eraser.obstacles.add_picture(Box(0, 0, 1, 1).through(state.matrix), state)
            case "Do":
                self._draw(str(values[0]))

    def _show(self, operator: str, values: Any) -> None:
        state = self._state
        before: list[tuple[list[float], str]] = []
        if operator == '"':
            before += [([float(values[0])], "Tw"), ([float(values[1])], "Tc")]
        if operator in ("'", '"'):
            before.append(([], "T*"))
        for numbers, name in before:
            self._follow(name, numbers)
        if not state.font:
            return
        shown = Shown(list(values[0]) if operator == "TJ" else [values[len(values) - 1]], state, state.font, self._text)
        self._text = then((1, 0, 0, 1, shown.advance, 0), self._text)
        hidden = state.mode == INVISIBLE and self._eraser.hidden_too
        if (rest := shown.erased() if hidden else shown.without(self._eraser.zones)) is not None:
            self._out[-1:] = [(numbers, Operator(name)) for numbers, name in before]
            self._out.append(([pikepdf.Array(rest)], Operator("TJ")))
            self._drop_alternatives()
            self.changed = True
        for box in shown.boxes():
            self._eraser.obstacles.add(box, state)

    def _drop_alternatives(self) -> None:
        """Marked content may spell out its text, which a search would still find."""
        for index in self._marked:
            if isinstance(mark := self._out[index], pikepdf.ContentStreamInstruction) and len(mark.operands) == 2:
                tag, properties = mark.operands
                if isinstance(properties, Dictionary) and any(key in properties for key in _ALTERNATIVES):
                    self._out[index] = ([tag], Operator("BMC"))

    def _extend_path(self, operator: str, numbers: list[float]) -> None:
        if operator == "re":
            x, y, width, height = numbers
            self._path.append([(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)])
        elif operator == "m":
            self._path.append([(numbers[0], numbers[1])])
        else:
            self._path[-1] += self._path[-1][:1] if operator == "h" else zip(numbers[::2], numbers[1::2], strict=True)

    def _paint(self, operator: str) -> None:
        state, path, clips, zones = self._state, self._path, self._clips, self._eraser.zones
        self._path, self._clips = [], False
        xs, ys = zip(*(point for points in path for point in points), strict=True)
        stroke = state.line_width / 2 * (operator[0] in "SsBb")
        whole = Box(min(xs), min(ys), max(xs), max(ys)).grown(stroke).through(state.matrix)
        if clips:
            state.clip = state.clip.within(whole)
        if operator == "n":
            return
        rule = None if clips else zones.of_rule(whole)
        if rule:
            lift_rule(*rule, zones)
        if rule or (not clips and zones.has_bullet(whole)):
            self._out[-1], self.changed = ([], Operator("n")), True
        else:
            self._eraser.obstacles.add_shape(path, whole, operator, state)

    def _draw(self, name: str) -> None:
        drawn, used_before = self._resources.XObject[name], name in self._objects
        self._objects[name] = drawn  # at once, so that a form that cannot be followed is still drawn
        if drawn.get("/Subtype") != "/Form" or self._depth >= _DEEPEST_FORM:
            self._eraser.obstacles.add_picture(Box(0, 0, 1, 1).through(self._state.matrix), self._state)
            return
        state = copy(self._state)
        state.matrix = then(_matrix(drawn.get("/Matrix", IDENTITY)), state.matrix)
        if "/BBox" in drawn:
            state.clip = state.clip.within(Box(*map(float, drawn.BBox.as_list())).through(state.matrix))
        inner = _Stream(self._eraser, drawn, drawn.get("/Resources", self._resources), state, self._depth + 1)
        if inner.changed or "/Resources" not in drawn:
            # Other pages may show the same form, with other words erased or none.
            if not used_before:
                del self._objects[name]
            self._objects[name := f"/Erased{self._depth}x{len(self._out)}"] = inner
            self._out[-1], self.changed = ([Name(name)], Operator("Do")), True


def _matrix(values: Any) -> Matrix:
    a, b, c, d, e, f = map(float, values)
    return a, b, c, d, e, f
