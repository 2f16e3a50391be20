"""Runs one data flow by itself, on the rows that the user gives. It is all or nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ...connectors import Outputs, find_column
from ...connectors.names import listed
from ...dataclass import dataclass
from ...dtypes.locales import find_locale
from ...dtypes.times import plainest
from ...errors import Error, InputError, UsageError
from ...options import FOLDER, Option
from ..controlflow.tasks.step import assigning_tasks, read_step
from ..dataflow.plan import Plan, choose_flow, plan_flow
from ..dataflow.streaming import FlowRun, stream
from ..dtsx.kinds import title_of
from ..resources.databases.servers import Databases
from ..resources.events import Listener
from ..scripting.environment import ScriptEnvironment
from ..scripting.replacements import Replacements
from ..variables.analysis import masked
from ..variables.loaded_package import LoadedPackage
from ..variables.store import Variables
from .comparison import RowComparison
from .context import RunContext
from .options import RunOptions
from .overrides import DestinationOverrides, with_flow_names
from .preflight.obstacles import refusal
from .preflight.tasks import Preflight


@dataclass(frozen=True, eq=False)
class FlowResult(Mapping[str, pa.Table]):
    """The result of running one data flow. Index it by a destination's name to get the rows.

    - `tables` has a pyarrow table for each destination that you did not send elsewhere.
    - `variables` has the values of the variables after the run. `shown_variables` has the same
      values with secrets masked.
    - `comparisons` has the outcome for each entry of `expect`.
    - `notes` has the remarks that the report shows.
    """

    tables: Mapping[str, pa.Table]
    variables: Mapping[str, Any]
    shown_variables: Mapping[str, Any]
    comparisons: tuple[RowComparison, ...]
    notes: tuple[str, ...]
    streamed: FlowRun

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
        """Whether every destination in `expect` received exactly the expected rows."""
        return not any(found.differs for found in self.comparisons)


def run_flow(
    package: LoadedPackage, flow: str | None, options: RunOptions, listener: Listener | None = None
) -> FlowResult:
    """The outputs appear together, and only if all of the flow succeeds."""
    context = None
    try:
        task, variables = choose_flow(package.saved, flow), Variables(package)
        replacements = Replacements(options.scripts)
        replacements.reject_unknown_names(package)
        plan = plan_flow(variables, task, replacements.find)
        plan.refuse()
        options = with_flow_names(package.saved, plan, options)
        context = RunContext([package], options, listener, replacements, is_single_flow=True)
        return _run(context, variables, plan)
    except Error as error:
        shown = masked(error, package.masker)
        for remark in context.notes if context else ():  # one of them may be the cause
            shown.add_note(f"note: {remark}")
        raise shown from error.__cause__
    finally:
        if context:
            context.end_scripts()


def _fail(text: str, code: int) -> None:
    """With no package around it, a flow cannot go on after an error."""
    raise InputError(text, code="script-error")


def _run(context: RunContext, variables: Variables, plan: Plan) -> FlowResult:
    options, task = context.options, plan.task
    if options.output is None and options.to not in ("csv", "ssis"):
        hint = (
            f"add {Option('output', FOLDER)}; "
            "any other output takes its format from its file extension"
        )
        raise UsageError(
            f"{Option('to')} has no effect without a folder", code="unused-option", hint=hint
        )
    own = (read for read in plan.reads if read.name not in options.sources)
    context.reject_unused_reading(reads_files=any(read.dataset.is_file for read in own))
    overrides, preflight = DestinationOverrides(plan, context), Preflight(context)
    preflight.check_flow(variables, plan, overrides)
    if preflight.obstacles:
        raise refusal(f'the data flow "{task.name}"', preflight.obstacles)
    with (
        Outputs(replace(options.writing, as_ssis=True), context.note) as outputs,
        ExitStack() as cleanup,
    ):
        environment = ScriptEnvironment(
            task,
            variables,
            context.files,
            Databases(context.servers, outputs, cleanup),
            context.replacements.find,
            context,
            context.reading,
            outputs,
            cleanup,
            options.sources,
            options.reading,
            overrides,
            scripts=context.scripts,
            fire_error=_fail,
            fire_warning=lambda text, code: None,  # its text is a message too
        )
        streamed = stream(plan, environment)
        comparisons = tuple(overrides.expectations.compare_flow())
        context.files.report_unused()
        for caveat in _caveats(plan, variables):
            context.note(caveat)
    kept = {name: _for_python(sink.table) for name, sink in overrides.kept.items()}
    values, shown = variables.snapshot(task), variables.snapshot(task, shown=True)
    return FlowResult(kept, values, shown, comparisons, tuple(context.notes), streamed)


def _for_python(rows: pa.Table) -> pa.Table:
    return pa.table([plainest(column) for column in rows.columns], rows.column_names)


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
        location = package.saved.property_location(around, "Disable")
        if location and (value := package.analyser.analyse(location).value) and value.held.value:
            yield f'an expression disables "{around.name}", so SSIS would not run this flow'
        if around.kind.endswith("Loop"):
            yield f'the {title_of(around.kind)} "{around.name}" was not run, so the flow ran once'
    setters = {}
    if variables.used:
        fresh = Variables(package)
        setters = assigning_tasks(package, (read_step(fresh, each) for each in tasks))
    for variable in sorted(variables.used, key=lambda variable: variable.name):
        for setter in setters.get(variable, [])[:1]:
            yield (
                f"{variable.name} has its saved value, but SSIS would set it in "
                f'{title_of(setter.kind)} "{setter.name}"; {Option("variables")} sets a different '
                "value"
            )
    if package.saved.is_configured:
        yield (
            "the package's configurations were not applied; "
            f"give their values with {Option('variables')}"
        )
    if package.locale and find_locale(package.locale) != find_locale(task.locale):
        yield (
            f"{Option('locale', package.locale)} replaced the package's own locale, {task.locale}"
        )
    if plan.unreached:
        yield "no rows reach " + listed([component.name for component in plan.unreached])
