"""Commands about the installation itself."""

import json
import sys

import click
from click.shell_completion import get_completion_class

from octavo.commands.calls import JSON
from octavo.output import show


@click.command()
@click.option("--wait", metavar="SECONDS", type=click.IntRange(1), default=30, help="For the engines. Default: 30.")
@JSON
def doctor(as_json: bool, wait: int) -> None:
    """Check each dependency and setting, try each engine with a sentence, and say what to mend."""
    from octavo.diagnosis import diagnose

    checks = []
    for check in diagnose(wait):
        checks.append(check)
        if not as_json:
            mark = click.style("ok  ", fg="green") if check.ok else click.style("MEND", fg="red", bold=True)
            click.echo(f"{mark}  {check.name:<10}  {check.detail}".replace("\n", "\n" + " " * 18))
    if as_json:
        show({"items": [check._asdict() for check in checks]}, as_json=True)
    sys.exit(not all(check.ok for check in checks))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    bash, zsh:  eval "$(octavo completion bash)"
    fish:       octavo completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "octavo", "_OCTAVO_COMPLETE").source())


@click.command()
@click.argument("method", type=click.Choice(["GET", "POST", "PUT", "PATCH", "DELETE"], case_sensitive=False))
@click.argument("path")
@click.argument("body", required=False)
def api(method: str, path: str, body: str | None) -> None:
    """Call any route, with a JSON body, and print its answer."""
    from octavo.client.session import Session

    path = "/" + path.lstrip("/")
    try:
        content = json.loads(body or "null")
    except ValueError as error:
        raise click.BadParameter(f"BODY is not JSON: {error}") from None
    with Session(admin=path.startswith("/v1/admin/")) as session:
        click.echo(session.send(method, path, json=content).content)
