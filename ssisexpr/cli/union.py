"""The `union` command."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import click

from .. import jobs
from ..connectors import Address, WriteOptions
from ..jobs.options import Place
from .feedback import run_job
from .options import locale_option
from .row_options import fault_options, output_option, reading_options, writing_options


@click.command("union", short_help="Append inputs to one another.")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@output_option
@click.option("--fill", is_flag=True, help="Make a column NULL in the inputs that lack it.")
@fault_options
@locale_option
@reading_options
@writing_options
def union_command(
    inputs: tuple[str, ...], output: str, writing: WriteOptions, **options: Any
) -> None:
    """Append inputs in order and match their columns by name, as SSIS's Union All does.

    A column that an input lacks is an error, unless you give --map or --fill. --map FROM=TO renames
    a column in every input that has it. --map INPUT:FROM=TO applies to that input only, and uses
    its column FROM in place of its own column TO. Rows that are redirected to --errors hold their
    values as text.

    INPUT is a file, a sheet (book.xlsx#Sheet), a database table (URL#table), or - for standard
    input. With a single INPUT, this command converts it to another format.

    \b
    Example:
      ssisexpr union north.csv south.xlsx --map Town=City -o all.parquet
    """
    mappings: dict[Place, dict[str, str]] = {}
    renames = []
    for left, new in writing.renames:
        if (named := _input_before_colon(left, inputs)) is None:
            renames.append((left, new))
        else:
            mappings.setdefault(named, {})[left[len(named) + 1 :]] = new
    options |= {"mappings": mappings, "writing": replace(writing, renames=tuple(renames))}
    run_job(jobs.union, inputs, output, prints_rows=output == "-", **options)


def _input_before_colon(text: str, inputs: tuple[str, ...]) -> str | None:
    """An input and a column can both hold a colon, so the longest start that is an input counts."""
    for start in (text[:at] for at in range(len(text) - 1, 0, -1) if text[at] == ":"):
        if start in inputs or os.path.isfile(Address.parse(start).location):
            return start
    return None
