"""The `list` command."""

from __future__ import annotations

import csv
import io
import sys
from typing import Any

import click

from ..connectors.names import counted
from ..errors import show
from ..packages import Package, PackageExpression
from ..packages.dtsx.isolation import Unreadable
from ..packages.package import Loader
from ..packages.variables.analysis import masked
from .messages import say
from .package_options import format_option, loader_options, paths_argument
from .reports import echo_json, echo_lines, plain_text


@click.command("list")
@paths_argument
@format_option("text", "json", "csv")
@loader_options
def list_command(paths: tuple[str, ...], form: str, loader: Loader) -> None:
    """List every expression in packages.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. An expression that reads no
    column is shown with its value. Passwords and keys are masked, unless --reveal is given.
    """
    records: dict[object, dict[str, Any]] = {}
    read = unreadable = 0
    for found in loader.each(paths, _records):
        if isinstance(found, Unreadable):
            unreadable += 1
            say(found.error.render())
            continue
        read += 1
        for record, is_shared in found:
            # A project's connections are listed once, not with each of its packages.
            key = (record["file"], record["place"]) if is_shared else len(records)
            records.setdefault(key, record)
    {"text": _list_as_text, "json": echo_json, "csv": _list_as_csv}[form](list(records.values()))
    click.echo(f"{counted(len(records), 'expression')} in {counted(read, 'package')}", err=True)
    sys.exit(1 if unreadable else 0)


def _records(package: Package) -> list[tuple[dict[str, Any], bool]]:
    """Each with whether it comes from a file of the project."""
    return [(_record(each, package), each.file != package.file) for each in package.expressions]


def _record(listed: PackageExpression, package: Package) -> dict[str, Any]:
    analysis = listed.analysis
    value = analysis.value.shown if analysis.value else None
    error = analysis.problem(package.masker) if analysis.diagnostics else analysis.failure
    problems = [masked(error, package.masker, secret=analysis.is_secret).message] if error else []
    problems += [f"{name} {why}" for name, why in analysis.unknown.items()]
    return {
        "file": listed.file,
        "line": listed.line,
        "place": listed.place,
        "kind": listed.kind,
        "expression": listed.text,
        "type": listed.type and str(listed.type),
        "columns": listed.columns,
        "variables": listed.variables,
        "has_value": analysis.value is not None,
        "value": package.masker.text(value) if isinstance(value, str) else value,
        "disabled": listed.disabled,
        "problem": package.masker.message(problems[0]) if problems else None,
    }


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
        cells = (record[name] for name in names)
        writer.writerow(
            "; ".join(cell) if isinstance(cell, tuple) else "" if cell is None else plain_text(cell)
            for cell in cells
        )
    click.echo(text.getvalue().encode(errors="replace"), nl=False)
