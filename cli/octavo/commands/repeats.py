"""Click keeps only the last value of an option that is given twice. Octavo refuses, rather than drop the first in silence."""

from collections import Counter

import click


class RefusingRepeats(click.Group):
    """As the root, it checks the options of every command under it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            _check(self, ctx, list(args))
        return super().parse_args(ctx, args)


def _check(command: click.Command, context: click.Context, args: list[str]) -> None:
    _, rest, given = command.make_parser(context).parse_args(args)
    for it, times in Counter(given).items():
        if times > 1 and isinstance(it, click.Option) and not it.multiple and (it.secondary_opts or not it.is_flag):
            name = "/".join(it.opts + it.secondary_opts)
            remedy = "Give it once, or run the command once for each."
            raise click.UsageError(f"{name} was given {times} times, and takes one value. {remedy}", context)
    if isinstance(command, click.Group) and rest and (inner := command.get_command(context, rest[0])):
        _check(inner, click.Context(inner, context, rest[0], **inner.context_settings), rest[1:])
