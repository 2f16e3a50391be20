"""The `run` command."""

from __future__ import annotations

import datetime as dt
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..connectors import ReadOptions, WriteOptions
from ..errors import UsageError, show
from ..expression.settings import Setting
from ..packages import Package, load_package
from ..packages.dtsx.kinds import title_of
from ..packages.dtsx.project import Unreadable
from ..packages.flow import Plan, Supplies, choose_flow, run_flow
from ..packages.flow.plan import flows_called
from ..packages.flow.report import caveats, differences, picture
from .feedback import ProgressBar, note
from .options import Command
from .packages import (
    each_package,
    echo,
    echo_json,
    format_option,
    given_variables,
    package_options,
)
from .row_options import Pair, reading_options, writing_options


def _pairs(option: str, spelling: str, text: str) -> Callable[[Command], Command]:
    def as_mapping(ctx: click.Context, param: click.Parameter, pairs: Any) -> dict[str, str]:
        if len(dict(pairs)) < len(pairs):
            raise click.BadParameter("one name is given twice")
        return dict(pairs)

    return click.option(option, type=Pair(spelling), multiple=True, callback=as_mapping, help=text)


@click.command("run")
@click.argument("paths", metavar="PACKAGE", nargs=-1, required=True)
@click.option("--flow", metavar="NAME", help="Which data flow, if there are several.")
@_pairs("--source", "COMPONENT=INPUT", "The rows of a source or a reference table.")
@_pairs("--dest", "COMPONENT=OUTPUT", "Where a destination's rows go.")
@_pairs("--connection", "NAME=URL", "Your database, in place of a connection manager's.")
@_pairs("--expect", "COMPONENT=INPUT", "Compare a destination with what SSIS wrote there.")
@click.option("--drop", metavar="COMPONENT", multiple=True, help="Discard a destination's rows.")
@click.option("-o", "--output", "folder", metavar="FOLDER", help="Where other destinations go.")
@click.option("--to", metavar="ENDING", default="csv", help="Their format, if not csv: xlsx, ...")
@click.option("--dry-run", is_flag=True, help="Only say what each flow needs, or what stops it.")
@format_option("text", "json")
@package_options
@reading_options
@writing_options
def run_command(
    paths: tuple[str, ...],
    flow: str | None,
    source: dict[str, str],
    dest: dict[str, str],
    connection: dict[str, str],
    expect: dict[str, str],
    drop: tuple[str, ...],
    folder: str | None,
    to: str,
    dry_run: bool,
    form: str,
    variables: tuple[Setting, ...],
    var_file: Path | None,
    now: dt.datetime | None,
    locale: str | None,
    reading: ReadOptions,
    writing: WriteOptions,
) -> None:
    """Run one data flow of a package.

    Nothing is connected to or written because the package says so: only what you name here, and
    files read from beside the package. With --dry-run, PACKAGE may be several files or folders.

    \b
    Example:
      ssisexpr run Load.dtsx --source Orders=orders.xlsx -o out
    """
    values = given_variables(variables, var_file, locale)
    if dry_run:
        sys.exit(_dry_run(each_package(paths, values, now, locale), flow, form))
    if len(paths) > 1 or form != "text":
        message = "several packages and --format are for --dry-run"
        raise UsageError(message, code="dry-run-only", hint="name one package, with no --format")
    if not (ending := to.removeprefix(".")).isalnum():
        raise UsageError(f"{show(to)} is not an ending such as xlsx", code="unknown-format")
    package = load_package(paths[0], values, now, locale)
    said: set[str] = set()

    def notify(remark: str) -> None:
        if remark not in said:
            said.add(remark)
            note(package.masker.message(remark))

    plan = Plan(package, choose_flow(package, flow), notify)
    supplies = Supplies(
        source, dest, connection, expect, drop, folder, f".{ending}", reading, writing, locale
    )
    with ProgressBar(prints_rows="-" in dest.values()) as bar:
        run = run_flow(plan, supplies, bar.update)
    for caveat in caveats(plan):
        notify(caveat)
    echo("\n".join(picture(run, _can_draw())).lstrip(), err=True)
    for comparison in run.comparisons:
        report = "\n".join(differences(comparison, package.masker))
        echo(report, err="-" in dest.values())
    sys.exit(1 if any(found.missing or found.extra for found in run.comparisons) else 0)


def _can_draw() -> bool:
    return (getattr(sys.stderr, "encoding", None) or "").lower().startswith("utf")


def _dry_run(packages: Iterator[Package | Unreadable], flow: str | None, form: str) -> int:
    records, status = [], 0
    for package in packages:
        if isinstance(package, Unreadable):
            status = 1
            echo(package.error.render(), err=True)
            continue
        for task in flows_called(package, flow) if flow else package.flows:
            records.append(_record(Plan(package, task, dry=True)))
    if flow and not records and not status:
        raise UsageError(f"there is no data flow called {show(flow)}", code="which-flow")
    if form == "json":
        echo_json(records)
    else:
        for record in records:
            echo("\n".join(_described(record)) + "\n")
    runnable = sum(record["runnable"] for record in records)
    click.echo(f"{runnable:,} of {len(records):,} data flows can be run", err=True)
    return status


def _record(plan: Plan) -> dict[str, Any]:
    ends = {
        f"{role}s": list(map(asdict, plan.endpoints(role)))
        for role in ("source", "reference", "destination")
    }
    named = (end["connection"] for found in ends.values() for end in found if not end["is_file"])
    return {
        "file": plan.package.file,
        "flow": plan.task.name,
        "place": plan.task.place,
        "runnable": not plan.blockers,
        "disabled": plan.task.disabled,
        "blockers": [
            {"component": b.component.name, "kind": title_of(b.component.kind), "reason": b.reason}
            for b in plan.blockers
        ],
        **ends,
        "connections": sorted(set(filter(None, named))),
        "unknown": plan.context.unknown,
    }


def _described(record: dict[str, Any]) -> Iterator[str]:
    state = "runnable" if record["runnable"] else "not runnable"
    yield f"{record['file']}: {record['place']}: {state}{', disabled' * record['disabled']}"
    for blocker in record["blockers"]:
        yield f'  stopped by "{blocker["component"]}": {blocker["reason"]}'
    for role in ("source", "reference", "destination"):
        for end in record[f"{role}s"]:
            what = [end["file"], end["table"] and f"table {end['table']}"]
            what.append(end["found"] and "found beside the package")
            if end["connection"] and not end["is_file"]:
                what.append(f'connection "{end["connection"]}"')
            details = ", ".join(filter(None, what))
            yield f'  {role} "{end["component"]}" ({end["kind"]})' + (details and f": {details}")
            yield from (
                f"      {line}" for line in (end["query"] or "").splitlines() if line.strip()
            )
    for name, why in record["unknown"].items():
        yield f"  {name} {why}"
