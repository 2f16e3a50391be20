"""The `list` command."""

from __future__ import annotations

import csv
import io
import sys
from typing import Any

import click

from ..analysis.listing import list_expressions
from ..connectors.names import counted
from ..errors import show
from ..packages.package import Loader
from .messages import say
from .package_options import format_option, loader_options, paths_argument
from .reports import echo_json, echo_lines, plain_text


@click.command("list")
@paths_argument
@format_option("text", "json", "csv")
@loader_options
def list_command(paths: tuple[str, ...], form: str, loader: Loader) -> None:
    """List every expression in packages.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. Each expression is shown with
    its path in the package, its type and what it reads. An expression that reads no column is also
    shown with its value. The exit status is 1 if a file cannot be read.

    JSON and CSV have the fields file, line, place (the path in the package), kind, expression,
    type, columns, variables, value, disabled and problem. JSON adds has_value, because a value can
    be NULL.

    \b
    Example:
      ssisexpr list Project.ispac --format csv > expressions.csv
    """
    listing = list_expressions(paths, **loader.options)
    for file in listing.unreadable:
        say(file.error.render())
    {"text": _list_as_text, "json": echo_json, "csv": _list_as_csv}[form](listing.expressions)
    expressions = counted(len(listing.expressions), "expression")
    click.echo(f"{expressions} in {counted(listing.packages, 'package')}", err=True)
    sys.exit(1 if listing.unreadable else 0)


def _list_as_text(records: list[dict[str, Any]]) -> None:
    for record in records:
        state = ", disabled" if record["disabled"] else ""
        lines = [f"{record['file']}:{record['line']}: {record['place']} ({record['kind']}{state})"]
        lines += [f"    {line}" for line in record["expression"].strip().splitlines()]
        facts = [record["type"] or "no type"]
        if reads := [*record["columns"], *record["variables"]]:
            facts.append("reads " + ", ".join(reads))
        lines.append("  " + "; ".join(facts))
        if record["has_value"]:
            lines.append(f"  = {show(record['value'], 2000)}")
        elif record["problem"]:
            lines.append(f"  ! {record['problem']}")
        echo_lines([*lines, ""])


def _list_as_csv(records: list[dict[str, Any]]) -> None:
    names = ["file", "line", "place", "kind", "expression", "type", "columns", "variables"]
    names += ["value", "disabled", "problem"]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(names)
    for record in records:
        writer.writerow(_cell(record[name]) for name in names)
    click.echo(text.getvalue().encode(errors="replace"), nl=False)


def _cell(value: Any) -> str:
    if isinstance(value, tuple):
        return "; ".join(value)
    return "" if value is None else plain_text(value)
