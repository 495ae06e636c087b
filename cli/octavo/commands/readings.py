"""How a book's file is read: the options of an upload, and what the user is told of the result."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from octavo.commands.calls import JSON
from octavo.errors import Problem
from octavo.output import plain, say, show
from octavo_documents.omissions import INCLUDABLE

if TYPE_CHECKING:
    from octavo.client import Book, Client

RIGHTS = click.option("--holds-rights", is_flag=True, help="Record your word that you have the right to translate it.")
ENCODING = click.option("--encoding", metavar="NAME", help="Of a text file, such as windows-1257. Default: guessed.")
INCLUDE = click.option(
    "--include", type=click.Choice(INCLUDABLE), multiple=True, help="Translate this kind of text too. May be repeated."
)


def say_notices(client: "Client", book: "Book") -> None:
    """What to know before paying."""
    reading = None
    # An earlier release's book is read anew for this, which must not delay or prevent a download that is paid for.
    if book.notices is not None and book.quote:
        with suppress(Problem):
            reading = client.reading(book.id)
    if reading and reading.encoding:
        say(f"  Read as {plain(reading.encoding)}, it starts:")
        for line in reading.first_lines:
            say(f"    {plain(line)}")
    for notice in book.notices or ():
        say(f"  Note: {plain(notice)}")
    if book.notices:
        say(f"  `octavo books reading {book.id}` has the details.")
    if not reading:
        return
    switches = ["--encoding NAME"] * reading.encoding_doubtful
    switches += [f"--include {it.kind}" for it in reading.left_out if it.can_include and it.kind not in reading.include]
    # Another upload would be another book, with nothing paid for.
    if reading.revision_offered or (switches and book.pages.translated):
        command = " ".join(["octavo books read-again", book.id, *switches])
        say(f"  `{plain(command)}` prices a revised edition, in which what is translated is free.")
    elif switches:
        say(f"  To change that, add {plain(' or '.join(switches))}.")


@click.command("reading")
@click.argument("book")
@JSON
def show_reading(book: str, as_json: bool) -> None:
    """Its first lines, and what will not be translated."""
    from octavo.client import Client

    with Client() as client:
        reading = client.reading(book)
    if as_json:
        show(reading.model_dump(), as_json=True)
        return
    encoding = f", read as {reading.encoding}{' (a doubtful guess)' * reading.encoding_doubtful}"
    lines = [f"{reading.words:,} words to translate{encoding if reading.encoding else ''}. It starts:"]
    lines += [f"  {line}" for line in reading.first_lines]
    for omission in reading.left_out:
        switch = f" To translate it: --include {omission.kind}" * omission.can_include
        lines += ["", f"{omission.what}. {omission.why}{switch}"]
        lines += [f"  {place.where}{': ' * bool(place.text)}{place.text}" for place in omission.places]
        if more := omission.count - len(omission.places):
            lines.append(f"  and {more:,} more")
    if reading.revision_offered:
        lines += ["", f"`octavo books read-again {book}` prices a revised edition. What is translated is free in it."]
    if not reading.left_out:
        lines += ["", "Nothing was found that will be left out."]
    click.echo("\n".join(map(plain, lines)))


@click.command("read-again")
@click.argument("book")
@ENCODING
@INCLUDE
@JSON
def read_again(book: str, encoding: str | None, include: tuple[str, ...], as_json: bool) -> None:
    """Price its file anew, as a revised edition. Nothing is charged."""
    from octavo.client import Client

    with Client() as client:
        revised = client.read_again(book, encoding=encoding, include=include or None)
        show(client.request("GET", f"/v1/books/{revised.id}"), as_json=as_json)
