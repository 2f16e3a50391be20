"""The options of every command that evaluates. Importing this module loads nothing heavy."""

from __future__ import annotations

import datetime as dt
import re
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..dtypes import SsisType
from ..dtypes.charsets import decoded_text
from ..dtypes.locales import find_locale
from ..errors import show
from ..expression.settings import Setting
from .groups import NamedValue

Command = TypeVar("Command", bound=Callable[..., Any])


class SettingType(NamedValue):
    name = "NAME[:TYPE]=VALUE"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> Setting:
        return Setting.parse(value) or self.fail(f"{show(value)} is not {self.name}", param, ctx)

    def name_in(self, text: str) -> str | None:
        setting = Setting.parse(text)
        return None if setting is None else setting.variable.removeprefix("User::")


def option_group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator for several options, which the help lists in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def is_given(name: str) -> bool:
    """Whether the running command's option of that name was typed, and not left at its default."""
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE


def _read_now(ctx: click.Context, param: click.Parameter, text: str | None) -> dt.datetime | None:
    try:
        return None if text is None else dt.datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(f"{show(text)} is not like 2024-01-31T09:30:00") from None


def _check_locale(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    if name is None:
        return None
    locale = find_locale(name)
    if locale is None:
        raise click.BadParameter(f"{show(name)} is not a locale such as en-GB or 1031")
    return locale.name


locale_option = click.option(
    "--locale",
    metavar="NAME",
    callback=_check_locale,
    help="Read and write numbers and dates as text in this locale. Give a name such as de-DE, or "
    "an LCID such as 1031.",
)

# Gives `variables: tuple[Setting, ...]`, `now: datetime | None` and `locale: str | None`.
evaluation_options = option_group(
    click.option(
        "--var",
        "variables",
        type=SettingType(),
        multiple=True,
        help="Set a variable, as in User::Limit:DT_I4=10. Without a type, it keeps the type that a "
        "package declares for it, or else is text. Repeat the option for each variable.",
    ),
    click.option(
        "--now",
        metavar="ISO",
        callback=_read_now,
        help="Fix the time that GETDATE() and GETUTCDATE() return, as in 2024-01-31T09:30:00.",
    ),
    locale_option,
)


# An expression may start with a minus, so nothing here has a short option to mistake it for.
TAKES_AN_EXPRESSION = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def read_expression(ctx: click.Context, param: click.Parameter, text: str) -> str:
    if text == "-h":
        click.echo(ctx.get_help())
        ctx.exit()
    return decoded_text(sys.stdin.buffer.read(), None, "standard input") if text == "-" else text


expression_argument = click.argument("source", metavar="EXPR", callback=read_expression)


_COLUMN = re.compile(r"(.+?)(?::\s*(\(?DT_[^:]*))?", re.IGNORECASE | re.DOTALL)


class _ColumnType(NamedValue):
    name = "NAME[:TYPE]"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, SsisType]:
        found = _COLUMN.fullmatch(value) or self.fail(f"write it as {self.name}", param, ctx)
        return found[1].strip(), SsisType.parse(found[2] or "DT_WSTR")

    def name_in(self, text: str) -> str | None:
        return found[1].strip() if (found := _COLUMN.fullmatch(text)) else None


columns_option = click.option(
    "--col",
    "columns",
    type=_ColumnType(),
    multiple=True,
    help="Declare a column, as in Qty:DT_I4. A column without a type is text. Repeat the option "
    "for each column.",
)
