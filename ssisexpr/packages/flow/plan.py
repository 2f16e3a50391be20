"""Whether a data flow can be run, in what order, and what it needs from the user."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath

from ...connectors import Notify
from ...connectors.names import listed
from ...connectors.source import ignore
from ...errors import CompileError, Error, InputError, UsageError
from ..dtsx.kinds import title_of
from ..dtsx.model import Component, Flow, Port, Task
from ..package import Package
from .context import Context, unsupported
from .destinations import DestinationStep
from .outside import Outside
from .reference_steps import LookupStep, TermExtractionStep, TermLookupStep
from .row_steps import (
    ConditionalSplitStep,
    CopyColumnStep,
    DataConversionStep,
    DerivedColumnStep,
    RowCountStep,
    UnionAllStep,
)
from .set_steps import AggregateStep, MergeJoinStep, MergeStep, SortStep
from .sources import SourceStep, flat_layout
from .step import Step

_STEPS: dict[str, type[Step]] = {
    "Aggregate": AggregateStep,
    "Cache": DestinationStep,
    "ConditionalSplit": ConditionalSplitStep,
    "CopyMap": CopyColumnStep,
    "DataConvert": DataConversionStep,
    "DerivedColumn": DerivedColumnStep,
    "Lookup": LookupStep,
    "Merge": MergeStep,
    "MergeJoin": MergeJoinStep,
    "Multicast": Step,
    "RowCount": RowCountStep,
    "Sort": SortStep,
    "TermExtraction": TermExtractionStep,
    "TermLookup": TermLookupStep,
    "UnionAll": UnionAllStep,
}
# These work on their rows even where nothing follows them, so they are no destinations.
_OTHER_TRANSFORMATIONS = {
    *("BestMatch", "CharacterMap", "Extractor", "FuzzyGrouping", "FuzzyLookup", "GroupDups"),
    *("Inserter", "Lineage", "OLEDBCommand", "PctSampling", "Pivot", "RowSampling", "SCD"),
    "UnPivot",
}


@dataclass(frozen=True)
class Blocker:
    """A component that stops its flow from being run."""

    component: Component
    error: Error

    @property
    def reason(self) -> str:
        is_faulty = isinstance(self.error, CompileError)
        return ("an expression in it is faulty: " if is_faulty else "") + self.error.message


@dataclass(frozen=True)
class Endpoint:
    """Where a source, reference table or destination points. Its texts are fit to show."""

    component: str
    kind: str
    connection: str | None
    is_file: bool  # or else the connection is to a server
    table: str | None
    query: str | None
    file: str | None
    found: str | None  # the file beside the package that would be read


class Plan:
    """A flow's steps, each after those that feed it. Making a plan reads no data."""

    def __init__(
        self, package: Package, task: Task, notify: Notify = ignore, *, dry: bool = False
    ) -> None:
        self.package, self.task = package, task
        self.context = context = Context(package, task, notify, dry=dry)
        self.steps: dict[Component, Step] = {}
        self.blockers: list[Blocker] = []
        self.unreached: list[Component] = []  # no path leads to them from a source
        ordered = _upstream_first(context.flow)
        position = {component: at for at, component in enumerate(ordered)}
        idle: set[Component] = set()
        for component in ordered:
            feeders = [fed[0] for port in component.inputs if (fed := context.flow.feeder(port.id))]
            try:
                step = _step_for(component)
                if any(position[feeder] >= position[component] for feeder in feeders):
                    raise unsupported("its paths run in a circle")
                if step is not SourceStep and idle.issuperset(feeders):
                    idle.add(component)
                    self.unreached.append(component)
                    continue
                if not self.steps:
                    context.refuse_computed_locale()
                self.steps[component] = step(context, component)
                if dry and step is SourceStep:
                    flat_layout(context, component)
            except Error as error:
                self.blockers.append(Blocker(component, context.masked(error)))
        self.leads_to: dict[Port, list[tuple[Step, Port]]] = defaultdict(list)
        for built in self.steps.values():
            for port in built.inputs:
                if fed := context.flow.feeder(port.id):
                    self.leads_to[fed[1]].append((built, port))

    @property
    def destinations(self) -> list[DestinationStep]:
        return [step for step in self.steps.values() if isinstance(step, DestinationStep)]

    def refuse_blockers(self) -> None:
        """Raise one error that names every component that stops the flow."""
        if not self.blockers:
            return
        if all(blocker.error.code != "unsupported" for blocker in self.blockers):
            raise self.blockers[0].error
        lines = [f'  "{b.component.name}": {b.reason}' for b in self.blockers]
        message = "\n".join([f'the data flow "{self.task.name}" cannot be run', *lines])
        hint = next((blocker.error.hint for blocker in self.blockers), None)
        raise InputError(message, code="unsupported", hint=hint)

    def endpoints(self, role: str) -> Iterator[Endpoint]:
        """The sources, the references or the destinations."""
        for component, step in self.steps.items():
            if step.role != role:
                continue
            outside = Outside(self.context, component)
            table, query, path, found = "", "", "", None
            try:
                table, query = ".".join(outside.table(shown=True)), outside.query(shown=True)
                path = self.package.masker.text(PureWindowsPath(outside.file_path()).name)
                found = outside.file_beside() if role == "source" else None
                outside.parameters()
            except Error:
                pass  # rows given with --source need none of this
            yield Endpoint(
                component.name,
                title_of(component.kind),
                outside.connection_name or None,
                outside.is_file,
                table or None,
                query or None,
                path or None,
                str(found) if found else None,
            )


