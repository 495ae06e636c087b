"""Glossaries and style notes. The dispatcher reads them as it sends each page, so a change applies from the next one."""

from starlette.datastructures import UploadFile

from octavo_api.problems import Problem
from octavo_database import Transaction
from octavo_documents import Unreadable
from octavo_documents.text_encoding import decode
from octavo_translation import glossary


def read_csv(data: bytes, target_language: str) -> dict[str, str]:
    try:
        return glossary.read_csv(decode(data), target_language)
    except (glossary.BadGlossary, Unreadable) as error:
        raise Problem(422, "bad_glossary", str(error)) from None


async def read_upload(sent: UploadFile | str | None, target_language: str, megabytes: int) -> dict[str, str] | None:
    """A glossary in a form, whose own limit is that of a book."""
    most = megabytes << 20
    data = await sent.read(most + 1) if isinstance(sent, UploadFile) else (sent or "").encode()
    if len(data) > most:
        raise Problem(413, "too_large", f"The glossary is over {megabytes} MB. Send a shorter one.")
    return read_csv(data, target_language) if data else None


def checked(terms: dict[str, str]) -> dict[str, str]:
    try:
        return glossary.checked(terms)
    except glossary.BadGlossary as error:
        raise Problem(422, "bad_glossary", str(error)) from None


def get_glossary(tx: Transaction, owner_id: str, language: str) -> dict[str, str]:
    terms = tx.value(
        "SELECT glossary -> %(language)s::text FROM guides WHERE id = %(id)s", id=owner_id, language=language
    )
    return dict(sorted((terms or {}).items()))


def set_glossary(tx: Transaction, owner_id: str, language: str, terms: dict[str, str], *, of_book: bool) -> None:
    tx.execute(
        """INSERT INTO guides (id, book_id, glossary) VALUES (%(id)s, %(book)s, %(glossary)s)
           ON CONFLICT (id) DO UPDATE SET glossary = guides.glossary || excluded.glossary""",
        id=owner_id,
        book=owner_id if of_book else None,
        glossary={language: terms},
    )


def inherit(tx: Transaction, book_id: str, previous_book_id: str) -> None:
    statement = (
        "INSERT INTO guides SELECT %(id)s, %(id)s, glossary, style, formality FROM guides WHERE id = %(previous)s"
    )
    tx.execute(statement, id=book_id, previous=previous_book_id)
