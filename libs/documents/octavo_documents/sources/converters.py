"""RTF, DOC and Kindle books, which other programs turn into DOCX and EPUB. They run under this process's limits."""

import shutil
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

from octavo_documents.limits import Limits, damaged, locked, protected, too_complex, too_large
from octavo_documents.model import CONVERTED, Unreadable

# Whatever its settings say, LibreOffice fetches the pictures that a document links to, from any file or server. So it
# runs with no network, and sees only the system's programs and the book.
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/passwd")
_LIBREOFFICE = ("/etc/libreoffice", "/var/lib/libreoffice", "/var/cache/fontconfig")
_FILTERS = {"rtf": "Rich Text Format", "doc": "MS Word 97"}
_PROGRAMS = {"office": {"soffice": "LibreOffice", "bwrap": "Bubblewrap"}, "mobi": {"mobitool": "libmobi"}}
_WORDING = {
    "rtf": ("in RTF", "save it as DOCX"),
    "doc": ("a Word 97 document", "save it as DOCX"),
    "mobi": ("a Kindle book", "convert it to EPUB"),
}


def needs_converter(path: Path, head: bytes) -> str | None:
    """The file's format, if it does."""
    if head.lstrip().startswith(b"{\\rtf"):
        return "rtf"
    if head[60:68] == b"BOOKMOBI":
        return "mobi"
    if head.startswith(b"\xd0\xcf\x11\xe0") and "WordDocument".encode("utf-16-le") in path.read_bytes():
        return "doc"
    return None


def lacking(format: str) -> str | None:
    """What this machine needs before it can convert the format."""
    for program, name in _PROGRAMS["mobi" if format == "mobi" else "office"].items():
        if not shutil.which(program):
            return f"{name} (the program `{program}`), which is not installed"
    if format != "mobi" and subprocess.run([*_confinement(), "true"], capture_output=True).returncode:
        return "Bubblewrap to be allowed to make user namespaces, which it is not"
    return None


def convert(path: Path, format: str, limits: Limits) -> bytes:
    if format == "mobi" and _has_drm(path):
        raise protected()
    if format == "doc" and _has_password(path.read_bytes()):
        raise locked()
    if need := lacking(format):
        what, remedy = _WORDING[format]
        message = (
            f"This file is {what}, and reading it needs {need} here. Ask the operator, or {remedy} and upload that."
        )
        raise Unreadable("no_converter", message)
    with tempfile.TemporaryDirectory() as name:
        source = Path(shutil.copyfile(path, Path(name, f"book.{format}")))
        command = ["mobitool", "-e", source.name] if format == "mobi" else _office(source, format)
        status = subprocess.run(command, cwd=name, stdin=subprocess.DEVNULL, capture_output=True).returncode
        if status == -signal.SIGXCPU:
            raise too_complex("time")
        if status == -signal.SIGKILL:
            raise ChildProcessError  # through no fault of the file
        if not (result := source.with_suffix(f".{CONVERTED[format]}")).exists():
            raise damaged("the converter cannot open it")
        if result.stat().st_size > limits.max_bytes:
            raise too_large("Once it is converted, this file takes", limits.max_bytes)
        return result.read_bytes()


def _soffice() -> Path:
    return Path(shutil.which("soffice") or "soffice").resolve()


def _confinement() -> list[str]:
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv", "--setenv", "PATH", "/usr/bin:/bin"]
    for path in (*_SYSTEM, *_LIBREOFFICE, str(_soffice().parents[1])):
        command += ["--ro-bind-try", path, path]
    return [*command, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]


def _office(source: Path, format: str) -> list[str]:
    confined = [*_confinement(), "--bind", str(source.parent), "/book", "--chdir", "/book"]
    options = ["--headless", "-env:UserInstallation=file:///tmp/profile", f"--infilter={_FILTERS[format]}"]
    return [*confined, str(_soffice()), *options, "--convert-to", "docx", source.name]


def _has_drm(path: Path) -> bool:
    """The first record of a Kindle book names its encryption."""
    with path.open("rb") as file:
        first_record = struct.unpack_from(">I", file.read(82).ljust(82, b"\0"), 78)[0]
        file.seek(first_record + 12)
        return bool(first_record) and file.read(2) in (b"\0\1", b"\0\2")


def _has_password(data: bytes) -> bool:
    """Word's own header starts a sector, and has a flag for it."""
    headers = (data[start : start + 12] for start in range(512, len(data) - 12, 64))
    return next((bool(header[11] & 1) for header in headers if header[:2] == b"\xec\xa5" and header[3] == 0), False)
