"""A book's style of punctuation. The dispatcher reads it for each new page, and the pipeline sets the earlier ones again."""

from octavo_api import commands
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.service import OwnBook
from octavo_api.guides.schemas import Typography, TypographyChoice, TypographyStyle
from octavo_api.guides.store import Entries, Part
from octavo_api.web.context import Context
from octavo_database import Transaction
from octavo_messaging.envelope import new_id
from octavo_messaging.messages.book_commands import TypesetBook
from octavo_translation import typography
from octavo_translation.typography import STYLES, example


def default_style(tx: Transaction, book_id: str) -> str:
    """The style of a book that has chosen none."""
    row = tx.first(
        """SELECT (SELECT typography FROM guides WHERE id = u.workspace_id),
                  (SELECT tier FROM pipeline.book_work_view WHERE id = u.id),
                  EXISTS (SELECT FROM pipeline.books_view WHERE id = u.id AND target_language IS NOT NULL) AS created
           FROM uploads u WHERE id = %(id)s""",
        id=book_id,
    )
    return typography.in_force(row.typography, row.tier) if row and row.created else "auto"


def part(book_id: str) -> Part:
    """The book's own choice, as the entry `name`."""

    def read(tx: Transaction) -> Entries:
        name = tx.value("SELECT typography FROM guides WHERE id = %(id)s", id=book_id)
        return {"name": name} if name else {}

    def write(tx: Transaction, entries: Entries) -> None:
        """The command commits with the choice, so no crash leaves a book in two styles."""
        workspace_id = tx.value(
            """UPDATE guides g SET typography = %(name)s FROM uploads u
               WHERE g.id = %(id)s AND u.id = g.id RETURNING u.workspace_id""",
            id=book_id,
            name=entries.get("name"),
        )
        commands.send(tx, TypesetBook(), book_id, workspace_id, new_id(), {"typography": entries.get("name")})

    return Part(book_id, True, "typography", "The style of punctuation", read, write)


def inherit(tx: Transaction, book_id: str, previous_book_id: str) -> None:
    """Also where the earlier edition chose none and was never typeset, so that the new pages match those that are kept."""
    style = part(previous_book_id).read(tx).get("name")
    if style := style or ("none" if default_style(tx, previous_book_id) == "none" else None):
        tx.upsert("guides", "id", [{"id": book_id, "book_id": book_id, "typography": style}])


def applying(tx: Transaction, book_id: str) -> bool:
    """Whether a change is on its way to the pipeline, or is being made there."""
    query = """SELECT EXISTS (SELECT FROM pipeline.typesettings_view WHERE book_id = %(id)s::uuid)
                   OR EXISTS (SELECT FROM pending_commands_view c WHERE key = %(id)s::text AND attachment ? 'typography'
                              AND NOT EXISTS (SELECT FROM pipeline.outcomes_view WHERE id = c.id))"""
    return bool(tx.value(query, id=book_id))


@requires(Permission.READ)
async def list_typography(api: Context, actor: Caller, book: OwnBook) -> Typography:
    """The styles of punctuation, and the one in force."""

    def read(tx: Transaction) -> Typography:
        default = default_style(tx, book.id)
        in_force = part(book.id).read(tx).get("name", default)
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
        return Typography(items=items, applying=applying(tx, book.id))

    return await api.run(read)


@requires(Permission.SPEND)
async def set_typography(api: Context, actor: Caller, book: OwnBook, choice: TypographyChoice) -> Typography:
    """Choose a style, for free. The pages translated so far follow, except for the paragraphs that a person wrote."""
    await api.run(part(book.id).save, choice.entries(), None)
    return await list_typography(api, actor, book)
