"""Runs one data flow by itself, on the rows that the user gives. It is all or nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...connectors import Address, Notify, Outputs, find_column
from ...connectors.embedded.urls import is_embedded
from ...connectors.names import listed
from ...dtypes.locales import find_locale
from ...dtypes.times import plainest
from ...errors import Error, UsageError, show
from ...jobs.options import refuse_unused
from ...options import FOLDER, OUTPUT, Option
from ..controlflow.tasks.step import assigning_tasks, read_step
from ..dataflow.plan import Plan, choose_flow, plan_flow
from ..dataflow.streaming import Streamed, naming, stream
from ..dtsx.kinds import title_of
from ..resources.databases.staged_session import GivenDatabases
from ..resources.databases.table_identity import Route, TableUses
from ..resources.datasets.database import Query
from ..resources.environment import Environment
from ..resources.events import Listener
from ..resources.files.file_system import Files
from ..resources.files.protected import SparedFiles
from ..scripting.replacements import Functions
from ..variables.analysis import masked
from ..variables.loaded_package import LoadedPackage
from ..variables.store import Variables
from .comparison import Comparison
from .options import FlowOptions, by_known_names, reading_of_own_files
from .overrides import Diversion


@dataclass(frozen=True, eq=False)
class FlowResult(Mapping[str, pa.Table]):
    """What a run did. It maps each destination that was sent nowhere else to its rows."""

    tables: Mapping[str, pa.Table]
    variables: Mapping[str, Any]  # after the run
    shown_variables: Mapping[str, Any]  # the same, with secrets masked
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...]
    streamed: Streamed

    def __repr__(self) -> str:
        kept = ", ".join(f"{name}: {len(rows):,} rows" for name, rows in self.items())
        return f"<FlowResult {self.streamed.plan.task.name}{kept and f' ({kept})'}>"

    def __getitem__(self, name: str) -> pa.Table:
        if (found := find_column(str(name), self.tables)) is None:
            raise KeyError(f"{name}; the rows kept are those of {listed(list(self)) or 'none'}")
        return self.tables[found]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def matches(self) -> bool:
        """Whether every destination under `expect` has just the rows that were expected."""
        return not any(found.differs for found in self.comparisons)


class _Noting(Listener):
    """Keeps each note once, and passes all events on."""

    def __init__(self, listener: Listener) -> None:
        self.notes: dict[str, None] = {}
        self._listener = listener

    def note(self, remark: str) -> None:
        if remark not in self.notes:
            self.notes[remark] = None
            self._listener.note(remark)

    def read(self, source: str, rows: Any) -> None:
        self._listener.read(source, rows)

    def progress(self, source: str, rows: int, fraction: float | None) -> None:
        self._listener.progress(source, rows, fraction)


def run_flow(
    package: LoadedPackage, flow: str | None, options: FlowOptions, listener: Listener | None = None
) -> FlowResult:
    """The outputs appear together, and only if all of the flow succeeds."""
    noting = _Noting(listener or Listener())
    try:
        return _run(package, flow, options, noting)
    except Error as error:
        shown = masked(error, package.masker)
        for remark in noting.notes:  # one of them may be the cause
            shown.add_note(f"note: {remark}")
        raise shown from error.__cause__


def _run(
    package: LoadedPackage, flow: str | None, options: FlowOptions, listener: _Noting
) -> FlowResult:
    task = choose_flow(package.saved, flow)
    functions, variables = Functions(options.scripts), Variables(package)
    functions.refuse_strangers(package)
    plan = plan_flow(variables, task, functions.find)
    plan.refuse()
    options = _in_the_flows_names(plan, options)
    folder = None if options.output is None else Path(options.output)
    with (
        Outputs(replace(options.writing, as_ssis=True), listener.note) as outputs,
        ExitStack() as cleanup,
    ):

        def note(remark: str) -> None:
            listener.note(package.masker.message(remark))

        # Reading a table's name loads sqlglot, which a run from files has no use for.
        tables = cache(lambda: [dataset.table for dataset in plan.datasets])
        inputs = _inputs(options)
        reading = reading_of_own_files(options.reading, inputs)
        databases = GivenDatabases(
            options.connections, tables, reading, options.reading, outputs, note, options.trust_sql
        )
        spared = SparedFiles.of_package(package)
        spared.add([*inputs, options.scripts, *options.connections.values(), *options.named_files])
        spared.add(each for each in options.destinations.values() if "://" in os.fspath(each))
        files = Files(package.project, options.paths, folder, spared, note=note)
        environment = Environment(
            *(task, variables, files, databases, functions, listener),
            *(reading, outputs, cleanup, options.sources, options.reading),
        )
        diversion = Diversion(plan, options, environment, databases)
        _refuse_merging(plan, options, diversion, note)
        _refuse_what_lacks(plan, environment, diversion)
        streamed = stream(plan, replace(environment, divert=diversion))
        comparisons = tuple(expectation.compare() for expectation in diversion.expectations)
        files.report_unused()
        for caveat in _caveats(plan, variables):
            note(caveat)
    kept = {name: _for_python(sink.table) for name, sink in diversion.kept.items()}
    values, shown = variables.snapshot(task), variables.snapshot(task, shown=True)
    return FlowResult(kept, values, shown, comparisons, tuple(listener.notes), streamed)


def _for_python(rows: pa.Table) -> pa.Table:
    return pa.table([plainest(column) for column in rows.columns], rows.column_names)


def _in_the_flows_names(plan: Plan, given: FlowOptions) -> FlowOptions:
    def inputs(named: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: Address.parse(each) if isinstance(each, str | os.PathLike) else each
            for name, each in named.items()
        }

    if not (ending := given.to.removeprefix(".")).isalnum():
        raise UsageError(f"{show(given.to)} is not an ending such as xlsx", code="unknown-format")
    readers = [read.name for read in plan.reads]
    sources = dict(given.sources) if isinstance(given.sources, Mapping) else given.sources
    for node in (node for node in plan.nodes if len(node.component.normal_outputs) > 1):
        # One XML file serves all the outputs of its source.
        name, reads = node.component.name, node.description.reads
        if name in sources and name not in readers and str(sources[name]).lower().endswith(".xml"):
            sources = dict.fromkeys((read.name for read in reads), sources.pop(name)) | sources
    writers = [write.component.name for write in plan.writes]
    servers = sorted({d.connection.name for d in plan.datasets if d.connection and not d.is_file})
    dropped = dict.fromkeys([given.drop] if isinstance(given.drop, str) else given.drop)
    options = replace(
        given,
        sources=inputs(by_known_names("sources", sources, readers, "source or reference table")),
        destinations=by_known_names("destinations", given.destinations, writers, "destination"),
        expect=inputs(by_known_names("expect", given.expect, writers, "destination")),
        drop=by_known_names("drop", dropped, writers, "destination"),
        connections=by_known_names(
            "connections", given.connections, servers, "database connection"
        ),
        to=ending,
    )
    for name in options.destinations.keys() & options.drop:
        raise UsageError(
            f'"{name}" has both {Option("destinations")} and {Option("drop")}',
            code="duplicate-output",
        )
    _refuse_unused(plan, options)
    return options


def _refuse_unused(plan: Plan, options: FlowOptions) -> None:
    if options.output is None and options.to not in ("csv", "ssis"):
        hint = f"add {Option('output', FOLDER)}; the ending of any other output tells its format"
        raise UsageError(
            f"{Option('to')} has no effect without a folder", code="unused-option", hint=hint
        )
    own = (read for read in plan.reads if read.name not in options.sources)
    if (inputs := _inputs(options)) or not any(read.dataset.is_file for read in own):
        refuse_unused(options.reading, inputs)


def _inputs(options: FlowOptions) -> list[Address]:
    given = (*options.sources.values(), *options.expect.values())
    return [each for each in given if isinstance(each, Address)]


def _refuse_merging(plan: Plan, options: FlowOptions, diversion: Diversion, note: Notify) -> None:
    """Refuse two of the flow's tables that one URL would make one."""
    uses = TableUses((), note)
    read = [(each.dataset, False) for each in plan.reads if each.name not in options.sources]
    written = [(each.dataset, True) for each in plan.writes if not diversion.is_named(each)]
    for dataset, writes in read + ([] if options.spares_tables else written):
        url = dataset.connection and options.connections.get(dataset.connection.name)
        if not (dataset.connection and url) or is_embedded(url):
            continue
        if dataset.table:
            uses.at_url(Route.of(dataset.connection), url, dataset.table, writes=writes)
        elif isinstance(dataset, Query):
            uses.in_sql(Route.of(dataset.connection), url, dataset.sql.text)


