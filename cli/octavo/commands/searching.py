"""Commands to search a book, to replace a text everywhere, and for a page's history."""

import shlex
import sys
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import click

from octavo.commands.calls import JSON, Call
from octavo.commands.reviewing import marked
from octavo.output import plain, say, show
from octavo.page_ranges import PageRanges

if TYPE_CHECKING:
    from octavo.client import Client
    from octavo.client.searching import Replacement, Span

_BOOK, _PAGE = click.argument("book"), click.argument("page", type=click.IntRange(1))
_REPLACEMENT = click.argument("replacement")
_WHOLE_WORD = click.option("-w", "--whole-word", is_flag=True, help="Not as a part of a longer word.")
_CONTEXT_CHARACTERS = 60
_SKIPPED_EXIT_CODE = 5


def _client() -> "Client":
    from octavo.client import Client

    return Client()


def _in_context(segment: str, span: "Span") -> str:
    from octavo_segments import plain as without_tags

    text, first, last = without_tags(segment), max(0, span.start - _CONTEXT_CHARACTERS), span.end + _CONTEXT_CHARACTERS
    found = click.style(plain(text[span.start : span.end]), bold=True, fg="yellow")
    return f"{'…' * (first > 0)}{plain(text[first : span.start])}{found}{plain(text[span.end : last])}{'…' * (last < len(text))}"


@click.command()
@_BOOK
@click.argument("text")
@click.option("--side", type=click.Choice(["both", "source", "translation"]), default="both", help="Where to look.")
@_WHOLE_WORD
@click.option("--match-case", is_flag=True, help="Only with the same capitals.")
@click.option("--limit", type=click.IntRange(1), help="Show no more paragraphs than this.")
@JSON
def search(
    book: str, text: str, side: str, whole_word: bool, match_case: bool, limit: int | None, as_json: bool
) -> None:
    """Find a text in its source and translation."""
    with _client() as client:
        found = list(islice(client.search(book, text, side=side, whole_word=whole_word, match_case=match_case), limit))
    if as_json or not found:
        return show({"items": [it.model_dump() for it in found]}, as_json=as_json)
    for it in found:
        sides = (("source", it.source, it.in_source), ("translation", it.translation or "", it.in_translation))
        for name, segment, spans in sides:
            for span in spans:
                click.echo(f"Page {it.page}, paragraph {it.segment + 1}, {name}: {_in_context(segment, span)}")
    return None


def _list_hits(found: "Replacement", *states: str) -> None:
    for hit in found.items:
        if not states or hit.state in states:
            place = f"{hit.book_id}, page" if found.in_series else "page"
            change = marked("removed", hit.found) + marked("added", hit.replacement)
            state = "" if hit.state == "proposed" else f", {hit.state}"
            click.echo(f"{hit.number:>4}  {place} {hit.page}{state}: {plain(hit.left)}{change}{plain(hit.right)}")


def _report(book: str, done: "Replacement", as_json: bool) -> None:
    if as_json:
        show(done.model_dump(mode="json"), as_json=True)
    else:
        _list_hits(done, "skipped")
        say(f"{'Put back' if done.state == 'undone' else 'Replaced'} in {done.count:,} place(s).")
        if done.state == "applied" and done.count:
            say(f"  To undo: octavo books undo-replacement {book} {done.id}")
            if done.replace.strip() and not done.in_glossary:
                term = shlex.quote(plain(done.term or "TERM"))
                say(f"  For pages still to come: octavo books add-to-glossary {book} {done.id} --term {term}")
    if done.skipped:
        say(f"{done.skipped:,} place(s) were skipped, because somebody had changed the paragraph meanwhile.")
        sys.exit(_SKIPPED_EXIT_CODE)


