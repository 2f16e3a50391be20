"""The `filter` command."""

from __future__ import annotations

from typing import Any

import click

from .. import jobs
from .row_jobs import input_argument, job_options, run_expression_job
from .row_options import output_option


@click.command("filter", short_help="Keep the rows that meet a condition.")
@input_argument
@click.argument("condition", metavar="EXPR")
@output_option
@job_options
def filter_command(address: str, condition: str, output: str, **options: Any) -> None:
    """Keep the rows for which the condition EXPR is TRUE.

    As in SSIS, a NULL condition is an error. Guard against it with ISNULL, or give --on-error
    ignore to count it as FALSE.

    INPUT is a file, a sheet (book.xlsx#Sheet), a database table (URL#table), or - for standard
    input.

    \b
    Example:
      ssisexpr filter orders.csv 'Region == "West"' -o west.xlsx
    """
    run_expression_job(
        jobs.filter, address, condition, output, prints_rows=output == "-", **options
    )
