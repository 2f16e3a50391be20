"""The `list` and `check` commands, and what they share with `run`."""

from __future__ import annotations

import csv
import datetime as dt
import io
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from .. import __version__
from ..connectors.names import counted
from ..connectors.variable_file import read_variable_file
from ..errors import show
from ..expression.settings import Setting, read_variables
from ..packages.dtsx.project import Unreadable
from ..packages.inspection.checks import Finding, check_package, check_unreadable
from ..packages.package import Package, PackageExpression, load_packages, refuse_unknown_variables
from .options import Command, evaluation_options, option_group

package_options = option_group(
    evaluation_options,
    click.option(
        "--var-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Set variables from a JSON object, or from lines of NAME=VALUE.",
    ),
)
paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)


def format_option(*formats: str) -> Callable[[Command], Command]:
    return click.option("--format", "form", type=click.Choice(formats), default="text")


def given_variables(
    variables: tuple[Setting, ...], var_file: Path | None, locale: str | None
) -> dict[str, Any]:
    """The values of `--var-file`, and over them those of `--var`."""
    from_file = read_variable_file(var_file, locale) if var_file else {}
    return from_file | read_variables(variables, locale)


def each_package(
    paths: Sequence[str], values: dict[str, Any], now: dt.datetime | None, locale: str | None
) -> Iterator[Package | Unreadable]:
    """The packages under `paths`. A variable that is given must be in at least one of them."""
    unused, declared, any_read = set(values), set[str](), False
    for path in paths:
        for package in load_packages(path, values, now, locale):
            if isinstance(package, Package) and unused:
                any_read = True
                unused -= package.overridden
                declared |= {variable.name for variable in package.declared()}
            yield package
    if any_read:
        refuse_unknown_variables(unused, declared, " or ".join(paths))


def echo(text: str, *, err: bool = False) -> None:
    """Print text from a package, which must not be able to send commands to the terminal."""
    click.echo("".join(c if c.isprintable() or c in "\n\t" else " " for c in text), err=err)


def echo_json(content: Any) -> None:
    click.echo(json.dumps(content, indent=2, default=_plain))


def _plain(value: Any) -> str:
    if isinstance(value, bytes):
        return value.hex().upper()
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


@click.command("list")
@paths_argument
@format_option("text", "json", "csv")
@package_options
def list_command(
    paths: tuple[str, ...],
    form: str,
    variables: tuple[Setting, ...],
    var_file: Path | None,
    now: dt.datetime | None,
    locale: str | None,
) -> None:
    """List every expression in packages.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. An expression that reads no
    column is shown with its value. Passwords and keys are masked.
    """
    records: dict[object, dict[str, Any]] = {}
    read = unreadable = 0
    for package in each_package(paths, given_variables(variables, var_file, locale), now, locale):
        if isinstance(package, Unreadable):
            unreadable += 1
            echo(package.error.render(), err=True)
            continue
        read += 1
        for listed in package.expressions:
            # A project's connections are listed once, not with each of its packages.
            shared = listed.analysis.site in package.shared_sites
            key = (listed.file, listed.place) if shared else len(records)
            records.setdefault(key, _record(listed, package))
    {"text": _list_as_text, "json": echo_json, "csv": _list_as_csv}[form](list(records.values()))
    click.echo(f"{counted(len(records), 'expression')} in {counted(read, 'package')}", err=True)
    sys.exit(1 if unreadable else 0)


def _record(listed: PackageExpression, package: Package) -> dict[str, Any]:
    analysis = listed.analysis
    value = analysis.value.shown if analysis.value else None
    problems = [found.message for found in analysis.diagnostics]
    problems += [analysis.failure.message] if analysis.failure else []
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
        echo("\n".join(lines) + "\n")


def _list_as_csv(records: list[dict[str, Any]]) -> None:
    names = ["file", "line", "place", "kind", "expression", "type", "columns", "variables"]
    names += ["value", "disabled", "problem"]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(names)
    for record in records:
        cells = (record[name] for name in names)
        writer.writerow(
            "; ".join(cell) if isinstance(cell, tuple) else "" if cell is None else _plain(cell)
            for cell in cells
        )
    click.echo(text.getvalue().encode(errors="replace"), nl=False)


@click.command("check")
@paths_argument
@format_option("text", "json", "sarif")
@package_options
def check_command(
    paths: tuple[str, ...],
    form: str,
    variables: tuple[Setting, ...],
    var_file: Path | None,
    now: dt.datetime | None,
    locale: str | None,
) -> None:
    """Find what is broken or risky in packages' expressions.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. The exit status is 1 if there
    is an error, or a package that cannot be read.
    """
    findings: dict[Finding, None] = {}
    read = unreadable = 0
    for package in each_package(paths, given_variables(variables, var_file, locale), now, locale):
        if isinstance(package, Unreadable):
            unreadable += 1
            findings[check_unreadable(package)] = None
        else:
            read += 1
            findings |= dict.fromkeys(check_package(package))
    if form == "text":
        for finding in findings:
            echo(finding.render() + "\n")
    else:
        echo_json(list(map(_as_json, findings)) if form == "json" else _as_sarif(list(findings)))
    errors = sum(finding.diagnostic.severity == "error" for finding in findings)
    counts = f"{counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}"
    unread = f"; {counted(unreadable, 'file')} could not be read" if unreadable else ""
    click.echo(f"{counts} in {counted(read, 'package')}{unread}", err=True)
    sys.exit(1 if errors or unreadable else 0)


def _as_json(finding: Finding) -> dict[str, Any]:
    found = finding.diagnostic
    return {
        "severity": found.severity,
        "code": found.code,
        "message": found.message,
        "file": finding.file,
        "line": finding.line,
        "place": finding.place or None,
        "expression": finding.source or None,
        "span": found.span if finding.source else None,
        "hint": found.hint,
        "ssis_code": found.ssis_code and f"0x{found.ssis_code:08X}",
    }


def _as_sarif(findings: list[Finding]) -> dict[str, Any]:
    def result(finding: Finding) -> dict[str, Any]:
        found, path = finding.diagnostic, Path(finding.file)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
        location: dict[str, Any] = {
            "physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": finding.line},
            }
        }
        if finding.place:
            location["logicalLocations"] = [{"fullyQualifiedName": finding.place}]
        return {
            "ruleId": found.code,
            "level": found.severity,
            "message": {"text": found.message + (f"\nhint: {found.hint}" if found.hint else "")},
            "locations": [location],
        }

    rules = [{"id": code} for code in sorted({finding.diagnostic.code for finding in findings})]
    driver = {"name": "ssisexpr", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": list(map(result, findings))}],
    }
