"""The `describe`, `lineage` and `diff` commands."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from ..analysis.describe.result import describe_packages
from ..analysis.diff.result import diff_packages
from ..analysis.lineage.result import trace_lineage
from ..analysis.page.result import draw_packages
from ..connectors import Outputs
from ..connectors.names import counted
from ..errors import UsageError
from ..packages.dtsx.isolation import Unreadable
from ..packages.package import Loader
from .messages import say
from .package_options import (
    format_option,
    loader_options,
    packages_argument,
    paths_argument,
    refuse_url,
)
from .reports import as_json, echo_json, echo_lines, printable_lines, refusal_in_json

_MOST_NOTES = 10


@click.command("describe")
@paths_argument
@format_option("text", "json", "html")
@click.option("-o", "--output", metavar="FILE", default="-", help="Write to a file.")
@click.option("--alone", is_flag=True, help="Read no project's files, as git's textconv needs.")
@loader_options
def describe_command(
    paths: tuple[str, ...], form: str, output: str, alone: bool, loader: Loader
) -> None:
    """Say what packages do: their tasks, data flows, connections and variables.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. --format html draws them all in
    one page, which needs no network.
    """
    if output.lower().endswith((".dtsx", ".ispac", ".conmgr", ".params")):
        raise UsageError(f"{output} is named as a file of a project", code="bad-option")
    with refusal_in_json(form), Outputs() as outputs:
        refuse_url(output)
        file = outputs.open_file(output)
        if form == "html":
            page = draw_packages(paths, alone=alone, **loader.options)
            text, unreadable = page.html, page.unreadable
        else:
            found = describe_packages(paths, alone=alone, **loader.options)
            unreadable = found.unreadable
            if form == "json":
                text = as_json(found.to_json())
            else:
                text = printable_lines(found.to_text().split("\n"))
        file.write((text and text + "\n").encode(errors="backslashreplace"))
    _exit_after(unreadable)


@click.command("lineage")
@paths_argument
@click.option("--column", metavar="TABLE.COLUMN", help="Show the way back from one column.")
@click.option("--impact", metavar="TABLE.COLUMN", help="Show the way forward from one column.")
@format_option("text", "json", "openlineage")
@loader_options
def lineage_command(
    paths: tuple[str, ...], column: str | None, impact: str | None, form: str, loader: Loader
) -> None:
    """Say where each column that packages write comes from.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. A value is followed through
    components, through SQL, and through the tables and files that these packages fill.
    """
    with refusal_in_json(form):
        lineage = trace_lineage(paths, **loader.options)
        if form == "json":
            echo_json(lineage.columns(column, impact=impact))
        elif form == "openlineage":
            echo_json(lineage.to_openlineage(column, impact=impact))
        elif text := lineage.to_text(column, impact=impact):
            echo_lines(text.split("\n"))
    notes = lineage.not_followed
    for note in notes[:_MOST_NOTES]:
        say(f"note: not followed: {note}")
    if len(notes) > _MOST_NOTES:
        say(f"note: {len(notes) - _MOST_NOTES:,} more are not followed; describe lists them all")
    if column is None and impact is None:
        say(lineage.summary)
    _exit_after(lineage.unreadable)


@click.command("diff")
@packages_argument("old", "OLD", 1)
@packages_argument("new", "NEW", 1)
@format_option("text", "json")
@loader_options
def diff_command(old: str, new: str, form: str, loader: Loader) -> None:
    """Say what changed between two packages, archives or folders.

    Layout, ids, version stamps and order in the file do not count. The exit status is 1 if
    anything changed.
    """
    with refusal_in_json(form):
        difference = diff_packages(old, new, **loader.options)
    if form == "json":
        echo_json(difference.to_json())
    elif difference:
        echo_lines(difference.to_text().split("\n"))
    for error in difference.internal_errors:
        say(error.render())
    say(counted(len(difference.changes), "change"))
    sys.exit(1 if difference else 0)


def _exit_after(unreadable: Sequence[Unreadable]) -> None:
    for file in unreadable:
        say(file.error.render())
    sys.exit(1 if unreadable else 0)
