"""ZIP files, read within limits and written the same way every time. No member ever touches the disk."""

import lzma
import posixpath
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from octavo_documents.limits import Limits, damaged, locked, too_large
from octavo_documents.model import Unreadable

_ALREADY_PACKED = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".woff", ".woff2", ".mp3", ".mp4", ".m4a")
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError):
        raise damaged("its archive is cut short or corrupt") from None
    except OSError as error:
        if error.errno not in (None, 22):  # 22 is a seek to an offset that cannot be
            raise
        raise damaged("its archive is corrupt") from None


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAMES:  # many packers write UTF-8 without saying so
        decoded = name.encode("cp437", "replace").decode("utf-8", "replace")
        name = name if "\ufffd" in decoded or "?" in decoded else decoded
    return posixpath.normpath(name.replace("\\", "/")).lstrip("/")


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Archive:
    def __init__(self, path: Path | BinaryIO, limits: Limits) -> None:
        self._limits = limits
        self.changed: dict[str, bytes] = {}
        """Members that now read otherwise."""
        with _unpacking():
            self._zip = zipfile.ZipFile(path)
        members = [member for member in self._zip.infolist() if not member.filename.endswith("/")]
        if len(members) > limits.max_files:
            raise Unreadable("too_large", f"This book holds more than {limits.max_files:,} files. Split it up.")
        # No member is read past the size that it declares, so the sum can be trusted.
        if sum(member.file_size for member in members) > limits.max_unpacked_bytes:
            raise too_large("This book unpacks to", limits.max_unpacked_bytes)
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise locked()
        named = {name: member for member in members if not (name := _name(member)).startswith(("../", "__MACOSX/"))}
        # An unpacked book that was zipped again often sits inside its folder.
        folder = min((n for n in named if f"/{n}".endswith("/META-INF/container.xml")), key=len, default="")
        folder = folder.removesuffix("META-INF/container.xml")
        self.members = {name.removeprefix(folder): member for name, member in named.items() if name.startswith(folder)}
        self._loosely = {_loose(name): name for name in self.members}

    def find(self, reference: str, base: str = "") -> str | None:
        """The member that `reference` names from within the member `base`, forgiving case as reading apps do."""
        reference = reference.partition("#")[0].replace("\\", "/")
        if not reference:
            return base or None
        for spelling in (unquote(reference), reference):
            name = posixpath.normpath(posixpath.join(posixpath.dirname(base), spelling)).lstrip("/")
            if found := name if name in self.members else self._loosely.get(_loose(name)):
                return found
        return None

    def read(self, name: str) -> bytes:
        if name in self.changed:
            return self.changed[name]
        member = self.members[name]
        with _unpacking(), self._zip.open(member) as file:
            return file.read(member.file_size + 1)

    def markup(self, name: str) -> bytes:
        self._limits.count_markup(self.members[name].file_size)
        return self.read(name)


def pack(out: BinaryIO, files: Iterable[tuple[str, bytes]]) -> None:
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files:
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            stored = name == "mimetype" or name.lower().endswith(_ALREADY_PACKED)
            archive.writestr(member, content, zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED, 5)
