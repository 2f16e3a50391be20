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
    """Keep the rows for which EXPR is TRUE. A NULL condition is an error, as in SSIS.

    INPUT is a file, book.xlsx#Sheet, URL#table, or - for standard input.

    \b
    Example:
      ssisexpr filter orders.csv 'Region == "West"' -o west.xlsx
    """
    run_expression_job(
        jobs.filter, address, condition, output, prints_rows=output == "-", **options
    )
