"""A subcommand that calls one route, declared by its route and fields."""

import re
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote

import click

from octavo.output import show

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
JSON = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")


def argument(name: str, **settings: Any) -> click.Parameter:
    return click.Argument([name], **settings)


def option(declaration: str, help: str, **settings: Any) -> click.Parameter:
    return click.Option(declaration.split(), help=help, **settings)


def flag(declaration: str, help: str) -> click.Parameter:
    return option(declaration, help, is_flag=True, default=None)


PERIOD = (
    option("--since", "The first day, in UTC.", metavar="YYYY-MM-DD"),
    option("--until", "The last day.", metavar="YYYY-MM-DD"),
)
REPEAT = option("--idempotency-key", "Any new text, to say that a repeat within a minute is meant.")

YES = flag("-y --yes", "Do not ask first.")


def ask_a_person(question: str, *, yes: bool) -> None:
    """For a command that scripts run without `--yes`: only somebody at a terminal is asked."""
    if not yes and sys.stdin.isatty():
        click.confirm(question, abort=True, err=True)


class Call(click.Command):
    """Each `{name}` in the route becomes an argument. `fields` go into the query of a GET, or else into a JSON body.

    A route with `columns` is a list. One with `media_type` takes (PUT) or gives (GET) a file of that type.
    One that `saves` writes its answer to a file. With `nulls`, a field that was not given is sent as null rather than left out.
    `confirm` is a question that everyone must answer, and `ask` one for `ask_a_person`.
    """

    def __init__(
        self,
        name: str,
        route: str,
        help: str,
        *fields: click.Parameter,
        columns: str = "",
        media_type: str = "",
        confirm: str = "",
        ask: str = "",
        admin: bool = False,
        nulls: bool = False,
        saves: bool = False,
    ) -> None:
        self.method, self.path = route.split()
        self.columns, self._media_type, self._confirm = columns.split(), media_type, confirm
        self._admin = admin or self.path.startswith("/v1/admin/")
        self.fields = {field.name for field in fields} - {REPEAT.name}
        self._nulls, self._ask = nulls, ask
        self._in_path = re.findall(r"{(\w+)}", self.path)
        params = [*map(argument, self._in_path), *fields]
        if media_type and self.method != "GET":
            params.append(argument("file", type=FILE))
        if columns:
            params.append(option("--limit", "Show no more than this many.", type=click.IntRange(1)))
        if saves:
            params.append(option("-o --output", "A file or folder. Default: here.", type=Path, default=Path()))
        if confirm or ask:
            params.append(YES)
        super().__init__(name, params=params, callback=self._run, help=help, short_help=help)
        if not (saves or (media_type and self.method == "GET")):
            JSON(self)

    def _run(self, as_json: bool = False, yes: bool = False, limit: int | None = None, **values: Any) -> None:
        from octavo.client.files import save
        from octavo.client.session import Session

        path, _, query = self.path.partition("?")
        path = path.format_map({name: quote(values.pop(name), safe="") for name in self._in_path})
        key, file = values.pop("idempotency_key", None), values.pop("file", None)
        output = values.pop("output", None)
        fields = dict(parse_qsl(query)) | {name: value for name, value in values.items() if value not in (None, ())}
        fields = dict.fromkeys(values) | fields if self._nulls else fields
        with Session(admin=self._admin) as api:
            if self._confirm and not yes:
                click.confirm(self._confirm, abort=True, err=True)
            if self._ask:
                ask_a_person(self._ask.format_map(values), yes=yes)
            if output:
                with closing(api.send("GET", path, params=fields, stream=True)) as response:
                    click.echo(save(response, output))
                return
            if file:
                headers = {"Content-Type": self._media_type}
                answer = api.request(self.method, path, content=file.read_bytes(), headers=headers)
            elif self._media_type:
                click.echo(api.send("GET", path, params=fields, headers={"Accept": self._media_type}).content, nl=False)
                return
            elif self.method != "GET":
                answer = api.request(self.method, path, json=fields or None, idempotency_key=key)
            elif self.columns:
                answer = api.listing(path, fields, limit)
            else:
                answer = api.request("GET", path, params=fields)
        show(answer, as_json=as_json, columns=self.columns)


def group(name: str, help: str, commands: Sequence[click.Command], default: click.Command | None = None) -> click.Group:
    """With a `default`, the group's name alone runs that command."""

    @click.pass_context
    def run_default(context: click.Context, /, **options: Any) -> None:
        if default and not context.invoked_subcommand:
            context.invoke(default, **options)
        elif any(options.values()):
            raise click.UsageError(f"Put the options after `{context.invoked_subcommand}`.")

    if not default:
        return click.Group(name, commands, help=help)
    params = list(default.params)
    return click.Group(
        name, [*commands, default], invoke_without_command=True, help=help, params=params, callback=run_default
    )
