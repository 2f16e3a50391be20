"""What a package holds, the same for both layouts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from ...dtypes import SsisType

# Data flows


@dataclass(eq=False)
class Part:
    """A named piece of a data flow. Property names are in lower case: versions differ in that."""

    id: str
    name: str
    line: int
    properties: dict[str, str]
    on_error: str  # "fail", "ignore" or "redirect"
    on_truncation: str


@dataclass(eq=False)
class Column(Part):
    """A column that an output creates, that an input uses, or that the outside world has."""

    lineage: str
    type: SsisType | None
    external: str  # the id of the outside column that it maps to
    sort_position: int
    comparison_flags: int
    special: int  # 1 for ErrorCode, 2 for ErrorColumn
    writable: bool
    maker: str  # the name of its component


@dataclass(eq=False)
class Port(Part):
    """An input or an output."""

    columns: list[Column]
    externals: dict[str, Column]
    is_error: bool
    is_sorted: bool
    synchronous_with: str  # the id of the input whose columns this output also carries


@dataclass(eq=False)
class Component(Part):
    kind: str  # as in "Microsoft.DerivedColumn", without the maker
    locale: int
    connection: str  # the id of its connection manager
    connection_name: str
    inputs: list[Port]
    outputs: list[Port]

    @property
    def normal_outputs(self) -> list[Port]:
        return [output for output in self.outputs if not output.is_error]


@dataclass(eq=False)
class Flow:
    components: list[Component]
    paths: dict[str, str]  # an input's id: the id of the output that feeds it

    @cached_property
    def ports(self) -> dict[str, tuple[Component, Port]]:
        return {
            port.id: (component, port)
            for component in self.components
            for port in component.inputs + component.outputs
        }

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Every column that the flow creates, by lineage id."""
        return {
            column.lineage: column
            for component in self.components
            for output in component.outputs
            for column in output.columns
        }

    def feeder(self, input_id: str) -> tuple[Component, Port] | None:
        return self.ports.get(self.paths.get(input_id, ""))

    def arriving(self, port: Port) -> dict[str, Column]:
        """The columns of the rows that reach an input, by lineage id."""
        outputs: dict[str, Port] = {}
        input_id = port.id
        while (fed := self.feeder(input_id)) and fed[1].id not in outputs:
            outputs[fed[1].id] = fed[1]
            input_id = fed[1].synchronous_with
        return {c.lineage: c for output in reversed(outputs.values()) for c in output.columns}


def distinct_names(columns: dict[str, Column]) -> dict[str, str]:
    """The name of each column in an expression, by lineage id.

    As in the designer, columns that share a name go by their component's too.
    """
    uses = Counter(column.name for column in columns.values())
    names = {
        lineage: column.name if uses[column.name] == 1 else f"{column.maker}.{column.name}"
        for lineage, column in columns.items()
    }
    uses = Counter(names.values())
    return {
        lineage: name if uses[name] == 1 and _can_bracket(name) else reference_to(lineage)
        for lineage, name in names.items()
    }


def _can_bracket(name: str) -> bool:
    return bool(name) and "[" not in name and "]" not in name


def reference_to(lineage: str) -> str:
    """A lineage id as an expression writes it."""
    return f"#{lineage}" if lineage.isdecimal() else f"#{{{lineage}}}"


def lineage_in(reference: str) -> str:
    """The id that a property holds, as `12`, `#12` or `#{path}`."""
    bare = reference.strip().removeprefix("#")
    return bare[1:-1] if bare.startswith("{") and bare.endswith("}") else bare


# The control flow


@dataclass(eq=False)
class Connection:
    name: str
    id: str
    kind: str  # OLEDB, FLATFILE, EXCEL, ...
    settings: dict[str, str]
    columns: list[dict[str, str]]  # a flat file's
    sites: list[Site] = field(default_factory=list)


@dataclass(eq=False)
class Declared:
    """A variable or a parameter."""

    name: str  # with its namespace
    type: SsisType | None  # None for an Object, which no expression can read
    saved: str
    line: int = 0
    id: str = ""
    read_only: bool = False
    sensitive: bool = False
    unknown: str = ""  # why the saved text is not its value, to follow its name in a sentence
    site: Site | None = None  # its own expression
    set_by: list[str] = field(default_factory=list)  # what changes it while the package runs


@dataclass(eq=False)
class Task:
    """The package, or a container, task or event handler in it."""

    name: str
    kind: str
    line: int
    parent: Task | None
    settings: dict[str, str]
    locale: int
    disabled: bool  # itself, or anything that it stands in
    variables: dict[str, Declared] = field(default_factory=dict)
    flow: Flow | None = None
    is_container: bool = False

    def outwards(self) -> Iterator[Task]:
        """This task, and each around it up to the package."""
        task: Task | None = self
        while task:
            yield task
            task = task.parent

    @cached_property
    def path(self) -> tuple[str, ...]:
        return tuple(task.name for task in self.outwards() if task.parent)[::-1]

    @property
    def place(self) -> str:
        return "/".join(self.path)


class Use(StrEnum):
    """What an expression is for."""

    COLUMN = "derived-column"
    CONDITION = "conditional-split"
    VARIABLE = "variable"
    PROPERTY = "property"
    CONSTRAINT = "precedence-constraint"
    LOOP_TEST = "for-loop-test"
    LOOP_STEP = "for-loop-assignment"
    TASK = "expression-task"


@dataclass(eq=False)
class Site:
    """An expression in force, and where it stands."""

    use: Use
    text: str  # as its author sees it
    file: str
    line: int
    task: Task  # whose variables it sees
    names: tuple[str, ...]  # its place below the task; the last is the column, property, ...
    stored: str = ""  # in a data flow, the text with lineage ids
    component: Component | None = None
    part: Part | None = None  # the column or output that holds it
    connection: Connection | None = None

    @property
    def place(self) -> str:
        return "/".join(self.task.path + self.names)
