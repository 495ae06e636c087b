"""`octavo books`"""

import json
from pathlib import Path
from typing import Any

import click

from octavo.commands import chapters, editions, layouts, notes, reviewing, searching, series, tiers
from octavo.commands.calls import FILE, JSON, Call, flag, group, option
from octavo.commands.editing import Versioned, correct, import_xliff, say_glossary
from octavo.commands.readings import ENCODING, INCLUDE, RIGHTS, read_again, show_reading
from octavo.errors import NeedsCredit, OctavoError
from octavo.output import show
from octavo.page_ranges import PageRanges
from octavo_documents.model import MEDIA_TYPES

BOOK = "/v1/books/{book}"
XLIFF = "application/xliff+xml"


@click.command()
@click.argument("file", type=FILE)
@click.option("--to", required=True, metavar="LANGUAGE", help="The language to translate into, or several: de,fr,ja.")
@click.option("--from", "source", metavar="LANGUAGE", help="The book's language, if it is not recognised.")
@click.option("--glossary", type=FILE, help="A CSV file of terms and their translations.")
@click.option("--previous", "previous_book_id", metavar="BOOK", help="An earlier edition: what is unchanged is free.")
@series.SERIES
@tiers.TIER
@ENCODING
@INCLUDE
@RIGHTS
@JSON
def upload(as_json: bool, **options: Any) -> None:
    """Upload a book and see its price. Nothing is charged."""
    from octavo.client import Client

    first, *others = series.split_languages(options.pop("to"), glossary=options["glossary"])
    with Client() as client:
        if options["glossary"]:
            say_glossary(client, options["glossary"], first)
        book = client.upload(to=first, **options)
        if others:
            series.show_languages(client, book.id, others, as_json=as_json)
        else:
            show(client.request("GET", BOOK.format(book=book.id)), as_json=as_json)


@click.command()
@click.argument("book")
@click.argument("page", type=int)
@click.option("--made-by", required=True, help="A sentence that says what translated it.")
@click.option("--paragraphs", type=click.IntRange(1), default=4, help="Default: 4.")
def sample(book: str, page: int, made_by: str, paragraphs: int) -> None:
    """Print a translated page as the `sample.json` of a shop's front page."""
    from octavo.client import Client

    with Client() as client:
        found, text = client.request("GET", BOOK.format(book=client.book(book).id)), client.page(book, page)
    if text.translation is None:
        raise OctavoError(f"Page {page} is not translated. Choose one that is.")
    about = {name: found[name] for name in ("title", "source_language", "target_language")} | {"made_by": made_by}
    sides = {"source": text.source[:paragraphs], "translation": text.translation[:paragraphs]}
    click.echo(json.dumps(about | sides, ensure_ascii=False, indent=2))


@click.command()
@click.argument("book")
@JSON
def wait(book: str, as_json: bool) -> None:
    """Show progress until it stops. Exits with 0 if it is complete."""
    from octavo.client import Client
    from octavo.progress import Bars

    with Client() as client:
        with Bars() as bars:
            last = client.wait(book, bars.update)
        show(client.request("GET", BOOK.format(book=last.id)), as_json=as_json)
    if last.blocked_on == "notes":
        raise notes.needs_approval(last)
    if last.state != "complete":
        raise (NeedsCredit if last.blocked_on == "credit" else OctavoError)(last.message)


@click.command()
@click.argument("book")
@click.option("-o", "--output", type=click.Path(path_type=Path), default=".", help="A file, or a folder that exists.")
@click.option(
    "--format", type=click.Choice([*MEDIA_TYPES]), help="Default: what --output ends in, else that of the source."
)
@layouts.LAYOUT
@editions.TRIM
@click.option("--bilingual", is_flag=True, help="Put the source beside the translation.")
@JSON
def download(
    book: str, output: Path, format: str | None, layout: str | None, trim: str | None, bilingual: bool, as_json: bool
) -> None:
    """Save the book with every page translated so far."""
    from octavo.client import Client

    with Client() as client:
        wanted = format or (suffix if (suffix := output.suffix[1:].lower()) in MEDIA_TYPES else "")
        editions.check_trim(trim, layout, wanted)
        layout = None if trim else layouts.offer(layout, client.book(book).format, wanted, ask=not as_json)
        path = client.download(book, output, format=format, bilingual=bilingual, layout=layout, trim=trim)
    click.echo(json.dumps({"path": str(path)}) if as_json else path)


