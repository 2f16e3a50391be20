"""Conditional Split."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from ..checker import not_a_condition
from ..dtypes import SsisType, TypeId
from ..errors import CompileError, EvaluationError, Span, UsageError
from ..expression import Expression
from ..faults import Fault
from ..frames.base import Frame, Rows
from .dispositions import Failures, Rejects
from .formulas import Formula, FormulaOptions, Formulas
from .outputs import Routing


class ConditionalSplit(Formulas):
    """Sends each row to the first output whose condition is TRUE, as SSIS's Conditional Split does.

    - `cases` maps each output's name to its condition, in order.
    - `default` names the output for the rows that meet no condition.
    - `options` are described under `FormulaOptions`.

    Calling it with a frame returns `OutputFrames`, which maps the output names to frames. A NULL
    condition is an error, and an ignored error counts as FALSE. By default, `ErrorColumn` is 0,
    which means the whole row.
    """

    noun = "output"
    null_type = SsisType(TypeId.BOOL)

    def __init__(
        self,
        cases: Mapping[str, Formula],
        default: str = "Default",
        **options: Unpack[FormulaOptions],
    ) -> None:
        super().__init__(cases, {}, **options)
        if not isinstance(default, str):
            raise UsageError("default must be the name of an output", code="bad-option")
        if default in cases:
            raise UsageError(
                f'"{default}" names both a condition and the default output',
                code="duplicate-output",
                hint="give one of them another name",
            )
        self.outputs = (*cases, default)

    def _route(self, frame: Frame, expressions: Mapping[str, Expression]) -> Routing:
        rejects = Rejects(len(frame))
        output = np.full(len(frame), len(self.outputs) - 1, np.int32)
        rows = np.arange(len(frame))  # those that no condition has taken yet
        for number, (name, condition) in enumerate(expressions.items()):
            some = rows if len(rows) < len(frame) else None
            values = self._evaluate(name, condition, frame, rejects, 0, some)
            if values.null_count:
                nulls = _null_conditions(condition, frame, rows[np.asarray(values.is_null())])
                rejects.add(nulls, self._on_error[name], name, self._lineage_ids.get(name, 0))
                values = values.fill_null(False)
            taken = np.asarray(values)
            output[rows[taken]] = number
            rows = rows[~(taken | rejects.mask[rows])]
        return Routing(output, {}, rejects)

    def _accept(self, expression: Expression) -> None:
        if expression.type.id is not TypeId.BOOL:
            found = not_a_condition(expression.source, expression.checked.tree)
            raise CompileError(expression.source, [found])


def null_condition_hint(values: Mapping[str, Any], alternative: str) -> str:
    """How to fix a condition that is NULL for a row with these `values`."""
    null = next((name for name, value in values.items() if value is None), None)
    test = f"!ISNULL([{null}])" if null and "[" not in null else "!ISNULL(...)"
    return f"to count NULL as FALSE, write {test} && (...), or {alternative}"


def _null_conditions(condition: Expression, frame: Frame, rows: Rows) -> Failures:
    fault = Fault.NULL_CONDITION

    def error(i: int) -> EvaluationError:
        values = frame.row(int(rows[i]), condition.columns)
        return EvaluationError(
            fault.wording,
            code=fault.code,
            source=condition.source,
            span=Span(0, len(condition.source)),
            row=int(rows[i]),
            ssis_code=fault.ssis_code,
            values=values,
            hint=null_condition_hint(values, "ignore errors"),
        )

    return Failures.alike(rows, fault.row_code, fault.wording, error)
