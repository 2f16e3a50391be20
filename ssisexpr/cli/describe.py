"""The `describe` command."""

from __future__ import annotations

import click

from ..analysis.describe.describer import describe_packages
from ..analysis.page.builder import draw_packages
from ..packages.package import Loader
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


@click.command("describe")
@paths_argument
@format_option("text", "json", "html")
@report_file_option
@click.option(
    "--alone",
    is_flag=True,
    help="Ignore the project's parameter and connection files. Use this in git's textconv, "
    "because git copies an old version away from those files.",
)
@schema_option
@same_server_option
@loader_options
def describe_command(
    paths: tuple[str, ...],
    form: str,
    output: str,
    alone: bool,
    schema: tuple[str, ...],
    same_server: tuple[tuple[str, str], ...],
    loader: Loader,
) -> None:
    """Describe what packages do.

    The description lists their tasks, data flows, connections and variables. PATH is a .dtsx file,
    an .ispac archive, or a folder to search. --format html writes one self-contained web page with
    a summary, diagrams and lineage. The exit status is 1 if a file cannot be read.

    \b
    Example:
      ssisexpr describe examples/nightly --format html -o estate.html
    """
    refuse_text_as(output, "html", "json")
    options = {"alone": alone, "schema": schema, "same_server": same_server, **loader.options}
    with refusal_in_json(form), report_file(output) as write:
        if form == "html":
            page = draw_packages(paths, **options)
            text, unreadable = page.html, page.unreadable
        else:
            found = describe_packages(paths, summary=form == "json", **options)
            unreadable = found.unreadable
            if form == "json":
                text = as_json(found.to_json())
            else:
                text = printable_lines(found.to_text().split("\n"))
        write(text)
    exit_after_unreadable(unreadable)
