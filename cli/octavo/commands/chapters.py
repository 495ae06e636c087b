"""The commands of a review: reading a chapter, approving pages, and redoing one paragraph."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

import octavo_segments
from octavo.commands.calls import JSON, Call, option
from octavo.commands.comments import thread
from octavo.output import plain, show, table

if TYPE_CHECKING:
    from octavo.client.chapters import Paragraph

_BOOK = "/v1/books/{book}"


@click.command()
@click.argument("book")
@JSON
def progress(book: str, as_json: bool) -> None:
    """How much of it is approved, and what is still open."""
    from octavo.client import Client

    with Client() as client:
        found = client.review_progress(book).model_dump(mode="json")
    if as_json:
        show(found, as_json=True)
        return
    following = f" The next is page {found['next_page']}." if found["next_page"] else ""
    click.echo(f"{found['approved']:,} of {found['pages']:,} pages are approved.{following}")
    for name, columns in (("chapters", "number approved pages title"), ("open", "page segment kind")):
        if found[name]:
            click.echo(f"\n{name.capitalize()}:\n{table(found[name], columns.split())}")


def _text(segment: str | None) -> str:
    return "(not translated)" if segment is None else plain(octavo_segments.plain(segment))


def _remarks(paragraph: "Paragraph") -> Iterator[str]:
    for doubt in paragraph.doubts:
        if doubt["state"] == "open":
            yield f"Doubt, {doubt['kind']}: {plain(doubt['note'])}"
    for alternative in paragraph.alternatives:
        if alternative.state == "offered":
            yield f"Alternative {alternative.id}: {_text(alternative.new)}"
    for comment in paragraph.comments:
        if comment.state == "open":
            yield from thread(comment)


@click.command()
@click.argument("book")
@click.argument("number", type=int)
@click.option("--source", is_flag=True, help="Print each paragraph's source above it.")
@JSON
def chapter(book: str, number: int, source: bool, as_json: bool) -> None:
    """Print a chapter, with its open doubts, alternatives and comments."""
    from octavo.client import Client

    with Client() as client:
        pages = client.chapter(book, number)
    if as_json:
        show({"items": [page.model_dump(mode="json") for page in pages]}, as_json=True)
        return
    for page in pages:
        click.echo(f"[Page {page.number}, {'approved' if page.approval else f'version {page.version}'}]\n")
        for it in page.paragraphs:
            lines = [*[_text(it.source)] * source, _text(it.translation), *(f"  > {line}" for line in _remarks(it))]
            click.echo("\n".join(lines) + "\n")


@click.command()
@click.argument("book")
@click.argument("page", type=int)
@click.option("--if-match", "version", metavar="VERSION", help="Refuse if the page is no longer as you read it.")
@JSON
def approve(book: str, page: int, version: str | None, as_json: bool) -> None:
    """Approve a page, until its text changes."""
    from octavo.client import Client

    with Client() as client:
        show(client.approve(book, page, version=version).model_dump(mode="json"), as_json=as_json)


COMMANDS = [
    progress,
    chapter,
    approve,
    Call("unapprove", f"DELETE {_BOOK}/pages/{{page}}/approval", "Take a page's approval back."),
    Call(
        "paragraphs",
        f"GET {_BOOK}/pages/{{page}}/paragraphs",
        "A page's paragraphs, with the price of redoing each.",
        columns="segment redo_price translation",
    ),
    Call(
        "redo-paragraph",
        f"POST {_BOOK}/pages/{{page}}/paragraphs/{{segment}}/redo",
        "Have one paragraph translated again, at its price. Then see `alternatives`.",
        option("--note", "What the model should do differently."),
    ),
    Call(
        "alternatives",
        f"GET {_BOOK}/alternatives",
        "The paragraphs that were redone, with their old and new text.",
        option("--page", "Only this page's.", type=int),
        columns="id page segment state old new",
    ),
    Call(
        "choose",
        f"PUT {_BOOK}/alternatives/{{alternative}}/choice",
        "Keep a redone paragraph's old text, or use the new.",
        option("--use", "Which text.", type=click.Choice(["old", "new"]), required=True),
    ),
]