def _step_for(component: Component) -> type[Step]:
    if component.kind in _STEPS:
        return _STEPS[component.kind]
    if component.kind not in _OTHER_TRANSFORMATIONS:
        if component.normal_outputs and not component.inputs:
            return SourceStep
        if component.inputs and not component.normal_outputs:
            return DestinationStep
    title = title_of(component.kind)
    if component.kind == "ScriptComponentHost":
        raise unsupported(f"it is a {title}, and a package's scripts are never run")
    raise unsupported(f"its kind, {title}, is not supported")


def _upstream_first(flow: Flow) -> list[Component]:
    """The components, with whatever feeds a first input before what feeds a second."""
    feeding = {fed[0] for input_id in flow.paths if (fed := flow.feeder(input_id))}
    ordered: dict[Component, None] = {}
    seen: set[Component] = set()
    for last in sorted(flow.components, key=feeding.__contains__):
        stack = [(last, False)]
        while stack:
            component, is_ready = stack.pop()
            if is_ready:
                ordered[component] = None
            elif component not in seen:
                seen.add(component)
                stack.append((component, True))
                feeders = (flow.feeder(port.id) for port in reversed(component.inputs))
                stack += [(fed[0], False) for fed in feeders if fed]
    return list(ordered)


def flows_called(package: Package, name: str) -> list[Task]:
    """The data flows at a place, or else of a name, in which letter case counts only if it must."""
    flows = package.flows
    return (
        [task for task in flows if task.place == name]
        or [task for task in flows if f"/{task.place}".endswith(f"/{name}")]
        or [task for task in flows if task.name.casefold() == name.strip().casefold()]
    )


def choose_flow(package: Package, name: str | None) -> Task:
    """The flow that is named, or the package's only one that is not disabled."""
    if not package.flows:
        raise InputError(f"{package.file} has no data flow", code="no-flow")
    if name is None:
        found = [task for task in package.flows if not task.disabled] or package.flows
    else:
        found = flows_called(package, name)
    if len(found) == 1:
        return found[0]
    called = f' called "{name}"' if name else ""
    names = [task.name for task in package.flows]
    choices = [t.name if names.count(t.name) == 1 else t.place for t in found or package.flows]
    message = f"{package.file} has {len(found) or 'no'} data flows{called}"
    raise UsageError(
        message, code="which-flow", hint=f"give --flow with one of {listed(choices, 50)}"
    )
