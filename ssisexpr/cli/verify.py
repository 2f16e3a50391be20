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


@click.command("verify", short_help="Check a port to SQL.", context_settings=TAKES_AN_EXPRESSION)
@expression_argument
@click.option("--sql", metavar="SQL", required=True, help="One SQL expression, to do as EXPR does.")
@columns_option
@click.option(
    "--on", metavar="WHERE", help="A PostgreSQL URL, spark or tsql. By default, DuckDB in memory."
)
@click.option("--rows", metavar="INPUT", help="Your own rows, to try too.")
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
    """Find rows on which SQL gives another answer than EXPR does in SSIS. Exits 1 if it finds any.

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
