"""RTF, DOC and Kindle books, which other programs turn into DOCX and EPUB. They run under this process's limits."""

import os
import shutil
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

from octavo_documents.limits import Limits, damaged, locked, protected, too_complex, too_large
from octavo_documents.model import Unreadable

# Whatever its settings say, LibreOffice fetches the pictures that a document links to, from any file or server. So it
# runs with no network, and sees only the system's programs and the book.
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/passwd")
_LIBREOFFICE = ("/etc/libreoffice", "/var/lib/libreoffice", "/var/cache/fontconfig")
_FILTERS = {"rtf": "Rich Text Format", "doc": "MS Word 97"}


def needs_converter(path: Path, head: bytes) -> str | None:
    """The file's format, if it does."""
    if head.lstrip().startswith(b"{\\rtf"):
        return "rtf"
    if head[60:68] == b"BOOKMOBI":
        return "mobi"
    if head.startswith(b"\xd0\xcf\x11\xe0") and "WordDocument".encode("utf-16-le") in path.read_bytes():
        return "doc"
    return None


def convert(path: Path, format: str, limits: Limits) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = Path(shutil.copyfile(path, folder / f"book.{format}"))
        command, result = (_kindle if format == "mobi" else _office)(source)
        status = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).returncode
        if status == -signal.SIGXCPU:
            raise too_complex("time")
        if status == -signal.SIGKILL:
            raise ChildProcessError  # through no fault of the file
        if not result.exists():
            raise damaged("the converter cannot open it")
        if result.stat().st_size > limits.max_bytes:
            raise too_large("Once it is converted, this file takes", limits.max_bytes)
        return result.read_bytes()


def _program(name: str, what: str, package: str, remedy: str) -> str:
    if found := shutil.which(name):
        return found
    raise _no_converter(what, f"{package} (the program `{name}`), which is not installed", remedy)


def _no_converter(what: str, need: str, remedy: str) -> Unreadable:
    message = f"This file is {what}, and reading it needs {need} here. Ask the operator, or {remedy} and upload that."
    return Unreadable("no_converter", message)


def _kindle(source: Path) -> tuple[list[str], Path]:
    with source.open("rb") as file:
        first_record = struct.unpack_from(">I", file.read(82).ljust(82, b"\0"), 78)[0]
        file.seek(first_record + 12)
        if first_record and file.read(2) in (b"\0\1", b"\0\2"):
            raise protected()
    program = _program("mobitool", "a Kindle book", "libmobi", "convert it to EPUB")
    return [program, "-e", source.name], source.with_suffix(".epub")


def _office(source: Path) -> tuple[list[str], Path]:
    format = source.suffix[1:]
    if format == "doc" and _has_password(source.read_bytes()):
        raise locked()
    what = "in RTF" if format == "rtf" else "a Word 97 document"
    program = _program("soffice", what, "LibreOffice", "save it as DOCX")
    bubblewrap = _program("bwrap", what, "Bubblewrap", "save it as DOCX")
    folder, program = str(source.parent), os.path.realpath(program)
    confined = [bubblewrap, "--unshare-all", "--die-with-parent", "--clearenv", "--setenv", "PATH", "/usr/bin:/bin"]
    for path in (*_SYSTEM, *_LIBREOFFICE, str(Path(program).parents[1])):
        confined += ["--ro-bind-try", path, path]
    confined += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", folder, "/book", "--chdir", "/book"]
    if subprocess.run([*confined, "true"], capture_output=True).returncode:
        raise _no_converter(
            what, "Bubblewrap to be allowed to make user namespaces, which it is not", "save it as DOCX"
        )
    options = ["--headless", "-env:UserInstallation=file:///tmp/profile", f"--infilter={_FILTERS[format]}"]
    return [*confined, program, *options, "--convert-to", "docx", source.name], source.with_suffix(".docx")


def _has_password(data: bytes) -> bool:
    """Word's own header starts a sector, and has a flag for it."""
    headers = (data[start : start + 12] for start in range(512, len(data) - 12, 64))
    return next((bool(header[11] & 1) for header in headers if header[:2] == b"\xec\xa5" and header[3] == 0), False)
