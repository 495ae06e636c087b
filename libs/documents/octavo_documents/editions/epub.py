"""A new EPUB 3."""

from html import escape


def container(package: str) -> bytes:
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0"><rootfiles>'
        f'<rootfile full-path="{escape(package)}" media-type="application/oebps-package+xml"/></rootfiles></container>'
    ).encode()
