"""A component as its kind reads it: in its flow, and with its property expressions applied."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

from .....dtypes.types import T
from .....errors import CompileError, Error, UnsupportedError, ValidationError
from ....dtsx.document import is_true, number
from ....dtsx.flow_model import Column, Component, FlowObject, Port, lineage_in
from ....dtsx.model import ExpressionKind, Task
from ....variables.analysis import masked
from ....variables.package_expression import PackageExpression
from ....variables.store import ConnectionManager, PropertyValue, Variables
from .description import Formula
from .rows import ColumnCopy, ErrorOutput, type_of

Choice = TypeVar("Choice")


class SavedComponent:
    """It gathers what stops the component from running without stopping its description."""

    def __init__(self, variables: Variables, task: Task, component: Component) -> None:
        assert task.flow
        self.variables = variables
        self.package = variables.package
        self.task = task
        self.flow = task.flow
        self.component = component
        self.name = component.name
        self.inputs = tuple(port for port in component.inputs if self.flow.feeder(port.id))
        self.outputs = tuple(component.normal_outputs)
        self.refusals: list[Error] = []
        self.needed: list[PropertyValue] = []  # the values that a run of it depends on
        self.words: dict[tuple[FlowObject, str], str] = {}  # what the codes of properties stand for
        self._arriving = {port: self.flow.arriving(port) for port in component.inputs}

    def refuse(self, problem: str, hint: str | None = None) -> None:
        """Record why the component cannot be run, as words to follow its name."""
        self.refusals.append(UnsupportedError(problem, hint=hint))

    def reject(self, problem: str, code: str = "unsupported") -> None:
        """As `refuse`, for what SSIS too would reject."""
        self.refusals.append(ValidationError(problem, code=code))

    # Settings

    def has(self, name: str) -> bool:
        return name.lower() in self.component.properties

    def value(self, name: str, part: FlowObject | None = None) -> PropertyValue:
        """A property of the component or of one of its parts, which a run may not need."""
        saved = (part or self.component).properties.get(name.lower(), "")
        path = f"{part.name}.{name}" if part else name
        return self.variables.property_of(self.component, path, saved)

    def setting(self, name: str, part: FlowObject | None = None) -> str:
        """A property that every run needs."""
        if (value := self.value(name, part)).is_computed:
            self._need(value)
        return value.text

    def flag(self, name: str, part: FlowObject | None = None) -> bool:
        return is_true(self.setting(name, part))

    def number(self, name: str, part: FlowObject | None = None, default: int = 0) -> int:
        return number(self.setting(name, part), default)

    def choice(
        self, name: str, choices: Sequence[Choice], part: FlowObject | None = None, default: int = 0
    ) -> Choice:
        """What a property's number stands for."""
        if (code := self.number(name, part, default)) not in range(len(choices)):
            owner = f"its column {part.name}" if part else "it"
            raise UnsupportedError(f"{owner} has {name} {code}")
        if isinstance(word := choices[code], str):
            self.words[part or self.component, name.lower()] = word.replace("_", " ")
        return choices[code]

    def variable(self, name: str) -> PropertyValue:
        """The value of the variable of a name or an id."""
        return self.variables.named(name.strip(), self.task)

    @property
    def possible_assignments(self) -> tuple[str, ...]:
        """The variables that it may set, where its own kind cannot say."""
        saved = (
            self.component.properties.get(name, "")
            for name in ("variablename", "readwritevariables")
        )
        return tuple(filter(None, map(str.strip, ",".join(saved).split(","))))

    def connection(self, role: str | None = None) -> ConnectionManager | None:
        """The connection manager that it uses in a role, or else its first."""
        uses = [use for use in self.component.connections if use.id or use.name]
        found = next((use for use in uses if use.role == role), uses[0] if uses else None)
        return self.variables.connection(found.id, found.name) if found else None

    @property
    def locale(self) -> str | int:
        own = self.component.locale
        return self.package.locale or (own if own > 0 else self.task.locale)

    def _need(self, value: PropertyValue) -> None:
        self.needed.append(value)
        if isinstance(value.problem, CompileError):
            self.refusals.append(value.problem)

    # Ports and columns

    @property
    def input(self) -> Port:
        if len(self.inputs) != 1:
            code = "unsupported" if self.inputs else "unfed-column"
            raise ValidationError(f"it has {len(self.inputs)} inputs, not one", code=code)
        return self.inputs[0]

    @property
    def output(self) -> Port:
        if not self.outputs:
            raise UnsupportedError("it has no output")
        return self.outputs[0]

    def errors(self, codes: tuple[int, int, int] | None = None) -> ErrorOutput:
        return ErrorOutput(next((p for p in self.component.outputs if p.is_error), None), codes)

    def reaching(self, port: Port) -> list[Column]:
        """Every column of the rows at an input, whether the component lists it or not."""
        return list(self._arriving[port].values())

    def arriving(self, port: Port, used: Column) -> Column:
        """The upstream column that an input column stands for."""
        if (column := self._arriving[port].get(used.lineage)) is None:
            name = used.name or self.flow.columns.get(used.lineage, used).name or used.lineage
            raise ValidationError(
                f"it uses a column, {name}, that no upstream component supplies",
                code="unfed-column",
            )
        type_of(column)
        return column

    def named_by(self, column: Column, setting: str) -> tuple[Port, Column]:
        """The input and the column whose id a property of `column` holds."""
        wanted = lineage_in(self.setting(setting, column))
        for port in self.inputs:
            for used in port.columns:
                if used.id == wanted:
                    return port, self.arriving(port, used)
        for port in self.inputs:
            if wanted in self._arriving[port]:
                return port, self._arriving[port][wanted]
        message = (
            f"its column {column.name} comes from a column that no upstream component supplies"
        )
        raise ValidationError(message, code="unmapped-column")

    def output_named_by(self, used: Column, setting: str) -> Column | None:
        """The output column whose id a property of an input column holds."""
        return self._output_columns.get(lineage_in(self.setting(setting, used)))

    @cached_property
    def _output_columns(self) -> dict[str, Column]:
        return {id: column for column in self.output.columns for id in (column.lineage, column.id)}

    def copy(self, source: Column, target: Column) -> ColumnCopy:
        copy = ColumnCopy(source, target, self.locale)
        try:
            _ = copy.conversion
        except CompileError as error:
            self.reject(f"its column {target.name} cannot hold {source.name}: {error.message}")
        return copy

    def copies(self, columns: Sequence[Column], setting: str) -> tuple[ColumnCopy, ...]:
        """How to fill output columns that each name their source in a property."""
        return tuple(self.copy(self.named_by(column, setting)[1], column) for column in columns)

    # Expressions

    def formula(self, part: FlowObject) -> Formula:
        """The expression of a derived column or of a split's output."""
        if (location := self.package.saved.location(part)) is None:
            raise ValidationError(f"it has no expression for {part.name}")
        text, masker = None, self.package.masker
        for name in ("Expression", "FriendlyExpression"):
            path = f"{location.names[-1]}.{name}"
            value = self.variables.property_of(self.component, path, location.stored)
            if value.is_computed:
                self._need(value)
                text = value.text
        analysis = self.variables.analyse(location, text)
        problem, compiled = analysis.problem(masker), analysis.expression
        if compiled and location.use is ExpressionKind.CONDITION and compiled.type.id is not T.BOOL:
            error = CompileError(analysis.source, [analysis.not_boolean()], location.place)
            problem = masked(error, masker)
        self._need(PropertyValue(None, "", problem, analysis.unknown, analysis.rests_on))
        listed = PackageExpression(analysis, masker)
        columns = {n: self.arriving(self.input, analysis.columns[n]) for n in listed.columns}
        variables = (*listed.variables, *analysis.undeclared)
        return Formula(part, listed.text, columns, variables, None if problem else compiled)
