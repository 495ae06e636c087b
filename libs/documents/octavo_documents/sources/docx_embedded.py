"""A web page, a text or another Word document inside a Word document, which Word shows as part of it."""

import codecs
import email.policy
import io
from collections.abc import Callable
from dataclasses import replace
from email.message import EmailMessage

from octavo_documents.book import Book
from octavo_documents.limits import Limits
from octavo_documents.model import Unreadable
from octavo_documents.reading import Reading

Opener = Callable[[bytes, Limits, Reading], Book]


class Embedded:
    book: Book

    def __init__(self, content: bytes, limits: Limits, reading: Reading, open_book: Opener) -> None:
        reading = replace(reading, encoding=None)
        limits.count_embedded(len(content))
        self._message: EmailMessage | None = None
        if content.lstrip()[:13].lower() == b"mime-version:":  # a web page saved as one file
            self._message = email.message_from_bytes(content, policy=email.policy.SMTP)
            if (page := self._message.get_body(("html",))) is None:
                raise Unreadable("unsupported", "It has no web page.")
            self._page, content = page, page.get_payload(decode=True)  # type: ignore[assignment]
        if content.startswith(b"{\\rtf"):
            raise Unreadable("unsupported", "RTF cannot be written back.")
        self.book = open_book(content, limits, reading)

    def content(self) -> bytes:
        self.book.save(out := io.BytesIO())
        if self._message is None:
            return out.getvalue() if self.book.encoding is None else codecs.BOM_UTF8 + out.getvalue()
        self._page.set_content(out.getvalue().decode(), subtype="html", cte="quoted-printable")
        return self._message.as_bytes()
