import click
import pytest
from click.testing import CliRunner

from octavo.commands.repeats import RefusingRepeats
from octavo.main import octavo


def options(command=octavo, path=()):
    yield from ((path, it) for it in command.params if isinstance(it, click.Option))
    for name, inner in getattr(command, "commands", {}).items():
        yield from options(inner, (*path, name))


def test_every_option_that_takes_one_value_refuses_a_second():
    single = [(path, it) for path, it in options() if not it.is_flag and not it.multiple]
    assert len(single) > 50

    for path, it in single:
        arguments = [*path, it.opts[0], "de", it.opts[-1], "fr"]
        with pytest.raises(click.UsageError, match="was given 2 times, and takes one value"):
            octavo.make_context("octavo", arguments)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("--kind a --kind b -y -y", 0),
        ("--note --note", 0),
        ("-- --note a --note b", 0),
        ("--on --off", 2),
        ("--note=a -n b", 2),
    ],
)
def test_lists_switches_and_values_that_look_like_options_are_no_repeats(arguments, code):
    params = [
        click.Option(["--kind"], multiple=True),
        click.Option(["-y"], is_flag=True),
        click.Option(["-n", "--note"]),
        click.Option(["--on/--off"]),
        click.Argument(["rest"], nargs=-1),
    ]
    root = RefusingRepeats(commands=[click.Command("run", params=params)])

    assert CliRunner().invoke(root, f"run {arguments}").exit_code == code
