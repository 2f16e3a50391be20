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
    help="Define an output and its condition. Repeat this option for each output, in order.",
)
@click.option(
    "--default",
    metavar="NAME",
    default="Default",
    help="Name the output for rows that meet no condition. Without this option it is called "
    "Default.",
)
@click.option(
    "--dest",
    "given",
    type=Pair("NAME=OUTPUT"),
    multiple=True,
    help="Send one output to a file, sheet or table, or to standard output with -. You can "
    "repeat this option.",
)
@click.option(
    "--drop",
    metavar="NAME",
    multiple=True,
    help="Discard an output's rows. You can repeat this option.",
)
@click.option(
    "-o", "--output", metavar="FOLDER", help="Write each remaining output to FOLDER/NAME.csv."
)
@click.option(
    "--to",
    metavar="ENDING",
    help="Write the files in FOLDER with this extension instead of csv, such as xlsx or parquet.",
)
@job_options
def split_command(
    address: str,
    cases: tuple[tuple[str, str], ...],
    given: tuple[tuple[str, str], ...],
    **options: Any,
) -> None:
    """Send each row to one output, as SSIS's Conditional Split does.

    A row goes to the first --case that is TRUE, or else to the default output. Every output must be
    covered by --dest, --drop or -o, so that no row is lost by accident.

    INPUT is a file, a sheet (book.xlsx#Sheet), a database table (URL#table), or - for standard
    input.

    \b
    Example:
      ssisexpr split orders.csv --case West 'Region == "West"' --default Rest -o out
    """
    destinations = dict(given)
    options |= {"destinations": destinations, "prints_rows": "-" in destinations.values()}
    run_expression_job(jobs.split, address, by_unique_name(cases, "output"), **options)
