"""Commands for a proofreader: a page's doubts and edits, a book's report, and its style of punctuation."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from octavo.commands.calls import JSON, Call
from octavo.output import plain, say, show, table

if TYPE_CHECKING:
    from octavo.client.reviewing import Doubt, PageReview, Report, ReportTerms

_PAGE = click.argument("page", type=click.IntRange(1))
_MARKED = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
_SHOWN = 15


def marked(change: str, text: str) -> str:
    """Words that were kept, removed or added, as a word diff shows them."""
    form, colour = _MARKED.get(change, ("{}", None))
    return click.style(form.format(plain(text)), fg=colour)


def _reason(doubt: "Doubt") -> str:
    return f"{doubt.kind}, {doubt.state}: {plain(doubt.note)}"


def _show_review(found: "PageReview", as_json: bool) -> None:
    if as_json:
        return show(found.model_dump(), as_json=True)
    for doubt in found.doubts:
        click.echo(f"Paragraph {doubt.segment + 1}, {_reason(doubt)}")
    for edit in found.edits:
        words = "".join(marked(run.change, run.text) for run in edit.difference)
        click.echo(f"Paragraph {edit.segment + 1}, edited: {words}")
    if not found.doubts and not found.edits:
        say("This page has no doubts and no edits.")
    return None


@click.command()
@click.argument("book")
@_PAGE
@JSON
def review(book: str, page: int, as_json: bool) -> None:
    """A page's doubts, and what the edit step changed."""
    from octavo.client import Client

    with Client() as client:
        _show_review(client.review(book, page), as_json)


@click.command()
@click.argument("book")
@_PAGE
@click.argument("paragraphs", nargs=-1, required=True, type=click.IntRange(1))
@JSON
def dismiss(book: str, page: int, paragraphs: Sequence[int], as_json: bool) -> None:
    """Close the doubts about paragraphs that are right, counted from 1."""
    from octavo.client import Client

    with Client() as client:
        _show_review(client.dismiss_doubts(book, page, *(number - 1 for number in paragraphs)), as_json)


def _pages(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers[:_SHOWN])) + (f" and {len(numbers) - _SHOWN:,} more" * (len(numbers) > _SHOWN))


def _terms(title: str, terms: "ReportTerms") -> Iterator[str]:
    kept, total = sum(it.kept for it in terms.items), sum(it.paragraphs for it in terms.items)
    yield f"\n{title}: " + (f"{100 * kept // total}% steady ({kept:,} of {total:,})" if total else "none found")
    rows = [dict(it) | {"differing_pages": _pages(it.differing_pages)} for it in terms.items[:_SHOWN]]
    if rows:
        yield table(rows, ["term", "spelling", "kept", "paragraphs", "differing_pages"])
    if len(terms.items) > _SHOWN:
        yield f"and {len(terms.items) - _SHOWN:,} more"


def _summary(found: "Report") -> Iterator[str]:
    yield f"{plain(found.title)}: {found.translated_pages:,} of {found.total_pages:,} pages translated"
    yield from _terms("Names", found.names)
    yield from _terms("Glossary terms", found.glossary)
    doubts = [it for it in found.doubts if it.state == "open"]
    counts = f"{len(doubts):,} open, {len(found.doubts) - len(doubts):,} closed"
    yield "\nDoubts: " + (counts if found.doubts or "check" in found.steps else "this tier does not check the meaning")
    yield from (f"  Page {it.page}, paragraph {it.segment + 1}, {_reason(it)}" for it in doubts[:_SHOWN])
    yield "\nFlags:" + " none" * (not found.flags)
    yield from (f"  {plain(it.flag)}: {plain(it.meaning)} Pages: {_pages(it.pages)}" for it in found.flags)
    yield f"\nParagraphs changed by the edit step: {found.edited.paragraphs:,} of {found.translated_paragraphs:,}"
    yield f"Pages reviewed by people: {len(found.reviewed.pages):,}. Paragraphs that they wrote: {found.reviewed.paragraphs:,}"


@click.command()
@click.argument("book")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Save all of it as one HTML file."
)
@JSON
def report(book: str, output: Path | None, as_json: bool) -> None:
    """How steady its names are, its doubts and flags, and what people have reviewed."""
    from octavo.client import Client

    with Client() as client:
        if output:
            path = client.save_report(book, output)
            click.echo(json.dumps({"path": str(path)}) if as_json else path)
        elif as_json:
            show(client.report(book).model_dump(), as_json=True)
        else:
            click.echo("\n".join(_summary(client.report(book))))


@click.command("set-typography")
@click.argument("book")
@click.argument("style")
@JSON
def set_typography(book: str, style: str, as_json: bool) -> None:
    """Choose one of the styles that `typography` lists, also for the pages translated so far."""
    from octavo.client import Client

    with Client() as client:
        now = client.set_typography(book, style)
    chosen = next(it for it in now.items if it.in_force)
    show({"typography": chosen.name, "example": chosen.example, "applying": now.applying}, as_json=as_json)


COMMANDS = [
    review,
    dismiss,
    report,
    Call(
        "typography",
        "GET /v1/books/{book}/typography",
        "The styles of punctuation that it can have.",
        columns="name example in_force description",
    ),
    set_typography,
]
