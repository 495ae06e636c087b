"""Commands that store a person's own work, and say so when it meets somebody else's."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote

import click

from octavo.commands.calls import FILE, JSON, Call, flag, option
from octavo.commands.searching import offer_name_changes
from octavo.errors import EditConflict, OctavoError, Rejected
from octavo.output import plain, say, show

if TYPE_CHECKING:
    from octavo.client import Client

_CONFLICTS_SHOWN = 20


def _say_both(place: str, yours: object, theirs: object) -> None:
    say(f"{place}\n  yours:  {plain(yours)}\n  stored: {plain(theirs)}")


@contextmanager
def showing_conflicts(remedy: str) -> Iterator[None]:
    try:
        yield
    except EditConflict as error:
        for it in error.conflicts[:_CONFLICTS_SHOWN]:
            place = f"Paragraph {it['key'] + 1}" if isinstance(it["key"], int) else plain(it["key"])
            _say_both(place, it["yours"], it["theirs"])
        raise Rejected(f"{error} {remedy}") from None


def say_glossary(client: "Client", file: Path, language: str) -> bool:
    """Shows the file's first terms as the service reads them. True if its first row may have been misread."""
    reading = client.preview_glossary(file, language)
    under = f", under {' and '.join(f'“{plain(it)}”' for it in reading.headings)}" if reading.headings else ""
    left_out = f" Other rows left out: {reading.skipped_rows:,}." if reading.skipped_rows else ""
    say(f"Terms in {plain(file)}{under}: {reading.count:,}.{left_out}")
    for term, translation in reading.first_terms.items():
        say(f"  {plain(term)} = {plain(translation)}")
    if reading.warning:
        say(plain(reading.warning))
    return bool(reading.warning)


class Versioned(Call):
    """A GET that tells its version, or a PUT that takes one as `--if-match`. A PUT of CSV shows its first terms first."""

    def __init__(self, name: str, route: str, help: str, *fields: click.Parameter, media_type: str = "") -> None:
        super().__init__(name, route, help, *fields, media_type=media_type)
        if self.method == "PUT":
            self.params.append(option("--if-match", "The version that you edited: changes made since are kept."))
            self.params += [flag("-y --yes", "Do not ask first.")] if media_type else []

    def _run(self, as_json: bool = False, yes: bool = False, limit: int | None = None, **values: Any) -> None:
        from octavo.client import Client
        from octavo.client.editing import if_match, version_of

        named = {name: values.pop(name) for name in self._in_path}
        path = self.path.format_map({name: quote(value, safe="") for name, value in named.items()})
        headers, file = if_match(values.pop("if_match", None)), values.pop("file", None)
        with Client() as client, showing_conflicts("To overwrite, leave out --if-match."):
            if self.method == "GET":
                response = client.send("GET", path, headers={"Accept": self._media_type or "application/json"})
            elif file:
                doubtful = say_glossary(
                    client, file, named.get("language") or client.book(named["book"]).target_language
                )
                if doubtful and not yes and sys.stdin.isatty():
                    click.confirm("Save these terms?", abort=True, err=True)
                headers["Content-Type"] = self._media_type
                response = client.send("PUT", path, content=file.read_bytes(), headers=headers)
            else:
                fields = {name: value for name, value in values.items() if value is not None}
                response = client.send("PUT", path, json=fields, headers=headers)
        if self.method == "GET" and self._media_type:
            click.echo(response.content, nl=False)
        else:
            show(response.json(), as_json=as_json)
        say(f"Version {plain(version_of(response))}. Pass it as --if-match when you save changes to this.")


@click.command()
@click.argument("book")
@click.argument("page")
@click.argument("file", type=click.File("rb"))
@click.option("--overwrite", is_flag=True, help="Also where it has changed since the `version` in FILE.")
@JSON
def correct(book: str, page: str, file: IO[bytes], overwrite: bool, as_json: bool) -> None:
    """Store your own translation of a page: an edited `page --json`."""
    from octavo.client import Client
    from octavo.client.editing import book_path, if_match

    try:
        content = json.load(file)
    except (ValueError, RecursionError) as error:
        cause = f"It is not JSON ({error}). Edit what `octavo books page --json` prints."
        raise click.BadParameter(cause, param_hint="'FILE'") from None
    edited = content if isinstance(content, dict) else {"translation": content}
    # A file that was read from another page says nothing of this one's version.
    seen = None if overwrite or str(edited.get("number", page)) != page else edited.get("version")
    path, body = f"{book_path(book)}/pages/{quote(page, safe='')}", {"translation": edited.get("translation")}
    with Client() as client, showing_conflicts("To store your file whole, add --overwrite."):
        saved = client.until_done("PUT", path, json=body, headers=if_match(str(seen) if seen else None))
        show(saved, as_json=as_json)
        with suppress(OctavoError):  # the page is saved, whatever becomes of this hint
            offer_name_changes(client, book, saved["number"])


@click.command("import-xliff")
@click.argument("book")
@click.argument("file", type=FILE)
@click.option("--overwrite", is_flag=True, help="Also where the book has changed since the file was exported.")
@JSON
def import_xliff(book: str, file: Path, overwrite: bool, as_json: bool) -> None:
    """Store an edited XLIFF file as corrections. Exits with 5 if any was skipped."""
    from octavo.client import Client

    with Client() as client:
        answer = client.send_xliff(book, file, overwrite=overwrite)
    report = answer["xliff"]
    if as_json:
        show(answer, as_json=True)
    else:
        counts = {name: report[name] for name in ("changed_segments", "unchanged_segments", "skipped_segments")}
        counts |= {name: report[name] for name in ("new_comments", "skipped_comments") if report.get(name)}
        show({"changed_pages": len(report["changed_pages"])} | counts, as_json=False)
        for it in report["skipped"]:
            _say_both(f"Page {it['page']}, paragraph {it['segment'] + 1}", it["yours"], it["theirs"])
    if skipped := report["skipped_segments"]:
        raise Rejected(
            f"{skipped:,} of the file's edits were skipped, as those paragraphs have changed since its export. "
            "The rest are stored. Correct those pages, or add --overwrite."
        )
