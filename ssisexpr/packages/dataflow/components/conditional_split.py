"""Conditional Split: each row goes to the first output whose condition holds."""

from collections.abc import Mapping
from typing import Self

import pyarrow as pa

from .... import transforms
from ....dataclass import dataclass
from ....errors import ValidationError
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base import algebra
from .base.description import Description, Formula, inverted, names_read
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, ErrorOutput, dispositions, renamed, tracing
from .base.saved import SavedComponent


@dataclass(frozen=True)
class ConditionalSplit(ComponentKind):
    cases: Mapping[Port, Formula]  # in the order in which they are tried
    default: Port
    errors: ErrorOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        defaults = [output for output in saved.outputs if saved.flag("IsDefaultOut", output)]
        if len(defaults) != 1:
            raise ValidationError("it does not have exactly one default output")
        if len({output.name for output in saved.outputs}) < len(saved.outputs):
            saved.reject("two of its outputs have the same name")
        cases = [output for output in saved.outputs if output not in defaults]
        cases.sort(key=lambda output: saved.number("EvaluationOrder", output))
        return cls({case: saved.formula(case) for case in cases}, defaults[0], saved.errors())

    def describe(self) -> Description:
        formulas = tuple(self.cases.values())
        read = dict.fromkeys(column for each in formulas for column in each.columns.values())
        settings = {f'"{output.name}" if': each.shown for output, each in self.cases.items()}
        settings["otherwise"] = f'"{self.default.name}"'
        route = algebra.ConditionalSplit(
            {output: each.value for output, each in self.cases.items()}, self.default
        )
        return Description(
            conditions=tuple(read),
            formulas=formulas,
            settings=settings,
            operation=route,
            catches=(self.default,),
        )

    def start(self, environment: Environment) -> Operator:
        return _SplitOperator(self)


class _SplitOperator(Operator):
    def __init__(self, kind: ConditionalSplit) -> None:
        self._kind = kind
        self._names = names_read(kind.cases.values())
        self._keys = inverted(self._names)
        self._split = transforms.ConditionalSplit(
            {output.name: formula.expression for output, formula in kind.cases.items()},
            kind.default.name,
            **dispositions({output.name: output for output in kind.cases}),
        )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        with tracing(rows):
            result = self._split(renamed(rows, self._names))
        for output in (*self._kind.cases, self._kind.default):
            yield output, renamed(result[output.name], self._keys)
        yield from self._kind.errors.rejected(renamed(result.errors, self._keys))
