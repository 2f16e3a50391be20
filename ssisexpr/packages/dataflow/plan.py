"""A data flow's components, read and in order. Making a plan opens nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property

from ...connectors.names import listed
from ...dataclass import dataclass
from ...errors import CompileError, Error, InputError, UnsupportedError, UsageError
from ...options import Option
from ..dtsx.flow_model import Component, Flow, FlowObject, Port
from ..dtsx.kinds import title_of
from ..dtsx.model import ExpressionKind, SavedPackage, Task
from ..resources.datasets.dataset import Dataset
from ..variables.store import PropertyValue, Variables
from .components.base.column_types import SavedTypeError
from .components.base.description import Description, Read, Write
from .components.base.kind import ComponentKind
from .components.base.saved import SavedComponent
from .components.registry import kind_for


@dataclass(frozen=True, eq=False)
class PlanNode:
    """A component in its flow."""

    component: Component
    inputs: tuple[Port, ...]  # those that a path leads to
    kind: ComponentKind | None  # None if its settings cannot be read
    description: Description
    refusals: tuple[Error, ...]  # why it cannot be run
    needed: tuple[PropertyValue, ...]  # the computed values that a run of it depends on
    lacks_replacement: bool
    words: Mapping[tuple[FlowObject, str], str]  # for the codes that its parts' properties hold

    @property
    def title(self) -> str:
        return title_of(self.component.kind)

    @property
    def blocker(self) -> str | None:
        """Why its flow is not runnable, as words to follow its name."""
        if self.refusals:
            error = self.refusals[0]
            is_faulty = isinstance(error, CompileError)
            return ("it has an invalid expression: " if is_faulty else "") + error.message
        if self.lacks_replacement:
            return f"this {self.title} needs a Python replacement"
        return None


@dataclass(frozen=True, eq=False)
class Plan:
    """It holds no run's state, so it can be run again while its variables stay as they are."""

    task: Task
    flow: Flow
    nodes: tuple[PlanNode, ...]  # each after those that feed it
    unreached: tuple[Component, ...]  # they use no column, and no path leads to them from a source

    @cached_property
    def leads_to(self) -> Mapping[Port, list[tuple[PlanNode, Port]]]:
        """The inputs that each output feeds."""
        found: dict[Port, list[tuple[PlanNode, Port]]]
        found = {output: [] for node in self.nodes for output in node.component.outputs}
        for node in self.nodes:
            for port in node.inputs:
                if fed := self.flow.feeder(port.id):
                    found.setdefault(fed[1], []).append((node, port))
        return found

    @property
    def reads(self) -> list[Read]:
        return [read for node in self.nodes for read in node.description.reads]

    @property
    def writes(self) -> list[Write]:
        return [node.description.write for node in self.nodes if node.description.write]

    @property
    def datasets(self) -> list[Dataset]:
        return [read.dataset for read in self.reads] + [write.dataset for write in self.writes]

    @property
    def unknown(self) -> dict[str, str]:
        """Each variable whose value the flow may need but is not known, with the reason."""
        values = [value for node in self.nodes for value in node.needed]
        values += [value for dataset in self.datasets for value in dataset.values]
        return {name: why for value in values for name, why in value.unknown.items()}

    def refuse(self) -> None:
        """Raise one error that names every component that cannot be run.

        What a real table may yet allow is left to be refused when its component starts.
        """
        refused = [node for node in self.nodes if node.refusals]
        if all(isinstance(each, SavedTypeError) for node in refused for each in node.refusals):
            return
        errors = [node.refusals[0] for node in refused]
        if all(isinstance(error, CompileError) for error in errors):
            raise errors[0]
        lines = [
            f'  "{node.component.name}": {node.blocker}' for node in self.nodes if node.blocker
        ]
        message = "\n".join([f'the data flow "{self.task.name}" cannot be run', *lines])
        raise UnsupportedError(message, hint=next((e.hint for e in errors if e.hint), None))


def plan_flow(
    variables: Variables, task: Task, has_replacement: Callable[[str], object] = lambda place: False
) -> Plan:
    """The flow under the variables' present values. `has_replacement` takes a path."""
    flow = task.flow
    assert flow
    ordered = flow.upstream_first()
    position = {component: at for at, component in enumerate(ordered)}
    nodes: list[PlanNode] = []
    unreached: dict[Component, None] = {}
    for component in ordered:
        saved = SavedComponent(variables, task, component)
        feeders = [feeder for feeder, _ in flow.feeders(component)]
        if any(position[feeder] >= position[component] for feeder in feeders):
            saved.reject("its paths form a cycle")
        _check_columns(saved)
        if component.inputs and not saved.refusals and all(f in unreached for f in feeders):
            unreached[component] = None
            continue
        if not nodes and not saved.package.locale:
            _check_locale(saved)
        nodes.append(_node(saved, bool(has_replacement(f"{task.place}/{component.name}"))))
    return Plan(task, flow, tuple(nodes), tuple(unreached))


def _node(saved: SavedComponent, has_replacement: bool) -> PlanNode:
    kind, description = None, Description(assigns=saved.possible_assignments)
    try:
        kind = kind_for(saved.component, saved.flow, has_replacement=has_replacement).read(saved)
        description = kind.describe()
    except Error as error:
        saved.refusals.append(error)
    refusals = {error.message: error for error in saved.refusals}
    return PlanNode(
        saved.component,
        saved.inputs,
        kind,
        description,
        tuple(refusals.values()),
        tuple(saved.needed),
        description.needs_replacement and not has_replacement,
        saved.words,
    )


def _check_columns(saved: SavedComponent) -> None:
    """SSIS validates these of every component, whatever its kind."""
    for port in saved.component.inputs:
        for used in port.columns:
            try:
                saved.arriving(port, used)
            except UnsupportedError as error:
                saved.refusals.append(error)
    for output in saved.component.outputs:
        if any(saved.flow.columns[made.lineage] is not made for made in output.columns):
            saved.reject("two of its columns have the same lineage ID")


def _check_locale(saved: SavedComponent) -> None:
    """The locale is fixed before any expression is compiled, so none may change it."""
    for location in saved.package.saved.locations:
        is_own = location.owner is location.task or isinstance(location.owner, Component)
        sets_locale = location.use is ExpressionKind.PROPERTY and location.setting == "LocaleID"
        if sets_locale and is_own and location.task in saved.task.outwards():
            problem = f"its locale is set by an expression, at {location.place}"
            saved.refuse(problem, f"give the locale with {Option('locale')}")


def flows_called(package: SavedPackage, name: str) -> list[Task]:
    """The data flows at a path, or else of a name, in which letter case counts only if it must."""
    flows = package.flows
    return (
        [task for task in flows if task.place == name]
        or [task for task in flows if f"/{task.place}".endswith(f"/{name}")]
        or [task for task in flows if task.name.casefold() == name.strip().casefold()]
    )


def choose_flow(package: SavedPackage, name: str | None) -> Task:
    """The flow that is named, or the package's only one that is not disabled."""
    if not package.flows:
        raise InputError(f"{package.file} has no data flow", code="no-flow")
    if not isinstance(name, str | None):
        hint = f"rows are given as {Option('sources')}"
        raise UsageError(
            f"{Option('flow')} takes the name of a data flow", code="bad-option", hint=hint
        )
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
    hint = f"give {Option('flow')} with one of {listed(choices, 50)}"
    raise UsageError(message, code="which-flow", hint=hint)
