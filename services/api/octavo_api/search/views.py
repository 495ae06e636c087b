"""Search, the preview of a replacement, and what became of it."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response
from pydantic import TypeAdapter

from octavo_api.access.actors import Permission, requires
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.console.books import ShownBook, back
from octavo_api.console.browser import Customer, Visit
from octavo_api.search import replacements
from octavo_api.search import service as search
from octavo_api.search.schemas import LONGEST, NewReplacement, Span, Term, Ticks
from octavo_api.web.shapes import Text, Window
from octavo_segments import plain

router = APIRouter()
_NUMBERS = TypeAdapter(set[int])
_ONE = "/books/{book_id}/replacements/{replacement_id}"
_MATCHES_SHOWN, _HITS_SHOWN, _REPLACEMENTS_SHOWN = 50, 200, 50


def _pieces(segment: str, spans: list[Span]) -> list[str]:
    """Its plain text, cut so that every second piece is a hit."""
    text, cuts = plain(segment), [offset for span in spans for offset in (span.start, span.end)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


@router.get("/books/{book_id}/search")
@requires(Permission.READ)
async def search_page(
    visit: Customer,
    book: ShownBook,
    q: Annotated[Text, Query(max_length=LONGEST)] = "",
    side: search.Side = "both",
    whole_word: bool = False,
    match_case: bool = False,
    cursor: str | None = None,
) -> Response:
    books.require_pages(book)
    api, actor, window = visit.api, visit.actor, Window(cursor, _MATCHES_SHOWN)
    asked = {"q": q, "side": side, "whole_word": whole_word, "match_case": match_case}
    return await visit.page(
        "search/search",
        book=book,
        matches=await search.search_book(api, actor, book, window, q, side, whole_word, match_case) if q else None,
        earlier=(await replacements.list_replacements(api, actor, book, Window(limit=_REPLACEMENTS_SHOWN))).items,
        volumes=await replacements.count_volumes(api, actor, book),
        pieces=_pieces,
        query=f"&{urlencode(asked)}",
        **asked,
    )


@router.post("/books/{book_id}/replacements")
@requires(Permission.CORRECT)
async def preview(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    texts = {name: "".join(visit.fields(name)[:1]) for name in ("find", "replace")}  # with their spaces
    options = {name: bool(visit.field(name)) for name in ("whole_word", "match_case", "in_series")}
    asked = NewReplacement.model_validate({**texts, **options, "preview": True})
    made = await replacements.create_replacement(visit.api, visit.actor, book, asked, visit.repeats, outcome)
    return back(visit, book, outcome, to=f"/replacements/{made.id}")


async def _show(visit: Visit, book: Book, replacement_id: str, cursor: str | None, unticked: set[int]) -> Response:
    api, actor = visit.api, visit.actor
    found = await replacements.get_replacement(api, actor, book, replacement_id, Window(cursor, _HITS_SHOWN))
    titles = {it: (await books.look_up(api, actor, it)).title for it in {hit.book_id for hit in found.items}}
    return await visit.page("search/replacement", book=book, it=found, titles=titles, unticked=sorted(unticked))


@router.get(_ONE)
@requires(Permission.READ)
async def replacement(visit: Customer, book: ShownBook, replacement_id: str, cursor: str | None = None) -> Response:
    return await _show(visit, book, replacement_id, cursor, set())


@router.post(f"{_ONE}/apply")
@requires(Permission.CORRECT)
async def apply(visit: Customer, book: ShownBook, replacement_id: str, outcome: Response) -> Response:
    """A long preview has several screens, and each hands on what was unticked so far."""
    listed, ticked = _NUMBERS.validate_python(visit.field("listed").split()), visit.fields("hit")
    unticked = listed - _NUMBERS.validate_python(ticked)
    if cursor := visit.field("cursor"):
        return await _show(visit, book, replacement_id, cursor, unticked)
    ticks = Ticks(untick=sorted(unticked))
    await replacements.apply_replacement(visit.api, visit.actor, book, replacement_id, outcome, ticks)
    return back(visit, book, outcome, to=f"/replacements/{replacement_id}")


@router.post(f"{_ONE}/undo")
@requires(Permission.CORRECT)
async def undo(visit: Customer, book: ShownBook, replacement_id: str, outcome: Response) -> Response:
    await replacements.undo_replacement(visit.api, visit.actor, book, replacement_id, outcome)
    return back(visit, book, outcome, to=f"/replacements/{replacement_id}")


@router.post(f"{_ONE}/glossary")
@requires(Permission.SPEND)
async def add_to_glossary(visit: Customer, book: ShownBook, replacement_id: str) -> Response:
    term = Term(term=visit.field("term"))
    await replacements.add_replacement_to_glossary(visit.api, visit.actor, book, replacement_id, term)
    return visit.go(f"/books/{book.id}/replacements/{replacement_id}", "It is in the glossary.")
