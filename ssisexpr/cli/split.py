"""The `split` command."""

from __future__ import annotations

from typing import Any

import click

from .. import jobs
from .row_jobs import by_unique_name, input_argument, job_options, run_expression_job
from .row_options import Pair


@click.command("split", short_help="Send each row to the first output whose condition it meets.")
@input_argument
@click.option(
    "--case",
    "cases",
    nargs=2,
    metavar="NAME EXPR",
    multiple=True,
    required=True,
    help="An output and its condition. Repeatable; the first that is TRUE takes the row.",
)
@click.option("--default", metavar="NAME", default="Default", help="The output of the other rows.")
@click.option(
    "--dest", "given", type=Pair("NAME=OUTPUT"), multiple=True, help="Where one output goes."
)
@click.option("--drop", metavar="NAME", multiple=True, help="Discard an output.")
@click.option("-o", "--output", metavar="FOLDER", help="Where the other outputs go.")
@click.option("--to", metavar="ENDING", help="Their format, if not csv: xlsx, ...")
@job_options
def split_command(
    address: str,
    cases: tuple[tuple[str, str], ...],
    given: tuple[tuple[str, str], ...],
    **options: Any,
) -> None:
    """Send each row to one output, as Conditional Split does.

    INPUT is a file, book.xlsx#Sheet, URL#table, or - for standard input.

    \b
    Example:
      ssisexpr split orders.csv --case West 'Region == "West"' --default Rest -o out
    """
    destinations = dict(given)
    options |= {"destinations": destinations, "prints_rows": "-" in destinations.values()}
    run_expression_job(jobs.split, address, by_unique_name(cases, "output"), **options)
