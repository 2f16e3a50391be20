"""What `run`, `exec` and `dtexec` share: their options, and the report of a dry run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from ..connectors import WriteOptions
from ..packages.dtsx.isolation import UnreadableFile
from ..packages.run.dry_run import DryRun
from ..packages.run.options import RunOptions
from .messages import safe_message, say
from .options import option_group
from .package_options import (
    connection_option,
    excel_option,
    format_option,
    path_option,
    refuse_url,
    scripts_option,
    trust_option,
)
from .profiles import profile_options
from .reports import echo_json, echo_lines
from .row_options import reading_options

shared_run_options = option_group(
    path_option,
    connection_option,
    trust_option,
    scripts_option,
    click.option(
        "--run-scripts", is_flag=True, help="Run the package's own scripts, in a sandbox."
    ),
    click.option(
        "--unchecked",
        metavar="COLUMN",
        multiple=True,
        help="Leave this column out of --expect, as for an identity or a load time.",
    ),
    format_option("text", "json"),
    profile_options,
    excel_option,
    reading_options,
)


def run_options(given: dict[str, Any], files: Sequence[Path]) -> RunOptions:
    """From the values of a command's options. No package may replace or delete one of `files`."""
    for name in ("output", "database"):
        refuse_url(given.get(name))
    paths, checkpoints = given.pop("mapped"), not given.pop("no_checkpoints", False)
    if given.pop("replace", False):
        given["writing"] = WriteOptions("replace")
    return RunOptions(paths=paths, checkpoints=checkpoints, named_files=files, **given)


def show_dry_runs(found: Iterable[DryRun | UnreadableFile], form: str, *, is_of_flows: bool) -> int:
    """Print each as it comes, or all as JSON. The exit status is 1 if a file could not be read."""
    records, status = [], 0
    for each in found:
        if isinstance(each, UnreadableFile):
            status = 1
            if is_of_flows or each.is_internal:
                say(each.error.render())
            if is_of_flows:
                continue
            each = DryRun.refused(each.file, each.error)
        records.append(each.record())
        if form != "json":
            echo_lines([*map(safe_message, each.lines()), ""])
    if form == "json":
        for item in (each for record in records for each in record["blockers"] + record["needs"]):
            item |= {name: item[name] and safe_message(item[name]) for name in ("reason", "hint")}
        echo_json(records)
    runnable = sum(record["runnable"] for record in records)
    things = "data flows" if is_of_flows else "packages"
    click.echo(f"{runnable:,} of {len(records):,} {things} can be run", err=True)
    return status
