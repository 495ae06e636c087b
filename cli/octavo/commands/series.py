"""`octavo series`, and the commands of `octavo books` for a book's series and languages."""

from collections.abc import Sequence
from decimal import Decimal
from typing import IO, TYPE_CHECKING

import click

from octavo.commands import editions, notes
from octavo.commands.calls import JSON, Call, argument, flag, group, option
from octavo.commands.editing import Versioned
from octavo.output import dollars, plain, say, show

if TYPE_CHECKING:
    from octavo.client import Client

ONE = "/v1/series/{series}"
SERIES = click.option("--series", "series_id", metavar="SERIES", help="The series whose names and style it shares.")
_BOOK_COLUMNS = "id state target_language tier quote charged title"


def split_languages(text: str, *, glossary: object = None) -> list[str]:
    """From `de,fr`."""
    if not (languages := text.replace(",", " ").split()):
        raise click.UsageError("Name a language, such as de, or several, as in de,fr,ja.")
    if glossary and len(set(languages)) > 1:
        raise click.UsageError("A glossary is for one language. Give the workspace or a series one for each instead.")
    return list(dict.fromkeys(languages))


def show_languages(client: "Client", book_id: str, add: Sequence[str], *, as_json: bool) -> None:
    added = client.add_languages(book_id, add) if add else []
    translations = client.translations(book_id)
    show(translations.model_dump(mode="json"), as_json=as_json, columns=_BOOK_COLUMNS.split())
    if translations.quote is not None:
        say(f"In all: {dollars(translations.quote)} to go, {dollars(translations.charged or Decimal(0))} charged.")
    for book in added:
        if book.id not in {it.id for it in translations.items}:
            say(f"The file was uploaded for {book.target_language} before, and that is a title of its own: {book.id}")
        if book.state == "rejected":
            say(f"{book.target_language}: {plain(book.error)}")


@click.command("notes")
@click.argument("series")
@click.argument("language")
@JSON
def show_notes(series: str, language: str, as_json: bool) -> None:
    """Its people, forms of address and terms."""
    from octavo.client import Client

    with Client() as client:
        notes.echo(client.series_notes(series, language), as_json=as_json)


@click.command("set-notes")
@click.argument("series")
@click.argument("language")
@click.argument("file", type=click.File("rb"))
@click.option("--overwrite", is_flag=True, help="Also where they have changed since the `version` in FILE.")
@JSON
def set_notes(series: str, language: str, file: IO[bytes], overwrite: bool, as_json: bool) -> None:
    """Replace its notes: an edited `notes --json`."""
    from octavo.client import Client
    from octavo.client.series import series_path

    with Client() as client:
        stored = notes.store(client, series_path(series, "notes", language), file.read(), overwrite=overwrite)
    notes.echo(stored, as_json=as_json)


@click.command("languages")
@click.argument("book")
@click.option("--add", metavar="LANGUAGES", help="Make a book for each of these too, as in fr,ja. Nothing is charged.")
@JSON
def languages(book: str, add: str | None, as_json: bool) -> None:
    """The books that were made from its upload, and their total price."""
    from octavo.client import Client

    with Client() as client:
        show_languages(client, book, [] if add is None else split_languages(add), as_json=as_json)


OF_A_BOOK = [
    languages,
    Call(
        "process-languages",
        "POST /v1/books/{book}/languages/process",
        "Start all its languages, and so paying.",
        flag("--review-notes", notes.REVIEW_HELP),
        columns=_BOOK_COLUMNS,
    ),
    Call("join-series", "PUT /v1/books/{book}/series", "Put it into a series.", argument("series_id")),
    Call(
        "leave-series",
        "PUT /v1/books/{book}/series",
        "Take it out of its series.",
        option("--series-id", "", hidden=True),
        nulls=True,
    ),
]

series = group(
    "series",
    "Books that share a glossary, a style and notes.",
    [
        Call("create", "POST /v1/series", "Make a series.", argument("name")),
        Call("show", f"GET {ONE}", "Its name and languages."),
        Call("rename", f"PUT {ONE}", "Give it another name.", argument("name")),
        Call(
            "delete", f"DELETE {ONE}", "Remove it. Its books stay.", confirm="Delete its glossaries, styles and notes?"
        ),
        Call("books", f"GET {ONE}/books", "Its books.", columns=_BOOK_COLUMNS),
        Versioned(
            "glossary", f"GET {ONE}/glossaries/{{language}}", "Print its glossary as CSV.", media_type="text/csv"
        ),
        Versioned(
            "set-glossary", f"PUT {ONE}/glossaries/{{language}}", "Replace it with a CSV file.", media_type="text/csv"
        ),
        Versioned("style", f"GET {ONE}/styles/{{language}}", "The note that goes to the model with each page."),
        Versioned(
            "set-style",
            f"PUT {ONE}/styles/{{language}}",
            "Replace that note.",
            option("--style", "In plain words."),
            option("--formality", "How people are addressed.", type=click.Choice(["formal", "informal"])),
        ),
        *editions.defaults(ONE, "defaults"),
        show_notes,
        set_notes,
        Call(
            "offers",
            f"GET {ONE}/offers/{{language}}",
            "The names that its books have settled, and that it lacks or has otherwise.",
            columns="id kind name offered present by_hand",
        ),
        Call(
            "answer",
            f"POST {ONE}/offers/{{language}}",
            "Accept or decline those offers.",
            option("--accept", "An offer's ID. Repeat it for more.", multiple=True),
            option("--decline", "An offer that is not to come again.", multiple=True),
            flag("--accept-rest", "Accept all that are not declined."),
        ),
    ],
    default=Call("list", "GET /v1/series", "The workspace's series.", columns="id books languages name"),
)
