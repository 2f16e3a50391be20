"""The `derive` command."""

from __future__ import annotations

import re
from typing import Any

import click

from .. import jobs
from ..errors import UsageError, show
from .row_jobs import by_unique_name, input_argument, job_options, run_expression_job
from .row_options import output_option

_DERIVATION = re.compile(r'\s*(?:\[([^\]]+)\]\s*|([^=<>!"\[\s][^=<>!"]*))=(?!=)(.*)', re.DOTALL)


@click.command("derive", short_help="Add or replace columns.")
@input_argument
@click.argument("derivations", metavar="'NAME = EXPR'...", nargs=-1, required=True)
@output_option
@job_options
def derive_command(address: str, derivations: tuple[str, ...], output: str, **options: Any) -> None:
    """Add or replace columns, as SSIS's Derived Column does.

    Each 'NAME = EXPR' adds a column, or replaces the column with exactly that name. Put NAME in
    brackets if it contains an equals sign. Every expression sees the row as it was read, so it
    cannot use another expression's result.

    INPUT is a file, a sheet (book.xlsx#Sheet), a database table (URL#table), or - for standard
    input.

    \b
    Example:
      ssisexpr derive orders.csv 'Total = Qty * 2' --type Qty=DT_I4
    """
    expressions = by_unique_name(map(_split_derivation, derivations), "column")
    run_expression_job(
        jobs.derive, address, expressions, output, prints_rows=output == "-", **options
    )


def _split_derivation(text: str) -> tuple[str, str]:
    found = _DERIVATION.fullmatch(text)
    if found is None:
        hint = "write 'NAME = EXPR' as one argument, as in 'Total = Qty * 2'"
        raise UsageError(f"{show(text)} names no column", code="no-column-name", hint=hint)
    return found[1] or found[2].strip(), found[3].strip()