def _refuse_what_lacks(plan: Plan, environment: Environment, diversion: Diversion) -> None:
    """Name all that the user has yet to give, in one error."""
    lacking = []
    for node in plan.nodes:
        name, write = node.component.name, node.description.write
        function = f"a function in {Option('scripts')}" if node.lacks_function else None
        for read in node.description.reads:
            with naming(node):
                if advice := read.lacks(environment):
                    lacking.append((read.name, ", or ".join(filter(None, [function, advice]))))
        if write and function and not diversion.is_named(write):
            lacking.append((name, f"{function}, or {Option('destinations', {name: OUTPUT})}"))
        elif write and (advice := diversion.lacks(write)):
            lacking.append((name, advice))
        elif function and not write and not node.description.reads:
            lacking.append((name, f"{function}: a package's own code is never run"))
    if lacking:
        lines = (f'  "{name}" needs {advice}' for name, advice in lacking)
        message = "\n".join(["the data flow needs more than it was given", *lines])
        raise UsageError(message, code="not-supplied")


def _caveats(plan: Plan, variables: Variables) -> Iterator[str]:
    """All that SSIS would have done and this run did not."""
    package, task = variables.package, plan.task
    tasks = package.saved.tasks
    if others := [t for t in tasks if t is not task and not t.is_container and not t.disabled]:
        names = ", ".join(f'"{other.name}" ({title_of(other.kind)})' for other in others[:3])
        more = f" and {len(others) - 3:,} more" if len(others) > 3 else ""
        yield f"only this data flow was run; not run: {names}{more}"
    if task.disabled:
        yield f'"{task.name}" is disabled in the package'
    for around in task.outwards():
        site = package.saved.property_site(around, "Disable")
        if site and (value := package.analyser.analyse(site).value) and value.held.value:
            yield f'an expression disables "{around.name}", so SSIS would not run this flow'
        if around.kind.endswith("Loop"):
            yield f'the {title_of(around.kind)} "{around.name}" was not run, so the flow ran once'
    steps = (read_step(Variables(package), each) for each in tasks if variables.used)
    setters = assigning_tasks(package, steps)
    for variable in sorted(variables.used, key=lambda variable: variable.name):
        for setter in setters.get(variable, [])[:1]:
            yield (
                f"{variable.name} has its saved value, but SSIS would set it in "
                f'{title_of(setter.kind)} "{setter.name}"; {Option("variables")} gives another'
            )
    if package.saved.is_configured:
        yield (
            "the package's configurations were not applied; "
            f"give their values with {Option('variables')}"
        )
    if package.locale and find_locale(package.locale) != find_locale(task.locale):
        yield (
            f"{Option('locale', package.locale)} stood in for the package's own locale, "
            f"{task.locale}"
        )
    if plan.unreached:
        yield "no rows reach " + listed([component.name for component in plan.unreached])
