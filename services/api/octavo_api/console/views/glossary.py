"""A book's names and terms, and the note on its style."""

from fastapi import APIRouter, Response

from octavo_api import guides
from octavo_api.console.views.books import OwnBook
from octavo_api.console.views.library import posted_glossary
from octavo_api.console.visits import Customer
from octavo_api.routes.guides import Style, get_style, list_terms, set_style
from octavo_translation import glossary

router = APIRouter(prefix="/books/{book_id}")
_MOST_PROPOSALS = 30


@router.get("/glossary")
async def glossary_page(visit: Customer, book: OwnBook) -> Response:
    api = visit.api
    terms = await api.run(guides.get_glossary, book.id, book.target_language)
    proposed = [it for it in (await list_terms(api, book)).items if it.term not in terms][:_MOST_PROPOSALS]
    return await visit.page("glossary", book=book, terms=terms, proposed=proposed, style=await get_style(api, book))


@router.get("/glossary.csv")
async def glossary_file(visit: Customer, book: OwnBook) -> Response:
    text = glossary.write_csv(await visit.api.run(guides.get_glossary, book.id, book.target_language))
    return Response(text, headers={"Content-Disposition": 'attachment; filename="glossary.csv"'}, media_type="text/csv")


@router.post("/glossary")
async def save_glossary(visit: Customer, book: OwnBook) -> Response:
    rows = zip(visit.fields("term"), visit.fields("translation"), strict=False)
    typed = {term: translation for term, translation in rows if term.strip() and translation.strip()}
    terms = guides.checked(guides.checked(typed) | (await posted_glossary(visit, book.target_language) or {}))
    style = Style.model_validate({name: visit.field(name) or None for name in ("style", "formality")})
    await visit.api.run(guides.set_glossary, book.id, book.target_language, terms, of_book=True)
    await set_style(visit.api, book, style)
    return visit.go(f"/books/{book.id}", "The glossary and style are saved. They apply to every page from now on.")
