"""What a data flow holds: components, their inputs, outputs and columns, and the paths between."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import field
from functools import cached_property

from ...dataclass import dataclass
from ...dtypes import SsisType
from .document import Element


@dataclass(frozen=True, eq=False)
class FlowObject:
    """A named piece of a data flow. Property names are in lower case: versions differ in that."""

    id: str
    name: str
    line: int
    properties: Mapping[str, str]
    on_error: str  # "fail", "ignore" or "redirect"
    on_truncation: str
    xml: Element

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name or self.id}>"


@dataclass(frozen=True, eq=False, repr=False)
class Column(FlowObject):
    """A column that an output creates, that an input uses, or that the outside world has."""

    lineage: str
    type: SsisType | None
    external: str  # the id of the outside column that it maps to
    sort_position: int
    comparison_flags: int
    special: int  # 1 for ErrorCode, 2 for ErrorColumn
    writable: bool
    component_name: str
    number: int = field(default=0, init=False)  # in ErrorColumn; only an output's column has one


@dataclass(frozen=True, eq=False, repr=False)
class Port(FlowObject):
    """An input or an output."""

    columns: tuple[Column, ...]
    externals: Mapping[str, Column]
    is_error: bool
    is_sorted: bool
    synchronous_with: str  # the id of the input whose columns this output also carries

    def outside(self, column: Column) -> Column:
        """The outside column that one of its own maps to, or else that column itself."""
        return self.externals.get(column.external, column)


@dataclass(frozen=True)
class ConnectionUse:
    """A component's reference to a connection manager."""

    role: str  # such as OleDbConnection or CacheConnection
    id: str
    name: str  # the old layout does not save it


@dataclass(frozen=True, eq=False, repr=False)
class Component(FlowObject):
    kind: str  # as in "Microsoft.DerivedColumn", without the vendor
    locale: int
    connections: tuple[ConnectionUse, ...]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    @property
    def normal_outputs(self) -> list[Port]:
        return [output for output in self.outputs if not output.is_error]


@dataclass(frozen=True, eq=False)
class Flow:
    components: tuple[Component, ...]
    paths: Mapping[str, str]  # an input's id: the id of the output that feeds it

    def __post_init__(self) -> None:
        # The new layout saves no number for a column: SSIS gives one only as it loads a package.
        for position, (lineage, column) in enumerate(self.columns.items(), 1):
            is_saved = lineage.isdecimal() and len(lineage) < 10
            object.__setattr__(column, "number", int(lineage) if is_saved else position)

    @cached_property
    def ports(self) -> Mapping[str, tuple[Component, Port]]:
        return {
            port.id: (component, port)
            for component in self.components
            for port in component.inputs + component.outputs
        }

    @cached_property
    def columns(self) -> Mapping[str, Column]:
        """Every column that the flow creates, by lineage id."""
        return {
            column.lineage: column
            for component in self.components
            for output in component.outputs
            for column in output.columns
        }

    def is_joined(self, output: Port) -> bool:
        """Whether a path leaves an output."""
        return output.id in self.paths.values()

    def feeder(self, input_id: str) -> tuple[Component, Port] | None:
        return self.ports.get(self.paths.get(input_id, ""))

    def feeders(self, component: Component) -> list[tuple[Component, Port]]:
        """The outputs that feed a component, in the order of its inputs, each with its owner."""
        return [fed for port in component.inputs if (fed := self.feeder(port.id))]

    def arriving(self, port: Port) -> dict[str, Column]:
        """The columns of the rows that reach an input, by lineage id."""
        outputs: dict[str, Port] = {}
        input_id = port.id
        while (fed := self.feeder(input_id)) and fed[1].id not in outputs:
            outputs[fed[1].id] = fed[1]
            input_id = fed[1].synchronous_with
        return {c.lineage: c for output in reversed(outputs.values()) for c in output.columns}

    def upstream_first(self) -> list[Component]:
        """The components, with whatever feeds a first input before what feeds a second."""
        feeding = {fed[0] for input_id in self.paths if (fed := self.feeder(input_id))}
        ordered: dict[Component, None] = {}
        seen: set[Component] = set()
        for last in sorted(self.components, key=feeding.__contains__):
            stack = [(last, False)]
            while stack:
                component, is_ready = stack.pop()
                if is_ready:
                    ordered[component] = None
                elif component not in seen:
                    seen.add(component)
                    stack.append((component, True))
                    stack += [(feeder, False) for feeder, _ in reversed(self.feeders(component))]
        return list(ordered)


def distinct_names(columns: Iterable[Column]) -> dict[Column, str]:
    """The name of each column in an expression.

    As in the designer, columns that share a name go by their component's too.
    """
    names = {column: column.name for column in columns}
    uses = Counter(names.values())
    names = {
        c: name if uses[name] == 1 else f"{c.component_name}.{name}" for c, name in names.items()
    }
    uses = Counter(names.values())
    return {
        column: name if uses[name] == 1 and _can_bracket(name) else reference_to(column.lineage)
        for column, name in names.items()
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
