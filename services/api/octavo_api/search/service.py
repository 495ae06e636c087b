"""Searches a book's text. It is read a batch at a time and in the workspace's turn, so no index is kept."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from typing import Annotated, Literal

from fastapi import Query as Parameter
from pydantic import TypeAdapter

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.guides import store as guide_store
from octavo_api.history import service as history
from octavo_api.notes import store as note_store
from octavo_api.search.domain import names
from octavo_api.search.domain.matching import Query
from octavo_api.search.domain.plans import PageText
from octavo_api.search.schemas import LONGEST, Match, NameChange, Span
from octavo_api.web import turns
from octavo_api.web.context import Api, Context
from octavo_api.web.shapes import Listing, Paging, Text
from octavo_database import Transaction
from octavo_segments import plain
from octavo_translation import notes

Side = Literal["both", "source", "translation"]
_PAGES_PER_READ = 250
_MOST_NAMES = 3
_Index = Annotated[int, Parameter(ge=0, lt=2**30)]
_PLACE = TypeAdapter(tuple[_Index, _Index])


def _read(tx: Transaction, book_id: str, first: int) -> list[PageText]:
    rows = tx.all(
        """SELECT number, source, coalesce(translation, kept) FROM pipeline.pages_view
           WHERE book_id = %(id)s AND number >= %(first)s AND number < %(following)s ORDER BY number""",
        id=book_id,
        first=first,
        following=first + _PAGES_PER_READ,
    )
    return [PageText(number, source, translation or [None] * len(source)) for number, source, translation in rows]


async def batches(api: Api, book: Book, first: int = 1) -> AsyncIterator[list[PageText]]:
    for start in range(first, book.pages.total + 1, _PAGES_PER_READ):
        yield await api.run(_read, book.id, start)


def _matches(pages: Sequence[PageText], query: Query, side: Side, after: tuple[int, ...], most: int) -> list[Match]:
    found: list[Match] = []
    for page in pages:
        for index, (source, translation) in enumerate(zip(page.source, page.translation, strict=True)):
            in_source = query.spans(source) if side != "translation" else []
            in_translation = query.spans(translation) if translation and side != "source" else []
            if (in_source or in_translation) and (page.number, index) > after:
                match = Match(
                    page=page.number,
                    segment=index,
                    source=source,
                    translation=translation,
                    in_source=[Span(start=start, end=end) for start, end in in_source],
                    in_translation=[Span(start=start, end=end) for start, end in in_translation],
                )
                found.append(match)
                if len(found) == most:
                    return found
    return found


@requires(Permission.READ)
async def search_book(
    api: Context,
    actor: Caller,
    book: OwnBook,
    window: Paging,
    q: Annotated[Text, Parameter(min_length=1, max_length=LONGEST, description="Plain text, as a reader sees it.")],
    side: Side = "both",
    whole_word: bool = False,
    match_case: bool = False,
) -> Listing[Match]:
    """The paragraphs that have this text, in reading order. It is found across emphasis and links."""
    books.require_pages(book)
    query, after = Query(q, whole_word=whole_word, match_case=match_case), window.after(_PLACE, (0, 0))
    found: list[Match] = []
    async for pages in batches(api, book, max(1, after[0])):
        found += await turns.in_thread(_matches, pages, query, side, after, window.limit + 1 - len(found))
        if len(found) > window.limit:
            break
    return window.listing(found, lambda match: match, lambda match: (match.page, match.segment))


def _spellings(tx: Transaction, book: Book) -> set[str]:
    stored, glossary = note_store.Stored.load(tx, book.id), guide_store.get_glossary(tx, book.id, book.target_language)
    return {*glossary.values(), *notes.corrected(stored.read, stored.corrections).spellings().values()}


def _renames(before: Sequence[str], after: Sequence[str], spellings: set[str]) -> list[names.Rename]:
    pairs = [(plain(old), plain(new)) for old, new in zip(before, after, strict=True) if old != new]
    return list(dict.fromkeys(it for old, new in pairs for it in names.renames(old, new, spellings)))


def _count(pages: Sequence[PageText], words: set[str]) -> Counter[str]:
    segments = [segment for page in pages for segment in page.translation if segment]
    queries = [Query(word, whole_word=True, match_case=True) for word in words]
    return Counter({query.text: sum(len(query.spans(segment)) for segment in segments) for query in queries})


@requires(Permission.READ)
async def list_name_changes(api: Context, actor: Caller, book: OwnBook, number: int) -> Listing[NameChange]:
    """The names that the page's last change corrected, and that the book still has in their old spelling."""
    versions = await api.run(history.read_versions, book, number, 2)
    changed: list[names.Rename] = []
    if len(versions) == 2 and versions[0].cause == "correction":
        spellings = await api.run(_spellings, book)
        changed = await turns.in_thread(_renames, versions[1].segments, versions[0].segments, spellings)
        changed = changed[: 2 * _MOST_NAMES]
    counts: Counter[str] = Counter()
    if changed:
        words = {it.old for it in changed} | {it.old.lower() for it in changed if not it.known}
        async for pages in batches(api, book):
            counts += await turns.in_thread(_count, pages, words)
    # A word that the book also has in lower case owed its capital to the start of a sentence.
    left = [it for it in changed if counts[it.old] and (it.known or not counts[it.old.lower()])]
    items = [NameChange(find=it.old, replace=it.new, count=counts[it.old]) for it in left[:_MOST_NAMES]]
    return Listing(items=items, next_cursor=None)
