"""A group of commands in which a repeated option is an error, unless it is meant to repeat."""

import re
from collections import Counter
from collections.abc import Iterable

import click

from ..errors import show


class NamedValue(click.ParamType):  # type: ignore[type-arg]
    """The type of a repeatable option that sets one named thing each time, as NAME=VALUE does."""

    def name_in(self, text: str) -> str | None:
        """The name that `text` sets, or None if setting it twice is allowed."""
        raise NotImplementedError


class StrictGroup(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            refuse_repeats(click.Context(command, ctx, name, **command.context_settings), rest)
        return name, command, rest


def refuse_unknown_options(ctx: click.Context, arguments: Iterable[object]) -> None:
    """Call it when there are too many arguments. Until then, `--name` may be an expression."""
    for argument in arguments:
        if found := re.fullmatch(r"(--[a-z][a-z-]*)(=.*)?", str(argument)):
            raise click.NoSuchOption(found[1], ctx=ctx)


def _arguments(ctx: click.Context) -> list[str]:
    return [each.name or "" for each in ctx.command.params if isinstance(each, click.Argument)]


def refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Fails if an option or a name is given twice. Click would silently keep the last value."""
    try:
        given, extra, order = ctx.command.make_parser(ctx).parse_args(list(args))
    except click.UsageError:
        return  # click reports it when it parses the arguments itself
    if extra and ctx.ignore_unknown_options:
        refuse_unknown_options(ctx, [*(given.get(name) for name in _arguments(ctx)), *extra])
    for option, count in Counter(order).items():
        if count == 1 or not isinstance(option, click.Option):
            continue
        flag = "/".join(option.opts + option.secondary_opts)
        is_switch = option.count or (option.is_flag and not option.secondary_opts)
        if not option.multiple and not is_switch:
            ctx.fail(f"{flag} is given {count} times, but takes one value\n  hint: give it once")
        if isinstance(option.type, NamedValue):
            names = Counter(map(option.type.name_in, given[option.name or ""]))
            if twice := [name for name, times in names.items() if name and times > 1]:
                ctx.fail(f"{flag} sets {show(twice[0])} more than once\n  hint: give it once")
