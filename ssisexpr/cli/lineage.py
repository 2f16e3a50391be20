"""The `lineage` command."""

from __future__ import annotations

import click

from ..analysis.lineage.result import trace_lineage
from ..errors import UsageError
from ..options import FILE, Option
from ..packages.package import Loader
from .messages import say
from .package_options import (
    format_option,
    loader_options,
    paths_argument,
    refuse_text_as,
    report_file_option,
    same_server_option,
)
from .reports import (
    as_json,
    exit_after_unreadable,
    printable_lines,
    refusal_in_json,
    report_file,
)
from .schema_option import schema_option

_MOST_NOTES = 10


@click.command("lineage")
@paths_argument
@click.option(
    "--column",
    metavar="TABLE.COLUMN",
    help="Trace one column back to its sources, with each expression on the way.",
)
@click.option(
    "--impact",
    metavar="TABLE.COLUMN",
    help="Trace one column forward, to the columns that get its value or whose rows it chooses.",
)
@format_option("text", "json", "openlineage", "xlsx")
@report_file_option
@schema_option
@same_server_option
@loader_options
def lineage_command(
    paths: tuple[str, ...],
    column: str | None,
    impact: str | None,
    form: str,
    output: str,
    schema: tuple[str, ...],
    same_server: tuple[tuple[str, str], ...],
    loader: Loader,
) -> None:
    """Trace where each written column comes from.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. A value is followed through
    components, through SQL, and through the tables and files that these packages fill. Without
    --column or --impact, every written column gets one line. --format xlsx writes a
    source-to-target mapping, and needs -o. The exit status is 1 if a file cannot be read.

    \b
    Examples:
      ssisexpr lineage examples/nightly --column Customer.City
      ssisexpr lineage examples/nightly --format xlsx -o mapping.xlsx
    """
    refuse_text_as(output, "json", "xlsx")
    if form == "xlsx" and output == "-":
        raise UsageError(
            "an Excel workbook must be written to a file",
            code="no-output",
            option=Option("output", FILE),
        )
    with refusal_in_json(form), report_file("-" if form == "xlsx" else output) as write:
        lineage = trace_lineage(paths, schema=schema, same_server=same_server, **loader.options)
        if form == "xlsx":
            lineage.write_xlsx(output, column, impact=impact)
        elif form == "json":
            write(as_json(lineage.columns(column, impact=impact)))
        elif form == "openlineage":
            write(as_json(lineage.to_openlineage(column, impact=impact)))
        else:
            write(printable_lines(lineage.to_text(column, impact=impact).split("\n")))
    notes = lineage.not_followed
    for note in notes[:_MOST_NOTES]:
        say(f"note: not followed: {note}")
    if len(notes) > _MOST_NOTES:
        say(
            f"note: {len(notes) - _MOST_NOTES:,} more parts are not followed; "
            "the describe command lists them all"
        )
    if column is None and impact is None:
        if lineage.hint:
            say(f"note: {lineage.hint}")
        say(lineage.summary)
    exit_after_unreadable(lineage.unreadable)