@click.command()
@_BOOK
@click.argument("find")
@click.argument("new")
@_WHOLE_WORD
@click.option("-i", "--ignore-case", is_flag=True, help="In any case. A hit keeps its capitals.")
@click.option("--series", is_flag=True, help="In every book of its series that has the same target language.")
@click.option("--preview", is_flag=True, help="Only list the hits, for `apply-replacement`.")
@click.option("-y", "--yes", is_flag=True, help="Do not list the hits or ask first.")
@JSON
def replace(
    book: str,
    find: str,
    new: str,
    *,
    whole_word: bool,
    ignore_case: bool,
    series: bool,
    preview: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Replace a text everywhere in the translation, for free. Exits with 5 if any hit was skipped."""
    ask = not (preview or yes or as_json) and sys.stdin.isatty()
    with _client() as client:
        options = {"whole_word": whole_word, "match_case": not ignore_case, "in_series": series}
        found = client.replace(book, find, new, preview=preview or ask, **options)
        if found.state != "preview":
            return _report(book, found, as_json)
        if as_json:
            return show(found.model_dump(mode="json"), as_json=True)
        _list_hits(found)
        if not found.count:
            return say("The translation has nothing to replace.")
        say(f"To leave some out: octavo books apply-replacement {book} {found.id} --untick 2,5-7")
        if ask and click.confirm(f"Replace all {found.count:,}?", abort=True, err=True):
            _report(book, client.apply_replacement(book, found.id), as_json)
    return None


@click.command("apply-replacement")
@_BOOK
@_REPLACEMENT
@click.option("--untick", type=PageRanges(), metavar="HITS", help="The hits to leave as they are, as in 2,5-7.")
@JSON
def apply_replacement(book: str, replacement: str, untick: Sequence[int] | None, as_json: bool) -> None:
    """Carry out a preview. Exits with 5 if any hit was skipped."""
    with _client() as client:
        _report(book, client.apply_replacement(book, replacement, untick=untick or ()), as_json)


@click.command("undo-replacement")
@_BOOK
@_REPLACEMENT
@JSON
def undo_replacement(book: str, replacement: str, as_json: bool) -> None:
    """Put back what a replacement changed. Exits with 5 if any hit was skipped."""
    with _client() as client:
        _report(book, client.undo_replacement(book, replacement), as_json)


@click.command("add-to-glossary")
@_BOOK
@_REPLACEMENT
@click.option("--term", help="The source's word. Default: the one that the replacement found.")
def add_to_glossary(book: str, replacement: str, term: str | None) -> None:
    """Put a replacement's new text in the glossary."""
    with _client() as client:
        done = client.add_replacement_to_glossary(book, replacement, term)
    say(f"The glossary translates {plain(term or done.term)} as {plain(done.replace)}.")


@click.command()
@_BOOK
@_PAGE
@JSON
def history(book: str, page: int, as_json: bool) -> None:
    """Who changed a page, when, and what."""
    with _client() as client:
        versions = client.history(book, page)
    if as_json or not versions:
        return show({"items": [it.model_dump(mode="json") for it in versions]}, as_json=as_json)
    for it in versions:
        click.secho(f"{it.version}  {it.time:%Y-%m-%d %H:%M} UTC  {it.cause} by {plain(it.author)}", bold=True)
        for change in it.changes:
            words = "".join(marked(run.change, run.text) for run in change.difference)
            click.echo(f"  Paragraph {change.segment + 1}: {words}")
    return None


@click.command()
@_BOOK
@_PAGE
@click.argument("version")
@JSON
def restore(book: str, page: int, version: str, as_json: bool) -> None:
    """Go back to a version from a page's history."""
    with _client() as client:
        show(client.restore(book, page, version).model_dump(mode="json"), as_json=as_json)


def offer_name_changes(client: "Client", book: str, page: int) -> None:
    for it in client.name_changes(book, page):
        command = shlex.join(["octavo", "books", "replace", book, "--whole-word", "--", it.find, it.replace])
        say(plain(f"The book still has {it.find} in {it.count:,} place(s). To change it everywhere: {command}"))


COMMANDS = [
    *(search, replace, apply_replacement, undo_replacement, add_to_glossary, history, restore),
    Call(
        "replacements",
        "GET /v1/books/{book}/replacements",
        "The replacements that were carried out.",
        columns="id created_at author state find replace",
    ),
    Call(
        "replacement",
        "GET /v1/books/{book}/replacements/{replacement}",
        "A replacement's hits, and what became of each.",
        columns="number page state left found replacement right",
    ),
    Call(
        "name-changes",
        "GET /v1/books/{book}/pages/{page}/name-changes",
        "The names that a page's last correction changed, and the rest of the book has not.",
        columns="find replace count",
    ),
]
