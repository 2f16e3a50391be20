"""The `run` command."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import click

from ..errors import UsageError, show
from ..packages.dataflow.plan import flows_called
from ..packages.dtsx.isolation import UnreadableFile
from ..packages.package import Loader, Package
from ..packages.resources.events import Listener
from ..packages.run import flow_report
from ..packages.run.dry_run import DryRun
from ..packages.run.options import RunOptions
from ..packages.run.single_flow import FlowResult, run_flow
from ..packages.scripting.compiler import ScriptCompiler
from ..packages.scripting.replacements import Replacements
from .feedback import ProgressBar, note
from .messages import safe_message
from .package_options import (
    loader_options,
    packages_argument,
    pairs_option,
)
from .profiles import ProfiledCommand, named_files
from .reports import echo_json, echo_lines, json_value, refusal_in_json
from .row_options import writing_options
from .run_support import run_options, shared_run_options, show_dry_runs


@click.command("run", cls=ProfiledCommand)
@packages_argument("packages", "PACKAGE")
@click.option(
    "--flow",
    metavar="NAME",
    help="Choose the data flow by its name or its path in the package, if there are several.",
)
@pairs_option(
    "--source",
    "sources",
    "COMPONENT=INPUT",
    "Supply the rows of a source, or the reference table of a Lookup, a Slowly "
    "Changing Dimension or a term component. A name with * or ? reads several files "
    "in turn. For a source with several outputs, write COMPONENT.OUTPUT.",
)
@pairs_option(
    "--dest",
    "destinations",
    "COMPONENT=OUTPUT",
    "Write a destination's rows here, under their mapped column names. A "
    "destination that maps no column gets every column.",
)
@click.option("--drop", metavar="COMPONENT", multiple=True, help="Discard a destination's rows.")
@click.option(
    "-o",
    "--output",
    metavar="FOLDER",
    help="Write every other destination to a file in this folder, named after the component.",
)
@click.option(
    "--to",
    metavar="ENDING",
    default="csv",
    help="Write the files under --output in this format, such as csv (the default), "
    "parquet or xlsx. With ssis, a Flat File Destination writes its own file name "
    "and format.",
)
@pairs_option(
    "--expect",
    "expect",
    "COMPONENT=INPUT",
    "Compare a destination's rows with those that SSIS wrote, and exit with status "
    "1 if they differ.",
)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Run nothing, and report what each flow needs or what stops it. PACKAGE may "
    "then be several files or folders.",
)
@shared_run_options
@writing_options
@loader_options
def run_command(
    packages: tuple[str, ...],
    flow: str | None,
    dry_run: bool,
    form: str,
    loader: Loader,
    **given: Any,
) -> None:
    """Run one data flow of a package.

    The flow uses only the files and databases that you name here, and files that it reads from
    beside the package. Its outputs appear together or not at all. INPUT and OUTPUT are each a file,
    or a database URL with a table.

    The JSON report has succeeded, components, variables, comparisons and notes, or else error. In a
    dry run, each flow has flow, runnable, blockers, needs, sources, references, destinations,
    connections and unknown.

    \b
    Example:
      ssisexpr run Load.dtsx --source Orders=orders.xlsx -o out
    """
    with refusal_in_json(form):
        options = run_options(given, named_files(click.get_current_context()))
        if dry_run:
            sys.exit(_dry_run(packages, loader, flow, options, form))
        prints_rows = "-" in options.destinations.values()
        if len(packages) > 1:
            hint = "name one package, or add --dry-run"
            raise UsageError("a run takes one package", code="dry-run-only", hint=hint)
        if prints_rows and form == "json":
            message = "rows and the JSON report cannot both go to standard output"
            raise UsageError(message, code="duplicate-output")
        package = loader.one(packages[0])
        with ProgressBar(prints_rows=prints_rows) as bar:
            result = run_flow(package, flow, options, _Showing(bar))
    if form == "json":
        echo_json(_as_json(result, package))
    else:
        _show(result, package, prints_rows=prints_rows)
    sys.exit(0 if result.matches else 1)


class _Showing(Listener):
    def __init__(self, bar: ProgressBar) -> None:
        self._bar = bar

    def progress(self, source: str, rows: int, fraction: float | None) -> None:
        self._bar.update(source, rows, fraction)


def _show(result: FlowResult, package: Package, *, prints_rows: bool) -> None:
    can_draw = (getattr(sys.stderr, "encoding", None) or "").lower().startswith("utf")
    lines = list(flow_report.picture(result.streamed, can_draw))[1:]
    echo_lines(map(package.masker.message, lines), err=True)
    for comparison in result.comparisons:
        echo_lines(flow_report.differences(comparison, package.masker), err=prints_rows)
    for remark in result.notes:
        note(remark)


def _as_json(result: FlowResult, package: Package) -> dict[str, Any]:
    task = result.streamed.plan.task
    return {
        "succeeded": result.matches,
        "file": package.file,
        "flow": task.name,
        "place": task.place,
        "components": flow_report.component_records(result.streamed),
        "variables": {name: json_value(value) for name, value in result.shown_variables.items()},
        "comparisons": [
            flow_report.comparison_record(c, package.masker) for c in result.comparisons
        ],
        "notes": [safe_message(remark) for remark in result.notes],
    }


def _dry_run(
    paths: tuple[str, ...], loader: Loader, flow: str | None, options: RunOptions, form: str
) -> int:
    replacements, compiler = Replacements(options.scripts), ScriptCompiler()

    def check(package: Package) -> list[DryRun]:
        tasks = flows_called(package.saved, flow) if flow else package.saved.flows
        is_alone = len(tasks) == 1 and paths == (package.file,)
        return [
            DryRun.of_flow(package, t, options, replacements, is_alone=is_alone, compiler=compiler)
            for t in tasks
        ]

    def dry_runs() -> Iterator[DryRun | UnreadableFile]:
        is_empty = True
        for found in loader.each(paths, check, judges_call=True):
            is_empty = is_empty and not found
            yield from [found] if isinstance(found, UnreadableFile) else found
        if flow and is_empty:
            raise UsageError(f"there is no data flow called {show(flow)}", code="which-flow")

    with closing(compiler):
        return show_dry_runs(dry_runs(), form, is_of_flows=True)
