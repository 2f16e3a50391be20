"""The commands for leaving SSIS: translate and verify."""

import datetime as dt
import re
import sys
from typing import Any

import click

from ..dtypes import SsisType
from ..expression import Expression, compile
from ..expression.settings import Setting, read_variables
from .groups import NamedValue
from .messages import as_flags, printable, say
from .options import evaluation_options
from .row_options import reading_options
from .single import TAKES_AN_EXPRESSION, read_expression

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


_columns_option = click.option(
    "--col",
    "columns",
    type=_ColumnType(),
    multiple=True,
    help="Declare a column, as in Qty:DT_I4. Without a type it is text. Repeatable.",
)


def _compiled(
    source: str,
    columns: tuple[tuple[str, SsisType], ...],
    variables: tuple[Setting, ...],
    now: dt.datetime | None,
    locale: str | None,
) -> Expression:
    return compile(source, dict(columns), read_variables(variables, locale), locale or "en-US", now)


@click.command("translate", short_help="Translate to SQL.", context_settings=TAKES_AN_EXPRESSION)
@click.argument("source", metavar="EXPR", callback=read_expression)
@click.option(
    "--to", "dialect", metavar="DIALECT", required=True, help="duckdb, postgres, spark or tsql."
)
@_columns_option
@click.option("--guarded", is_flag=True, help="Also fail on the rows that SSIS fails.")
@click.option("--parameters", is_flag=True, help="Write variables as parameters, not as values.")
@evaluation_options
def translate_command(
    source: str, dialect: str, guarded: bool, parameters: bool, **given: Any
) -> None:
    """Print EXPR as SQL that gives SSIS's values."""
    sql = _compiled(source, **given).to_sql(dialect, guarded=guarded, parameters=parameters)
    click.echo(sql, color=True)
    for remark in sql.remarks:
        say(f"note: {remark}")


@click.command("verify", short_help="Check a port to SQL.", context_settings=TAKES_AN_EXPRESSION)
@click.argument("source", metavar="EXPR", callback=read_expression)
@click.option("--sql", metavar="SQL", required=True, help="One SQL expression, to do as EXPR does.")
@_columns_option
@click.option(
    "--on", metavar="WHERE", help="A PostgreSQL URL, spark or tsql. By default, DuckDB in memory."
)
@click.option("--rows", metavar="INPUT", help="Your own rows, to try too.")
@reading_options
@evaluation_options
def verify_command(
    source: str, sql: str, on: str | None, rows: str | None, reading: Any, **given: Any
) -> None:
    """Find rows on which SQL gives another answer than EXPR does in SSIS. Exits 1 if it finds any.

    \b
    Example:
      ssisexpr verify 'Total / Qty' --sql 'Total / Qty' --col Total:DT_I4 --col Qty:DT_I4
    """
    from ..porting.own_rows import read_rows
    from ..porting.verifying import verify
    from .feedback import note

    expression = _compiled(source, **given)
    own = read_rows(rows, expression.columns, reading, note) if rows else None
    verdict = verify(expression, sql, on=on, rows=own)
    for line in str(verdict).splitlines():
        click.echo(printable(as_flags(line) if line.startswith("note") else line))
    sys.exit(1 if verdict.differences else 0)
