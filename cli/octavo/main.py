"""The `octavo` command."""

import sys

import click

from octavo.commands import (
    account,
    admin,
    books,
    comments,
    editions,
    run,
    series,
    tiers,
    tools,
    translate,
    wallet,
    workspace,
)
from octavo.commands.repeats import RefusingRepeats
from octavo.errors import BAD_SETTING_EXIT_CODE, OctavoError


@click.group(
    cls=RefusingRepeats,
    commands=[
        *(translate.translate, books.books, wallet.wallet, *workspace.commands, *account.commands, admin.admin),
        comments.comments,
        series.series,
        *editions.defaults("/v1", "metadata-defaults"),
        tiers.tiers,
        *(run.up, run.serve, run.migrate, run.prepare, run.backup, run.restore),
        *(tools.doctor, tools.completion, tools.api),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="octavo")
def octavo() -> None:
    """Translate whole books, with every italic, note and link in place."""


def main() -> None:
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # its own command, which loads Rich and Pygments
    try:
        octavo(prog_name="octavo")
    except Exception as error:
        from octavo_programs import DownloadFailed
        from octavo_runtime.settings import BadSetting

        if not isinstance(error, OctavoError | BadSetting | DownloadFailed | OSError):
            raise
        click.echo(f"Error: {error}", err=True)
        sys.exit(BAD_SETTING_EXIT_CODE if isinstance(error, BadSetting) else getattr(error, "exit_code", 1))
