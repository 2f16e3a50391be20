"""The commands that evaluate expressions on rows: derive, filter and split."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

import click

from .. import jobs
from ..errors import UsageError, show
from ..expression.settings import Setting, read_variables
from .feedback import run_job
from .messages import say
from .options import evaluation_options, option_group
from .row_options import Pair, fault_options, output_option, reading_options, writing_options

_DERIVATION = re.compile(r'\s*(?:\[([^\]]+)\]\s*|([^=<>!"\[\s][^=<>!"]*))=(?!=)(.*)', re.DOTALL)

_input_argument = click.argument("address", metavar="INPUT")
_job_options = option_group(fault_options, evaluation_options, reading_options, writing_options)


def _run(
    job: Callable[..., jobs.Summary],
    *arguments: Any,
    variables: tuple[Setting, ...],
    **options: Any,
) -> None:
    values = read_variables(variables, options["locale"])
    run_job(job, *arguments, variables=values, warn=say, **options)


@click.command("derive", short_help="Add or replace columns.")
@_input_argument
@click.argument("derivations", metavar="'NAME = EXPR'...", nargs=-1, required=True)
@output_option
@_job_options
def derive_command(address: str, derivations: tuple[str, ...], output: str, **options: Any) -> None:
    """Add or replace columns, as Derived Column does.

    Every expression sees the row as it was read. INPUT is a file, book.xlsx#Sheet, URL#table,
    or - for standard input.

    \b
    Example:
      ssisexpr derive orders.csv 'Total = Qty * 2' --type Qty=DT_I4
    """
    expressions = _named(map(_split_derivation, derivations), "column")
    _run(jobs.derive, address, expressions, output, prints_rows=output == "-", **options)


@click.command("filter", short_help="Keep the rows that meet a condition.")
@_input_argument
@click.argument("condition", metavar="EXPR")
@output_option
@_job_options
def filter_command(address: str, condition: str, output: str, **options: Any) -> None:
    """Keep the rows for which EXPR is TRUE. A NULL condition is an error, as in SSIS.

    INPUT is a file, book.xlsx#Sheet, URL#table, or - for standard input.

    \b
    Example:
      ssisexpr filter orders.csv 'Region == "West"' -o west.xlsx
    """
    _run(jobs.filter, address, condition, output, prints_rows=output == "-", **options)


@click.command("split", short_help="Send each row to the first output whose condition it meets.")
@_input_argument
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
@_job_options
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
    _run(jobs.split, address, _named(cases, "output"), **options)


def _split_derivation(text: str) -> tuple[str, str]:
    found = _DERIVATION.fullmatch(text)
    if found is None:
        hint = "write 'NAME = EXPR' as one argument, as in 'Total = Qty * 2'"
        raise UsageError(f"{show(text)} names no column", code="no-column-name", hint=hint)
    return found[1] or found[2].strip(), found[3].strip()


def _named(pairs: Iterable[tuple[str, str]], noun: str) -> dict[str, str]:
    named: dict[str, str] = {}
    for name, value in pairs:
        if name in named:
            raise UsageError(f"the {noun} {show(name)} is named twice", code=f"duplicate-{noun}")
        named[name] = value
    return named
