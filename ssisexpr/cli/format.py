"""The `format` command."""

import click

from ..syntax.printer import DEFAULT_WIDTH, format_expression
from .options import (
    TAKES_AN_EXPRESSION,
    expression_argument,
    is_given,
)


@click.command(
    "format",
    short_help="Format an expression so that it is easy to read.",
    context_settings=TAKES_AN_EXPRESSION,
)
@expression_argument
@click.option(
    "--one-line",
    is_flag=True,
    help="Print a single line for pasting back into SSIS. A line break inside text is written "
    "as \\n.",
)
@click.option(
    "--width",
    metavar="N",
    type=click.IntRange(1),
    default=DEFAULT_WIDTH,
    show_default=True,
    help="Aim for lines of at most N characters.",
)
def format_command(source: str, one_line: bool, width: int) -> None:
    """Print the expression EXPR in a readable layout.

    Give - as EXPR to read the expression from standard input. Only the parts that do not fit the
    width are broken across lines. The meaning, your parentheses and your names are kept, and
    formatting the result again changes nothing.

    \b
    Example:
      ssisexpr format --width 30 'isnull(Score)?"none":Score>=90?"A":"B"'
    """
    if one_line and is_given("width"):
        raise click.UsageError("--one-line and --width cannot be given together")
    click.echo(format_expression(source, width=None if one_line else width), color=True)
