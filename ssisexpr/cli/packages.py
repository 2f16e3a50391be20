"""The `list` and `check` commands."""

from __future__ import annotations

import csv
import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from .. import __version__
from ..connectors.names import counted
from ..errors import show
from ..packages import Package, PackageExpression
from ..packages.dtsx.project import Unreadable
from ..packages.expressions.analysis import masked
from ..packages.inspection.checks import Finding, check_package, check_unreadable
from ..packages.package import Loader
from .messages import as_flags, say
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
    for package in loader.each(paths):
        if isinstance(package, Unreadable):
            unreadable += 1
            say(package.error.render())
            continue
        read += 1
        for listed in package.expressions:
            # A project's connections are listed once, not with each of its packages.
            shared = listed.file != package.file
            key = (listed.file, listed.place) if shared else len(records)
            records.setdefault(key, _record(listed, package))
    {"text": _list_as_text, "json": echo_json, "csv": _list_as_csv}[form](list(records.values()))
    click.echo(f"{counted(len(records), 'expression')} in {counted(read, 'package')}", err=True)
    sys.exit(1 if unreadable else 0)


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


@click.command("check")
@paths_argument
@format_option("text", "json", "sarif")
@loader_options
def check_command(paths: tuple[str, ...], form: str, loader: Loader) -> None:
    """Find what is broken or risky in packages' expressions.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. The exit status is 1 if there
    is an error, or a package that cannot be read.
    """
    findings: dict[Finding, None] = {}
    read = unreadable = 0
    for package in loader.each(paths):
        if isinstance(package, Unreadable):
            unreadable += 1
            findings[check_unreadable(package)] = None
        else:
            read += 1
            findings |= dict.fromkeys(map(_with_flags, check_package(package)))
    if form == "text":
        for finding in findings:
            echo_lines([*finding.render().split("\n"), ""])
    else:
        echo_json(list(map(_as_json, findings)) if form == "json" else _as_sarif(list(findings)))
    errors = sum(finding.diagnostic.severity == "error" for finding in findings)
    counts = f"{counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}"
    unread = f"; {counted(unreadable, 'file')} could not be read" if unreadable else ""
    click.echo(f"{counts} in {counted(read, 'package')}{unread}", err=True)
    sys.exit(1 if errors or unreadable else 0)


def _with_flags(finding: Finding) -> Finding:
    found = finding.diagnostic
    return replace(finding, diagnostic=replace(found, hint=found.hint and as_flags(found.hint)))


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
