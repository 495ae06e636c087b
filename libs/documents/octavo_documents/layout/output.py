"""Writes a PDF object by object. qpdf would hold every object of the source and of the result until it saved them."""

import hashlib
import re
import zlib
from array import array
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TypeAlias

import pikepdf

Value: TypeAlias = "bytes | float | Stream | Mapping[str, Value] | list[Value] | tuple[float, ...]"
"""Bytes are already in PDF's syntax, as a name or a reference is."""
_DELIMITER = re.compile(rb"(?!^)[^\w.+-]")
# qpdf escapes every bracket within a string, and puts one space between tokens.
_STRING_OR_REFERENCE = re.compile(rb"\((?:\\.|[^\\)])*+\)| (\d+) (\d+) R\b", re.S)
ENCODING = ("/Length", "/Filter", "/DecodeParms")


@dataclass(slots=True)
class Stream:
    content: bytes
    entries: dict[str, Value] = field(default_factory=dict)


def reference(number: int) -> bytes:
    return b"%d 0 R" % number


def string(text: str) -> bytes:
    return pikepdf.String(text).unparse()


def _name(key: str) -> bytes:
    return _DELIMITER.sub(lambda it: b"#%02x" % it[0][0], key.encode(errors="surrogateescape"))


class Output:
    def __init__(self, file: BinaryIO, version: str) -> None:
        self._file, self._offsets = file, array("Q", [0])
        self._digest = hashlib.blake2b(digest_size=16)
        file.write(b"%%PDF-%b\n%%\xff\xff\xff\xff\n" % version.encode())

    def reserve(self) -> int:
        """The number of an object that is put later. Until then it is null."""
        self._offsets.append(0)
        return len(self._offsets) - 1

    def put(self, number: int, value: Value, data: bytes | None = None) -> None:
        """With `data` it is a stream, and `value` says how that is encoded."""
        body = self.syntax(value)
        self._digest.update(body + (data or b"")[-64:])  # a compressed stream ends in its checksum
        self._offsets[number] = self._file.tell()
        stream = () if data is None else (b"\nstream\n", data, b"\nendstream")
        self._file.writelines((b"%d 0 obj\n" % number, body, *stream, b"\nendobj\n"))

    def add(self, value: Value, data: bytes | None = None) -> bytes:
        self.put(number := self.reserve(), value, data)
        return reference(number)

    def syntax(self, value: Value) -> bytes:
        match value:
            case bytes():
                return value
            case Stream():
                data = zlib.compress(value.content)
                return self.add(value.entries | {"/Filter": b"/FlateDecode", "/Length": len(data)}, data)
            case Mapping():
                return b"<<%b>>" % b"".join(b"%b %b" % (_name(key), self.syntax(it)) for key, it in value.items())
            case list() | tuple():
                return b"[%b]" % b" ".join(map(self.syntax, value))
        return (b"%.4f" % value).rstrip(b"0").rstrip(b".")

    def end(self, trailer: Mapping[str, Value]) -> None:
        name = b"<%b>" % self._digest.hexdigest().encode()
        entries, start = self.syntax({**trailer, "/Size": len(self._offsets), "/ID": [name, name]}), self._file.tell()
        self._file.write(b"xref\n0 %d\n" % len(self._offsets))
        self._file.writelines(b"%010d 00000 n \n" % at if at else b"0000000000 65535 f \n" for at in self._offsets)
        self._file.write(b"trailer\n%b\nstartxref\n%d\n%%%%EOF\n" % (entries, start))


class Copier:
    """Copies the objects of one PDF into the output, each once."""

    def __init__(self, pdf: pikepdf.Pdf, output: Output) -> None:
        self.pdf, self._output = pdf, output
        self._numbers: dict[tuple[int, int], int] = {}
        self._waiting: list[tuple[int, int]] = []

    def copy(self, value: object) -> bytes:
        """Its syntax in the output, to which all that it refers to is written."""
        syntax = self._renumbered(value)
        while self._waiting:  # not by recursion: bookmarks are a chain of any length
            found: Any = self.pdf.get_object(key := self._waiting.pop())
            if isinstance(found, pikepdf.Stream):
                data = found.read_raw_bytes()
                entries = {name: self._renumbered(it) for name, it in found.items() if name != "/Length"}
                self._output.put(self._numbers[key], {**entries, "/Length": len(data)}, data)
            else:
                self._output.put(self._numbers[key], self._renumbered(found, resolved=True))
        return syntax

    def entries(self, dictionary: object, without: Collection[str] = ()) -> dict[str, Value]:
        """Copies of its entries. What is no dictionary has none."""
        if not isinstance(dictionary, dict | pikepdf.Dictionary | pikepdf.Stream):
            return {}
        return {key: self.copy(value) for key, value in dictionary.items() if key not in without}

    def _renumbered(self, value: Any, *, resolved: bool = False) -> bytes:
        known = isinstance(value, pikepdf.Object)  # numbers and the like are Python's own
        syntax = b" " + value.unparse(resolved) if known else pikepdf.Array([value]).unparse()[1:-2]
        return (_STRING_OR_REFERENCE.sub(self._reference, syntax) if b" R" in syntax else syntax)[1:]

    def _reference(self, found: re.Match[bytes]) -> bytes:
        if not found[1]:
            return found[0]
        if (key := (int(found[1]), int(found[2]))) not in self._numbers:
            self._numbers[key] = self._output.reserve()
            self._waiting.append(key)
        return b" " + reference(self._numbers[key])
