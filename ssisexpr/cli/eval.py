"""The `eval` command."""

import datetime as dt
import shlex
from dataclasses import replace

import click

from ..dtypes.types import STRINGS
from ..errors import CompileError, Diagnostic, show
from ..expression import compile
from ..expression.settings import Setting, read_variables
from ..syntax.display import display
from ..syntax.mistakes import Caution
from .messages import say
from .options import (
    TAKES_AN_EXPRESSION,
    SettingType,
    evaluation_options,
    expression_argument,
)


@click.command("eval", short_help="Evaluate one expression.", context_settings=TAKES_AN_EXPRESSION)
@expression_argument
@click.option(
    "--col",
    "columns",
    type=SettingType(),
    multiple=True,
    help="Give a column and its value, as in Qty:DT_I4=21. Without a type the value is text, "
    "and with a type an empty value is NULL. You can repeat this option.",
)
@click.option(
    "--null",
    "nulls",
    metavar="TEXT",
    multiple=True,
    help="Read a --col value that equals TEXT as NULL. You can repeat this option.",
)
@evaluation_options
@click.option(
    "--typed",
    is_flag=True,
    help="Show the value with its type, as the REPL does, so that NULL looks different from "
    "the text NULL.",
)
@click.option(
    "--explain", is_flag=True, help="Show the type and value of every part of the expression."
)
def eval_command(
    source: str,
    columns: tuple[Setting, ...],
    nulls: tuple[str, ...],
    variables: tuple[Setting, ...],
    now: dt.datetime | None,
    locale: str | None,
    typed: bool,
    explain: bool,
) -> None:
    """Evaluate the expression EXPR and print its value.

    Give - as EXPR to read the expression from standard input. The exit status is 1 if the
    expression is invalid or fails on the values that you give.

    \b
    Example:
      ssisexpr eval 'UPPER(Name) + "!"' --col Name=Ada
    """
    row = {each.name: None if each.text in nulls else each.read(locale) for each in columns}
    types = {each.name: each.type or "DT_WSTR" for each in columns}
    try:
        expression = compile(
            source, types, read_variables(variables, locale), locale or "en-US", now, exact=True
        )
    except CompileError as error:
        advised = [_advised(found, columns, variables) for found in error.diagnostics]
        raise CompileError(source, advised) from None
    for warning in expression.warnings:
        if warning.code != Caution.NULL_CONDITION.code:  # the value shows whether it is NULL
            say(warning.render(source))
    unread = [each.name for each in columns if each.name not in expression.columns]
    for name in unread + expression.unread(each.variable for each in variables):
        say(f"note: the expression does not read {show(name)}")
    if explain:
        explanation = expression.explain(row)
        click.echo(explanation)
        if not explanation.failed:
            return
    value = expression(row)
    if typed:
        click.echo(f"{display(value, expression.type)}  {expression.type}")
    elif isinstance(value, str | bool):
        click.echo(str(value), color=True)  # `color` keeps the text as it is
    else:
        click.echo(display(value, expression.type).removeprefix("0x"))


def _advised(
    found: Diagnostic, columns: tuple[Setting, ...], variables: tuple[Setting, ...]
) -> Diagnostic:
    """The diagnostic, with the option that would also fix it."""
    if found.retype:
        name, target = found.retype
        given = next(each for each in columns if each.name == name)
        if given.type is None or given.type.id in STRINGS:
            option = shlex.quote(f"{name}:{target}={given.text}")
            return replace(
                found, hint=f"give the column a type with --col {option}, or {found.hint}"
            )
    if found.code == "unknown-column" and not columns and not found.edit:
        return replace(found, hint=f"{found.hint}; give a column with --col NAME[:TYPE]=VALUE")
    if found.code == "unknown-variable" and not variables:
        return replace(found, hint="give it with --var NAME[:TYPE]=VALUE")
    return found
