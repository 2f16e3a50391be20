"""The `verify` command."""

import datetime as dt
import sys
from dataclasses import replace

import click

from ..connectors import Address, ReadOptions
from ..dtypes import SsisType
from ..expression import compile
from ..expression.settings import Setting, read_variables
from ..jobs.options import refuse_unused
from .feedback import note
from .messages import safe_message
from .options import (
    TAKES_AN_EXPRESSION,
    columns_option,
    evaluation_options,
    expression_argument,
)
from .reports import echo_lines
from .row_options import reading_options


@click.command(
    "verify",
    short_help="Check your SQL against an expression.",
    context_settings=TAKES_AN_EXPRESSION,
)
@expression_argument
@click.option(
    "--sql",
    metavar="SQL",
    required=True,
    help="Check this SQL expression, which must read no table.",
)
@columns_option
@click.option(
    "--on",
    metavar="WHERE",
    help="Run the SQL on a postgresql:// URL (which needs psycopg), on a local Spark session "
    "(spark) or on the embedded database (tsql). The default is DuckDB in memory.",
)
@click.option("--rows", metavar="INPUT", help="Also try the rows of this file or table.")
@reading_options
@evaluation_options
def verify_command(
    source: str,
    sql: str,
    columns: tuple[tuple[str, SsisType], ...],
    on: str | None,
    rows: str | None,
    reading: ReadOptions,
    variables: tuple[Setting, ...],
    now: dt.datetime | None,
    locale: str | None,
) -> None:
    """Find rows on which your SQL differs from an SSIS expression.

    It runs EXPR and the SQL on up to 2,000 generated edge cases, and shows the simplest row for
    each kind of difference. The exit status is 1 if there is any difference.

    \b
    Example:
      ssisexpr verify 'Total / Qty' --sql 'Total / Qty' --col Total:DT_I4 --col Qty:DT_I4
    """
    from ..porting.own_rows import read_rows
    from ..porting.verifying import verify

    refuse_unused(reading, [Address.parse(rows)] if rows else [])
    values = read_variables(variables, locale)
    expression = compile(source, dict(columns), values, locale or "en-US", now)
    own = read_rows(rows, expression.columns, reading, note) if rows else None
    verdict = verify(expression, sql, on=on, rows=own)
    verdict = replace(verdict, notes=[safe_message(remark) for remark in verdict.notes])
    echo_lines(str(verdict).splitlines())
    sys.exit(1 if verdict.differences else 0)
