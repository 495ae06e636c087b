"""The `octavo` command."""

import sys

import click

from octavo.commands import run
from octavo.errors import BAD_SETTING_EXIT_CODE, OctavoError


@click.group(
    commands=[run.up, run.serve, run.migrate, run.prepare],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="octavo")
def octavo() -> None:
    """Translate whole books, with every italic, note and link in place."""


def main() -> None:
    try:
        octavo(prog_name="octavo")
    except Exception as error:
        from octavo_programs import DownloadFailed
        from octavo_runtime.settings import BadSetting

        if not isinstance(error, OctavoError | BadSetting | DownloadFailed | OSError):
            raise
        click.echo(f"Error: {error}", err=True)
        sys.exit(BAD_SETTING_EXIT_CODE if isinstance(error, BadSetting) else getattr(error, "exit_code", 1))
