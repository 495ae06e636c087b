"""Obfuscated fonts, whose first bytes are mixed with a key that is made of the book's identifier."""

import hashlib
import re
from contextlib import suppress
from itertools import cycle
from uuid import UUID

from octavo_documents.archive import Archive
from octavo_documents.markup import Element

IDPF, ADOBE = "http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"
_FONT_STARTS = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf", b"wOFF", b"wOF2")


def toggled(font: bytes, algorithm: str, identifier: str) -> bytes:
    """Obfuscates a plain font, and restores an obfuscated one. Adobe's way takes only a UUID."""
    if algorithm == ADOBE:
        key, length = UUID(identifier.rpartition(":")[2]).bytes, 1024
    else:
        key, length = hashlib.sha1(re.sub("[ \t\r\n]", "", identifier).encode()).digest(), 1040
    return bytes(byte ^ mask for byte, mask in zip(font[:length], cycle(key))) + font[length:]


def rekey(archive: Archive, encryption: Element, old: list[str], new: str) -> None:
    """`old` has all of the source's identifiers, since some makers key to one that is not the unique one."""
    for entry in encryption.iter("{*}EncryptedData"):
        method, data = entry.find("{*}EncryptionMethod"), entry.find(".//{*}CipherReference")
        if method is None or data is None or (algorithm := method.get("Algorithm", "")) not in (IDPF, ADOBE):
            continue
        if not (name := archive.find(data.get("URI", ""))):
            continue
        restored = []
        for identifier in old:
            with suppress(ValueError):
                restored.append(toggled(archive.read(name), algorithm, identifier))
        if font := next((it for it in restored if it.startswith(_FONT_STARTS)), restored[0] if restored else None):
            method.set("Algorithm", IDPF)  # an ISBN is no UUID
            archive.changed[name] = toggled(font, IDPF, new)
