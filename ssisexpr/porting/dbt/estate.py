"""The packages' flows, each translated as far as it can be, and what is left of the packages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import field
from enum import StrEnum
from typing import NamedTuple

from ...connectors import find_column
from ...connectors.names import listed
from ...dataclass import dataclass
from ...errors import Error
from ...packages.dataflow.components.base.description import Write
from ...packages.dataflow.plan import flows_called
from ...packages.dtsx.model import Task
from ...packages.resources.datasets.database import RowCommand
from ...packages.variables.loaded_package import LoadedPackage
from ..flows.builder import FlowBuilder, Select
from ..flows.caveats import caveats
from ..flows.locations import Location, locate
from ..flows.options import TranslationOptions
from ..flows.relations import Relation
from ..flows.variables import PackageVariables
from .tables import Table, Tables


class Need(StrEnum):
    """What you must still write by hand for something that was not translated."""

    FLOW = "a flow"
    TASK = "a task"
    NOTHING = "nothing"


class Left(NamedTuple):
    """A package, task or data flow that was not translated.

    `file` names the package, and `place` is the task's path in it, or empty for a whole package.
    `kind` says what it is, `reason` says why it was left out, and `need` says what you must write
    in its place.
    """

    file: str
    place: str
    kind: str
    reason: str
    need: Need


@dataclass(eq=False)
class Member:
    """A package of the project."""

    variables: PackageVariables
    file: str  # within the folder that was given
    hide: Callable[[str], str]  # masks the secrets of every package, since one may show another's
    flows: list[Flow] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)

    @property
    def package(self) -> LoadedPackage:
        return self.variables.package


class PackageTask(NamedTuple):
    """A task, with its package."""

    member: Member
    task: Task

    @property
    def title(self) -> str:
        return self.member.hide(f'"{self.task.place}" of {self.member.file}')


@dataclass(eq=False)
class Flow:
    member: Member
    task: Task
    reads: dict[str, tuple[Relation, Table]] = field(default_factory=dict)
    models: list[Model] = field(default_factory=list)
    unwritten: list[Table] = field(default_factory=list)  # it fills them, and no model does
    notes: list[str] = field(default_factory=list)

    @property
    def package_task(self) -> PackageTask:
        return PackageTask(self.member, self.task)

    @property
    def title(self) -> str:
        return f"the data flow {self.package_task.title}"


@dataclass(eq=False)
class Model:
    flow: Flow
    write: Write
    select: Select
    location: Location
    table: Table
    name: str = ""


class FlowReader:
    """`only` names the data flows that are wanted, and `drop` the destinations that are not."""

    def __init__(
        self, options: TranslationOptions, tables: Tables, only: str | None, drop: Collection[str]
    ) -> None:
        self._options, self._tables, self._only, self._drop = options, tables, only, drop

    def add_flows(self, member: Member) -> None:
        outline, saved = member.variables.outline, member.package.saved
        wanted = saved.flows if self._only is None else flows_called(saved, self._only)
        for task, step in outline.steps.items():
            if not task.flow:
                continue
            flow, handler = Flow(member, task), _handler_of(task)
            if task not in wanted:
                reasons = {"it was not selected": Need.NOTHING}
            elif task not in outline.running and self._only is None:
                reasons = {"it is disabled": Need.NOTHING}
            elif handler and self._only is None:
                reasons = {f"it runs only on the event {handler.name}": Need.FLOW}
            else:
                reasons = dict(self._translate(flow))
            if task in outline.running or flow.models:
                flow.unwritten = list(self._unwritten(flow))
                member.flows.append(flow)
            member.left += [Left(member.file, task.place, step.title, *r) for r in reasons.items()]

    def _target(self, flow: Flow, write: Write) -> tuple[Location, Table]:
        variables, component = flow.member.variables, write.component
        location = locate(variables, component, write.dataset)
        return location, self._tables.at(variables, location, (flow.task.place, component.name))

    def _unwritten(self, flow: Flow) -> Iterator[Table]:
        plan = flow.member.variables.outline.steps[flow.task].description.plan
        done = {model.write.component for model in flow.models}
        for write in plan.writes if plan else ():
            is_command = isinstance(write.dataset, RowCommand)
            if not (write.component in done or write.is_idle or is_command):
                yield self._target(flow, write)[1]

    def _translate(self, flow: Flow) -> Iterator[tuple[str, Need]]:
        """Adds the models that can be made, and gives the reasons why others are not."""
        variables = flow.member.variables
        try:
            plan = variables.plan(flow.task)
            builder = FlowBuilder(variables, plan, self._options, flow.member.hide)
        except Error as error:
            yield error.message, Need.FLOW
            return
        ends = [
            n for n in builder.ends if not (n.description.write and n.description.write.is_idle)
        ]
        cut_off: list[str] = []
        for end in ends:
            name, write = end.component.name, end.description.write
            if find_column(name, self._drop):
                yield f'"{name}" was not selected', Need.NOTHING
            elif not isinstance(found := builder.select_for(end), Select):
                for node, why in found.items():
                    yield f'"{node.component.name}": {why.splitlines()[0]}', Need.FLOW
                cut_off += [] if end in found else [name]
            elif found.holds_secret:
                yield f'"{name}": its SQL would hold a password or a key', Need.FLOW
            elif write and (alike := _alike_but_for_case(found, write)):
                yield f'"{name}": the columns {listed(alike)} differ only in case', Need.FLOW
            elif write:
                flow.models.append(Model(flow, write, found, *self._target(flow, write)))
        if cut_off:
            yield f"so there is no model for {listed(cut_off, len(cut_off))}", Need.FLOW
        assigns = variables.outline.steps[flow.task].description.assigns
        if assigns and not ends:
            names = listed([f"@[{each}]" for each in assigns])
            yield f"it writes to no destination, but sets {names}", Need.FLOW
        elif not ends:
            yield "it writes to no destination", Need.NOTHING
        for node in builder.plan.nodes:
            is_an_end = not any(builder.plan.leads_to[port] for port in node.component.outputs)
            if node.description.operation is None and node not in builder.ends and is_an_end:
                yield (
                    f'"{node.component.name}": this {node.title} is not translated',
                    Need.FLOW,
                )
        flow.notes += caveats(variables, builder.plan)
        in_order = {name for model in flow.models for name in model.select.query.read_in_order}
        for name, relation in builder.relations.items():
            if relation.projection and relation.projection.is_ordered and name in in_order:
                relation = relation._replace(projection=None)
            table = relation.projection.table if relation.projection else ()
            user = flow.task.place, name
            flow.reads[name] = relation, self._tables.at(variables, relation.location, user, table)


def _alike_but_for_case(select: Select, write: Write) -> list[str]:
    """Columns that a project cannot tell apart, since it matches their names as SQL Server does."""
    written, query = [each.name for each in write.columns], select.query
    reads = [(used, list(query.relations[name].columns)) for name, used in query.reads.items()]
    for used, names in [*reads, (written, written)]:
        counts = Counter(map(str.lower, names))
        if key := next((name.lower() for name in used if counts[name.lower()] > 1), None):
            return [name for name in names if name.lower() == key]
    return []


def _handler_of(task: Task) -> Task | None:
    return next((each for each in task.outwards() if each.kind == "EventHandler"), None)
