"""A PDF's own pages: the option that asks for them, and the commands that show them."""

import sys

import click

from octavo.commands.calls import Call, flag
from octavo.errors import Rejected
from octavo.output import say
from octavo_documents.model import LAYOUTS

LAYOUT = click.option(
    "--layout", type=click.Choice(LAYOUTS), help="For a PDF: keep its own pages, or set it anew (the default)."
)
COMMANDS = [
    Call("layout", "GET /v1/books/{book}/layout", "How the translation fits into its PDF's own pages."),
    Call(
        "picture",
        "GET /v1/books/{book}/pages/{page}/picture",
        "Print a PNG of a PDF's page.",
        flag("--translated", "As the original layout will show it."),
        media_type="image/png",
    ),
]


def offer(layout: str | None, source_format: str | None, format: str, *, ask: bool) -> str | None:
    """The layout to download. Only somebody at a terminal is asked: a script gets what it always got."""
    possible = source_format == "pdf" and format in ("", "pdf")
    if layout == "original" and not possible:
        raise Rejected("--layout original gives a PDF, of a book that came as a PDF. Nothing was charged.")
    if layout or not possible:
        return layout
    if ask and sys.stdin.isatty():
        return "original" if click.confirm("Keep the PDF's own pages and pictures?", default=True, err=True) else None
    say("  To keep the PDF's own pages and pictures, add --layout original. It costs nothing more.")
    return None
