"""An edition's metadata and cover, the check before publishing, and the files for a shop."""

import json
from pathlib import Path
from typing import Any

import click

from octavo.commands.calls import JSON, Call, flag, option
from octavo.commands.editing import Versioned, showing_conflicts
from octavo.errors import OctavoError, Rejected
from octavo.output import plain, say, show
from octavo_documents.publication import TRIMS

BOOK = "/v1/books/{book}"
_TRIM: dict[str, Any] = {"type": click.Choice([*TRIMS], case_sensitive=False), "metavar": "SIZE"}
TRIM = click.option("--trim", help=f"A PDF for print, in inches: {', '.join(TRIMS)}.", **_TRIM)
_SIZE = click.option("--trim", help="The paperback's size. Default: 6x9.", **_TRIM)


def check_trim(trim: str | None, layout: str | None, format: str) -> None:
    if trim and (layout == "original" or format not in ("", "pdf")):
        raise Rejected("--trim gives a PDF that is set anew. Ask for no other format or layout. Nothing was charged.")


def _credits() -> list[click.Parameter]:
    return [
        option("--publisher", "Its name."),
        option("--translator", "A person to credit, beside the machine."),
        option("--rights", "A copyright or licence notice."),
    ]


def defaults(owner: str, name: str) -> list[click.Command]:
    route = f"{owner}/metadata-defaults"
    return [
        Versioned(name, f"GET {route}", "The publisher, translator and rights that its books start with."),
        Versioned(f"set-{name}", f"PUT {route}", "Change those. An empty text removes one.", *_credits()),
    ]


_FIELDS = [
    option("--title", "In place of the translated one."),
    option("--subtitle", "Likewise."),
    option("--description", "Likewise."),
    option("--subject subjects", "Likewise. Repeat it for more.", multiple=True),
    option("--author", "Part several by semicolons."),
    option("--isbn", "The e-book's."),
    option("--print-isbn", "The paperback's."),
    *_credits(),
    option("--published", "A date, as in 2027-03-01."),
    option("--contents-title", "The heading of the contents in print."),
    flag("--plain-cover/--no-plain-cover", "A typographic cover in place of the source's."),
    flag("--title-page/--no-title-page", "A typeset title page in the EPUB, in place of the source's."),
    flag("--imprint/--no-imprint", "An imprint page, in place of the source's."),
    flag("--vertical/--no-vertical", "Vertical text in the EPUB, for Japanese or Chinese."),
    flag("--right-hand-chapters/--no-right-hand-chapters", "In print, start chapters on a right-hand page."),
]
_NAMES = [str(field.name).replace("_", "-") for field in _FIELDS]


@click.command("set-metadata", params=list(_FIELDS))
@click.argument("book")
@click.option("--reset", multiple=True, type=click.Choice(_NAMES), metavar="FIELD", help="Take it back to its default.")
@click.option("--if-match", help="The version that you edited: changes made since are kept.")
@JSON
def set_metadata(book: str, reset: list[str], if_match: str | None, as_json: bool, **given: Any) -> None:
    """Change what the book's files say of it. The rest stays."""
    from octavo.client import Client

    fields = {name.replace("-", "_"): None for name in reset} | {
        n: it for n, it in given.items() if it not in (None, ())
    }
    with Client() as client, showing_conflicts("To overwrite, leave out --if-match."):
        show(client.set_metadata(book, version=if_match, **fields).model_dump(mode="json"), as_json=as_json)


@click.command()
@click.argument("book")
@_SIZE
@JSON
def preflight(book: str, trim: str | None, as_json: bool) -> None:
    """What is left before publishing. Exits with 0 if it is ready."""
    from octavo.client import Client

    with Client() as client:
        found = client.preflight(book, trim=trim)
    if as_json:
        show(found.model_dump(), as_json=True)
    else:
        for finding in found.findings:
            click.echo(f"{'Needed: ' if finding.blocking else 'Advised:'} {plain(finding.message)}")
        if check := found.epubcheck:
            click.echo(f"epubcheck {check.version}: {check.errors} error(s), {check.warnings} warning(s).")
            for message in check.messages:
                click.echo(f"  {plain(message)}")
        spine = " or ".join(f"{inches} in on {paper} paper" for paper, inches in found.paperback.spine_inches.items())
        click.echo(f"At {found.paperback.trim} it has {found.paperback.pages:,} pages, and a spine of {spine}.")
    if not found.ready:
        raise OctavoError("The book is not ready to publish. Mend what is needed, and run this again.")
    say("It is ready to publish. `octavo books package` fetches the files.")


@click.command()
@click.argument("book")
@click.option("-o", "--output", type=click.Path(path_type=Path), default=".", help="A file, or a folder that exists.")
@_SIZE
@JSON
def package(book: str, output: Path, trim: str | None, as_json: bool) -> None:
    """Save a ZIP of the EPUB, the PDF for print, the cover and an ONIX record."""
    from octavo.client import Client

    with Client() as client:
        path = client.download_package(book, output, trim=trim)
    click.echo(json.dumps({"path": str(path)}) if as_json else path)


OF_A_BOOK = [
    Versioned("metadata", f"GET {BOOK}/metadata", "What its files say of it."),
    set_metadata,
    Call("set-cover", f"PUT {BOOK}/cover", "Give it a cover, as a JPEG or PNG file.", media_type="image/*"),
    Call("remove-cover", f"DELETE {BOOK}/cover", "Remove the cover that was uploaded."),
    Call(
        "edition-cover",
        f"GET {BOOK}/edition-cover",
        "Print the cover for a shop, at its full size.",
        media_type="image/*",
    ),
    preflight,
    Call(
        "print-page",
        f"GET {BOOK}/print-pages/{{page}}",
        "Print a PNG of a page of the PDF for print.",
        option("--trim", "The paperback's size. Default: 6x9.", **_TRIM),
        media_type="image/png",
    ),
    package,
]