books = group(
    "books",
    "Upload, steer, proofread and download books.",
    [
        upload,
        wait,
        sample,
        download,
        show_reading,
        read_again,
        Call("show", f"GET {BOOK}", "Its state, price and progress."),
        *tiers.of_a_book,
        Call(
            "chapters",
            f"GET {BOOK}/chapters",
            "Its chapters.",
            columns="number first_page last_page translated price title",
        ),
        Call(
            "pages",
            f"GET {BOOK}/pages",
            "Its pages, without their text.",
            option("--state", "Only those pending, processing, translated, excluded or failed."),
            option("--chapter", "Only this chapter's.", type=int),
            option("--flag", "Only those with this flag for the proofreader, or with `any`."),
            columns="number chapter state attempts characters price flags error",
        ),
        Call("cover", f"GET {BOOK}/cover", "Print its cover image, to redirect to a file.", media_type="image/*"),
        Call("page", f"GET {BOOK}/pages/{{page}}", "One page's source and translation."),
        correct,
        Call(
            "redo",
            f"POST {BOOK}/pages/{{page}}/redo",
            "Have a page translated again, at its price.",
            option("--note", "What the model should do differently."),
            flag("--discard-correction", "Even though it was corrected by hand."),
        ),
        Call(
            "select",
            f"PUT {BOOK}/selection",
            "Translate only these pages and chapters.",
            option("--pages", "As in 1-20,35.", type=PageRanges()),
            option("--chapters", "As in 1-3,7.", type=PageRanges()),
        ),
        Call(
            "process",
            f"POST {BOOK}/process",
            "Start translating, and so paying.",
            option("--batch-size", "Pages to a job. Default: all that are left.", type=click.IntRange(1)),
            flag("--auto-advance/--no-auto-advance", "Whether the next batch follows by itself."),
            flag("--review-notes", notes.REVIEW_HELP),
        ),
        Call("pause", f"POST {BOOK}/pause", "Stop for now, and free the credit that it holds."),
        Call("cancel", f"POST {BOOK}/cancel", "Stop for good.", confirm="A cancelled book cannot go on. Cancel it?"),
        Call(
            "retry",
            f"POST {BOOK}/retry",
            "Try now the pages that are backing off.",
            flag("--reset-attempts", "Also those that have spent all their attempts."),
        ),
        Call("delete", f"DELETE {BOOK}", "Remove its text and files.", confirm="Delete the book and its translation?"),
        Call("delete-rejected", "DELETE /v1/rejected-books", "Remove every upload that could not be read."),
        Call("events", f"GET {BOOK}/events", "All that has happened to it.", columns="sequence time type data"),
        Call("terms", f"GET {BOOK}/terms", "Its recurring names, for a glossary.", columns="count term"),
        Versioned("glossary", f"GET {BOOK}/glossary", "Print its glossary as CSV.", media_type="text/csv"),
        Versioned(
            "set-glossary", f"PUT {BOOK}/glossary", "Replace its glossary with a CSV file.", media_type="text/csv"
        ),
        Versioned("style", f"GET {BOOK}/style", "The note that goes to the model with each page."),
        Versioned(
            "set-style",
            f"PUT {BOOK}/style",
            "Replace that note.",
            option("--style", "In plain words."),
            option("--formality", "How people are addressed.", type=click.Choice(["formal", "informal"])),
        ),
        Call("export-xliff", f"GET {BOOK}/xliff", "Print source and translation as XLIFF 2.", media_type=XLIFF),
        import_xliff,
        *notes.commands,
        *series.OF_A_BOOK,
        *reviewing.COMMANDS,
        *chapters.COMMANDS,
        *layouts.COMMANDS,
        *editions.OF_A_BOOK,
        *searching.COMMANDS,
    ],
    default=Call(
        "list", "GET /v1/books", "The workspace's books.", columns="id state target_language tier quote charged title"
    ),
)
