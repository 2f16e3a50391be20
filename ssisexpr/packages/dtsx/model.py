"""What a package holds, the same for both layouts. Nothing in it can be changed.

Each part keeps its `xml`, so that a setting which we do not understand is not lost.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from enum import StrEnum
from functools import cached_property

from ...dataclass import dataclass
from ...dtypes import SsisType
from .document import Element, is_true, number
from .flow_model import Component, ConnectionUse, Flow, FlowObject

DEFAULT_LOCALE = 1033


@dataclass(frozen=True, eq=False)
class Connection:
    """A connection manager, of the package or of its project."""

    name: str
    id: str
    kind: str  # OLEDB, FLATFILE, EXCEL, ...
    settings: Mapping[str, str]
    columns: tuple[Mapping[str, str], ...]  # a flat file's or a cache's
    file: str
    xml: Element


@dataclass(frozen=True, eq=False)
class DeclaredVariable:
    """A variable or a parameter."""

    name: str  # with its namespace
    type: SsisType | None  # None for an Object, which no expression can read
    saved: str
    id: str = ""
    read_only: bool = False
    sensitive: bool = False
    raises_event: bool = False  # RaiseChangedEvent
    unknown: str = ""  # why the saved text is not its value, to follow its name in a sentence
    xml: Element | None = None  # None for one that no file declares
    is_null: bool = False  # only a System variable can be
    required: bool = False  # the catalog would not run with a parameter's saved value


@dataclass(frozen=True, eq=False)
class Constraint:
    """A precedence constraint. An end is None where it names no child of its container."""

    name: str  # as in "Before -> After"
    before: Task | None
    after: Task | None
    outcome: str  # of `before`: "success", "failure" or "completion"
    test: str  # "outcome", "expression", "both" or "either"
    needs_all: bool  # every constraint into `after` must hold, and not just one
    xml: Element


@dataclass(frozen=True, eq=False)
class Enumerator:
    """What a Foreach Loop goes through."""

    data: Element | None  # its settings; the tag tells its kind
    mappings: tuple[tuple[int, str], ...]  # a column of each item, and the variable that gets it
    xml: Element


@dataclass(frozen=True, eq=False)
class Configuration:
    name: str
    type: int  # ConfigurationType
    source: str  # ConfigurationString
    target: str  # the property path, for the types that set only one
    xml: Element


@dataclass(frozen=True, eq=False)
class Task:
    """The package, or a container, task or event handler in it. A handler's name is its event."""

    name: str
    kind: str
    is_container: bool
    settings: Mapping[str, str]
    variables: Mapping[str, DeclaredVariable]
    children: tuple[Task, ...]
    constraints: tuple[Constraint, ...]
    handlers: tuple[Task, ...]
    enumerator: Enumerator | None
    flow: Flow | None
    data: Element | None  # a task's own settings, such as its SQL and bindings
    xml: Element
    parent: Task | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        for inner in self.children + self.handlers:
            object.__setattr__(inner, "parent", self)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.place or self.name}>"

    def outwards(self) -> Iterator[Task]:
        """This task, and each around it up to the package."""
        task: Task | None = self
        while task:
            yield task
            task = task.parent

    def walk(self) -> Iterator[Task]:
        """This task and all inside it, each before its children and its handlers."""
        stack = [self]
        while stack:
            yield (task := stack.pop())
            stack += reversed(task.children + task.handlers)

    def connection_uses(self) -> Iterator[ConnectionUse]:
        """Every reference that the data flows in it make to a connection manager."""
        for flow in (task.flow for task in self.walk() if task.flow):
            for component in flow.components:
                yield from component.connections

    @cached_property
    def locale(self) -> int:
        saved = (number(task.settings.get("LocaleID")) for task in self.outwards())
        return next((locale for locale in saved if locale > 0), DEFAULT_LOCALE)

    @cached_property
    def disabled(self) -> bool:
        """Whether it, or anything that contains it, is saved as disabled."""
        return any(is_true(task.settings.get("Disabled")) for task in self.outwards())

    @cached_property
    def path(self) -> tuple[str, ...]:
        return tuple(task.name for task in self.outwards() if task.parent)[::-1]

    @property
    def place(self) -> str:
        return "/".join(self.path)


