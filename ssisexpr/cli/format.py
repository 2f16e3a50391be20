"""The `format` command."""

import click

from ..syntax.printer import DEFAULT_WIDTH, format_expression
from .options import (
    TAKES_AN_EXPRESSION,
    expression_argument,
    is_given,
)


@click.command("format", short_help="Lay an expression out.", context_settings=TAKES_AN_EXPRESSION)
@expression_argument
@click.option("--one-line", is_flag=True, help="Write one line, for pasting back into SSIS.")
@click.option(
    "--width",
    metavar="N",
    type=click.IntRange(1),
    default=DEFAULT_WIDTH,
    show_default=True,
    help="The width to aim for.",
)
def format_command(source: str, one_line: bool, width: int) -> None:
    """Print EXPR in a readable layout, or with - the expression on standard input."""
    if one_line and is_given("width"):
        raise click.UsageError("--one-line and --width cannot be given together")
    click.echo(format_expression(source, width=None if one_line else width), color=True)
