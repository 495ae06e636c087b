"""The styles of punctuation that a book can have."""

from fastapi import APIRouter
from pydantic import Field

from octavo_api import typography
from octavo_api.books import OwnBook
from octavo_api.context import Context
from octavo_api.guides import Entries
from octavo_api.problems import Problem
from octavo_api.shapes import Body, Resource, Text
from octavo_database import Transaction
from octavo_translation.typography import STYLES, example

router = APIRouter(prefix="/v1/books/{book_id}", tags=["Glossaries and style"])


class TypographyStyle(Resource):
    name: str = Field(examples=["guillemets-inward"])
    description: str = Field(examples=[STYLES["guillemets-inward"]])
    example: str = Field(examples=["»Aa ›bb‹ cc«"])
    """A quotation within a quotation, in the book's target language."""
    in_force: bool
    default: bool
    """Whether it is in force while the book has chosen none."""


class Typography(Resource):
    items: list[TypographyStyle]
    applying: bool
    """True from a change until all translated pages have the new style."""
    next_cursor: None = None


class TypographyChoice(Body):
    name: Text | None = Field(examples=["guillemets-inward"])
    """One of the listed styles, or null for the default."""

    def entries(self) -> Entries:
        if self.name is not None and self.name not in STYLES:
            raise Problem(422, "unknown_typography", f"There is no such style. Choose one of: {', '.join(STYLES)}.")
        return self.model_dump(exclude_none=True)


@router.get("/typography")
async def list_typography(api: Context, book: OwnBook) -> Typography:
    """The styles of punctuation, and the one in force."""

    def read(tx: Transaction) -> Typography:
        default = typography.default(tx, book.id)
        in_force = typography.part(book.id).read(tx).get("name", default)
        items = [
            TypographyStyle(
                name=name,
                description=description,
                example=example(book.target_language, name),
                in_force=name == in_force,
                default=name == default,
            )
            for name, description in STYLES.items()
        ]
        return Typography(items=items, applying=typography.applying(tx, book.id))

    return await api.run(read)


@router.put("/typography")
async def set_typography(api: Context, book: OwnBook, choice: TypographyChoice) -> Typography:
    """Choose a style, for free. The pages translated so far follow, except for the paragraphs that a person wrote."""
    await api.run(typography.part(book.id).save, choice.entries(), None)
    return await list_typography(api, book)
