"""Books set anew, in a format other than their own."""

from typing import BinaryIO

from octavo_documents.book import Book
from octavo_documents.model import Unreadable


def set_anew(book: Book, format: str, out: BinaryIO) -> None:
    raise Unreadable("unknown_format", "This book can so far be written only in its own format.")
