"""`octavo translate`: its options. `octavo.order` does the work."""

from typing import Any

import click

from octavo.commands.calls import FILE
from octavo.commands.editions import TRIM
from octavo.commands.layouts import LAYOUT
from octavo.commands.notes import REVIEW_HELP
from octavo.commands.readings import ENCODING, INCLUDE, RIGHTS
from octavo.commands.series import SERIES
from octavo.commands.tiers import TIER
from octavo.page_ranges import PageRanges
from octavo_documents.model import MEDIA_TYPES


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@click.option(
    "--to", "target", required=True, metavar="LANGUAGE", help="The language, such as de, or several: de,fr,ja."
)
@click.option("--from", "source", metavar="LANGUAGE", help="The book's language, if it is not recognised.")
@click.option("-o", "--output", type=click.Path(), help="A file, or a folder ending in /. Default: NAME.de.epub, here.")
@click.option(
    "--format", type=click.Choice([*MEDIA_TYPES]), help="Default: what --output ends in, else that of the source."
)
@LAYOUT
@TRIM
@click.option("--bilingual", is_flag=True, help="Put the source beside the translation.")
@click.option("--pages", type=PageRanges(), help="Only these pages, as in 1-20,35. The rest can follow later.")
@click.option("--glossary", type=FILE, help="A CSV file of terms and their translations.")
@SERIES
@TIER
@click.option(
    "--new-copy", is_flag=True, help="With --tier: leave the book that you have in another tier, and buy a second."
)
@ENCODING
@INCLUDE
@RIGHTS
@click.option("--review-notes", is_flag=True, help=REVIEW_HELP)
@click.option("--approve-notes", is_flag=True, help="Let a book that has stopped for its notes go on.")
@click.option("-y", "--yes", is_flag=True, help="Accept the price without being asked.")
def translate(**options: Any) -> None:
    """Translate books: upload, see the price, wait, download.

    Uses OCTAVO_URL with OCTAVO_API_KEY, else the running local stack, else starts one for the run.
    Run it again to resume: no page is paid for twice. Exits with 0 only if every book is complete.
    """
    from octavo.order import Order

    if options["new_copy"] and not options["tier"]:
        raise click.UsageError("--new-copy needs --tier, for the tier of the second copy.")
    Order(**options).carry_out()