class ExpressionKind(StrEnum):
    """What an expression is for."""

    COLUMN = "derived-column"
    CONDITION = "conditional-split"
    VARIABLE = "variable"
    PROPERTY = "property"
    CONSTRAINT = "precedence-constraint"
    LOOP_TEST = "for-loop-test"
    LOOP_STEP = "for-loop-assignment"
    TASK = "expression-task"


Owner = Task | DeclaredVariable | Connection | Constraint | Enumerator | FlowObject


@dataclass(frozen=True, eq=False)
class ExpressionLocation:
    """An expression in force, and where it stands."""

    use: ExpressionKind
    text: str  # as its author sees it
    file: str
    line: int
    task: Task  # whose variables it sees
    names: tuple[str, ...]  # its path below the task; the last is the column, property, ...
    owner: Owner | None  # what holds it, if the model has that
    setting: str  # the property that it sets or is saved in; "Column.Property" on a component
    stored: str = ""  # in a data flow, the text with lineage ids
    component: Component | None = None  # whose columns it reads

    @property
    def place(self) -> str:
        return "/".join(self.task.path + self.names)

    @property
    def part(self) -> FlowObject | None:
        """The column or output that holds an expression of a data flow."""
        return self.owner if self.component and isinstance(self.owner, FlowObject) else None


@dataclass(frozen=True, eq=False)
class SavedPackage:
    """One .dtsx file, with what its project shares."""

    file: str
    root: Task
    connections: tuple[Connection, ...]  # its own, then its project's
    configurations: tuple[Configuration, ...]
    project_parameters: Mapping[str, DeclaredVariable] | None  # None where they are not to be had
    # In the order of the file, then those of the project's connections
    locations: tuple[ExpressionLocation, ...]

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        return tuple(self.root.walk())

    @property
    def flows(self) -> list[Task]:
        return [task for task in self.tasks if task.flow]

    @property
    def is_old(self) -> bool:
        """Whether it has the layout of 2008 and earlier."""
        return number(self.root.settings.get("PackageFormatVersion"), 8) < 6

    @property
    def is_configured(self) -> bool:
        return bool(self.configurations) and is_true(self.root.settings.get("EnableConfig"))

    def location(self, owner: Owner, setting: str = "Expression") -> ExpressionLocation | None:
        """The expression that a task, variable, connection or the like holds in a setting."""
        return self._locations.get((owner, setting.lower(), False))

    def property_location(self, owner: Owner, name: str) -> ExpressionLocation | None:
        """The property expression that sets a property."""
        return self._locations.get((owner, name.lower(), True))

    def property_locations(self, owner: Owner) -> Sequence[ExpressionLocation]:
        """Every property expression of a task, a connection or the like."""
        return self._property_locations.get(owner, ())

    def connection(self, reference: str) -> Connection | None:
        """The connection manager of an id or a name."""
        by_id = (found for found in self.connections if found.id == reference.upper() != "")
        by_name = (found for found in self.connections if found.name == reference)
        return next(by_id, None) or next(by_name, None)

    @cached_property
    def _property_locations(self) -> Mapping[Owner | None, list[ExpressionLocation]]:
        found: dict[Owner | None, list[ExpressionLocation]] = {}
        for location in self.locations:
            if location.use is ExpressionKind.PROPERTY:
                found.setdefault(location.owner, []).append(location)
        return found

    @cached_property
    def _locations(self) -> Mapping[tuple[Owner | None, str, bool], ExpressionLocation]:
        return {
            (s.owner, s.setting.lower(), s.use is ExpressionKind.PROPERTY): s
            for s in self.locations
        }
