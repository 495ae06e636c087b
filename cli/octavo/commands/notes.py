"""The commands for a book's notes, and the stop that `octavo translate` makes for them."""

import json
import sys
from typing import IO, TYPE_CHECKING

import click

from octavo.commands.calls import JSON, Call, flag, option
from octavo.commands.editing import showing_conflicts
from octavo.errors import NeedsApproval, OctavoError, Rejected
from octavo.output import dollars, plain, say, show, table
from octavo.page_ranges import PageRanges

if TYPE_CHECKING:
    from octavo.client import Book, Client
    from octavo.client.notes import Notes

_COLUMNS = {"people": "name translation gender aliases note", "address": "from to form", "terms": "source target"}
_ROWS_AT_A_STOP = 25
REVIEW_HELP = (
    "Stop after the reading until you approve the names. It costs no money, but no page is translated meanwhile, and the "
    "credit stays reserved."
)
REVIEW_HELP = (
    "Stop after the reading until you approve the names. It costs no money, but no page is translated meanwhile, and the "
    "credit stays reserved."
)


def _described(notes: "Notes", most_rows: int | None = None) -> str:
    parts = []
    for kind, columns in _COLUMNS.items():
        if entries := getattr(notes, kind):
            more = f"\n... and {len(entries) - most_rows:,} more" if most_rows and len(entries) > most_rows else ""
            parts.append(table(entries[:most_rows], columns.split()) + more)
    remarks = [f"A glossary outranks the note on {plain(name)}: {plain(it)}" for name, it in notes.outranked.items()]
    if not notes.in_use:
        remarks.append("This book's tier does not read it first, and uses no notes.")
    return "\n\n".join(filter(None, [*(parts or ["There are no notes."]), "\n".join(remarks[-(most_rows or 0) :])]))


def _as_file(notes: "Notes") -> str:
    return json.dumps(notes.model_dump(), indent=2, ensure_ascii=False)


def echo(notes: "Notes", *, as_json: bool) -> None:
    click.echo(_as_file(notes).encode() if as_json else _described(notes))


def _store(client: "Client", book_id: str, text: str | bytes, *, overwrite: bool = False) -> "Notes":
    from octavo.client.editing import book_path

    return store(client, f"{book_path(book_id)}/notes", text, overwrite=overwrite)


def store(client: "Client", path: str, text: str | bytes, *, overwrite: bool = False) -> "Notes":
    from octavo.client.editing import if_match, version_of
    from octavo.client.notes import Notes

    try:
        body = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Rejected(f"The notes are not JSON ({error}). Nothing was saved.") from None
    if not isinstance(body, dict):
        raise Rejected("These are not notes. Edit what `notes --json` prints.")
    seen = body.pop("version", None)
    headers = if_match(str(seen) if seen and not overwrite else None) | {"Content-Type": "application/json"}
    with showing_conflicts("To store your notes whole, leave out their `version`."):
        response = client.send("PUT", path, content=json.dumps(body), headers=headers)
    return Notes(**response.json(), version=version_of(response))


def needs_approval(book: "Book", afterwards: str = "") -> NeedsApproval:
    return NeedsApproval(
        f"{book.message} See them with `octavo books notes {book.id}`, and correct them with `set-notes` or in the "
        f"console. `octavo books approve-notes {book.id}` lets the book go on.{afterwards}"
    )


def review(client: "Client", book: "Book") -> None:
    """Returns once the notes are approved. Only somebody at a terminal is asked."""
    notes, unsaved = client.notes(book.id), None
    say(f"\n{plain(book.title)}\n\n{_described(notes, _ROWS_AT_A_STOP)}\n")
    answers = click.Choice(["approve", "edit", "later"], case_sensitive=False)
    if sys.stdin.isatty():
        say(book.message)
    while sys.stdin.isatty():
        try:
            answer = click.prompt("The notes", type=answers, default="later", err=True)
        except click.Abort:
            answer = "later"
        if answer == "later":
            break
        if answer == "approve":
            client.approve_notes(book.id)
            return
        try:
            if unsaved := click.edit(unsaved or _as_file(client.notes(book.id)), extension=".json"):
                notes, unsaved = _store(client, book.id, unsaved), None
                say(f"\n{_described(notes, _ROWS_AT_A_STOP)}\n")
        except (OctavoError, click.ClickException) as error:
            say(f"Error: {plain(error)} Choose `edit` to go on with what you wrote.")
    raise needs_approval(book, " Then run this again; or run it again with --approve-notes, which does both.")


@click.command("notes")
@click.argument("book")
@JSON
def show_notes(book: str, as_json: bool) -> None:
    """Its people, forms of address and terms."""
    from octavo.client import Client

    with Client() as client:
        notes = client.notes(book)
    echo(notes, as_json=as_json)


@click.command("set-notes")
@click.argument("book")
@click.argument("file", type=click.File("rb"))
@click.option("--overwrite", is_flag=True, help="Also where they have changed since the `version` in FILE.")
@JSON
def set_notes(book: str, file: IO[bytes], overwrite: bool, as_json: bool) -> None:
    """Correct its notes: an edited `notes --json`."""
    from octavo.client import Client

    with Client() as client:
        notes = _store(client, book, file.read(), overwrite=overwrite)
        echo(notes, as_json=as_json)
        if outdated := client.outdated_pages(book, include_corrected=True).items:
            say(
                f"Translated with the earlier notes: {len(outdated):,} page(s). See `octavo books redo-outdated {book}`."
            )


@click.command("redo-outdated")
@click.argument("book")
@click.option("--discard-corrections", is_flag=True, help="Also the pages that were corrected by hand.")
@click.option("-y", "--yes", is_flag=True, help="Accept the price without being asked.")
@JSON
def redo_outdated(book: str, discard_corrections: bool, yes: bool, as_json: bool) -> None:
    """Have the pages that a changed note touches translated again, at their price."""
    from octavo.client import Client

    with Client() as client:
        outdated = client.outdated_pages(book, include_corrected=discard_corrections)
        if outdated.corrected_left_out:
            say(
                f"Left out, as corrected by hand: {outdated.corrected_left_out:,}. --discard-corrections includes them."
            )
        if pages := [page.number for page in outdated.items]:
            say(table([page.model_dump() for page in outdated.items], ["number", "price", "notes"]))
            if not yes:
                click.confirm(f"Redo {len(pages):,} page(s) for {dollars(outdated.price)}?", abort=True, err=True)
            client.redo_pages(book, pages, discard_corrections=discard_corrections)
        else:
            say("There is no page to redo.")
        show(client.book(book).model_dump(mode="json"), as_json=as_json)


commands = [
    show_notes,
    set_notes,
    Call("approve-notes", "POST /v1/books/{book}/notes/approve", "Let it go on after --review-notes."),
    Call(
        "outdated",
        "GET /v1/books/{book}/notes/outdated",
        "The pages that were translated before a note that they name was changed.",
        flag("--include-corrected", "Also those that were corrected by hand."),
        columns="number price by_hand notes",
    ),
    redo_outdated,
    Call(
        "redo-pages",
        "POST /v1/books/{book}/redo",
        "Have several pages translated again, at their price.",
        option("--pages", "As in 1-20,35.", type=PageRanges(), required=True),
        flag("--discard-corrections", "Even those that were corrected by hand."),
    ),
]
