"""The machine's faults as errors that name the row, the values and the cause."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

from .. import limits
from .._native import machine
from ..checker.tree import Node, post_order
from ..dtypes.codepages import best_fit
from ..dtypes.types import DATES, NUMBERS, T
from ..errors import EvaluationError, InputError, LimitError, TruncationError, UsageError, clip
from ..faults import Fault
from .program import Program

_MOST_VALUES_SHOWN = 6

_HINTS = {
    Fault.DIVIDE_BY_ZERO: "test the divisor first, as in d == 0 ? 0 : n / d",
    Fault.OPERATOR_OVERFLOW: "cast an operand to a wider type first",
    Fault.NUMERIC_OVERFLOW: "cast an operand to fewer decimal places, or to DT_R8",
    Fault.SUBSTRING_LENGTH: "FINDSTRING gives 0 where it finds nothing; test for that first",
    Fault.NEGATIVE_LENGTH: "FINDSTRING gives 0 where it finds nothing; test for that first",
    Fault.SUBSTRING_START: "positions start at 1",
}


def fault_of(number: int) -> Fault:
    return Fault[machine.FAULTS[number]]


def describe(fault: Fault, node: Node) -> str:
    wording = fault.wording.format(type=node.type)
    if fault is Fault.TRUNCATION and node.op == "column":
        return "the text goes on after a U+0000, where SSIS ends it"
    if fault is Fault.TRUNCATION and node.type.code_page:
        lacks = "has a character that the code page lacks"
        return f"the text {lacks}" if node.type.id is T.TEXT else f"{wording}, or {lacks}"
    return wording


def fault_error(
    program: Program, fault: Fault, node: Node, row: int, value_of: Callable[[str], Any]
) -> EvaluationError:
    read = dict.fromkeys(part.name for part in post_order(node) if part.op == "column")
    values = {name: value_of(name) for name in islice(read, _MOST_VALUES_SHOWN)}
    return (TruncationError if fault is Fault.TRUNCATION else EvaluationError)(
        describe(fault, node),
        code=fault.code,
        source=program.source,
        span=node.span,
        row=row,
        ssis_code=fault.ssis_code,
        values=values,
        hint=_hint(program, fault, node, values),
    )


def _hint(program: Program, fault: Fault, node: Node, values: dict[str, Any]) -> str | None:
    if fault is Fault.TRUNCATION and node.op == "column":
        return "read it as DT_NTEXT to keep it whole, or ignore truncation to cut it as SSIS does"
    if fault is Fault.TRUNCATION and (code_page := node.type.code_page):
        texts = [*values.values(), *(part.value for part in post_order(node))]
        if any(isinstance(text, str) and best_fit(text, code_page) != text for text in texts):
            return "use DT_WSTR or code page 65001, or ignore truncation for Windows' best fit"
    if fault is Fault.TRUNCATION and node.type.id in (T.WSTR, T.STR):
        return (
            f"cast to a longer type, or cut the text on purpose with LEFT(..., {node.type.length})"
        )
    if fault is Fault.CAST_FAILED and not node.value:
        if any(isinstance(value, str) and not value.strip() for value in values.values()):
            return f'empty text does not convert; write TRIM(x) == "" ? NULL({node.type}) : ...'
        if program.settings.locale and (node.type.id in NUMBERS or node.type.id in DATES):
            return f"text is read by the rules of the locale {program.settings.locale.name}"
    return _HINTS.get(fault)


def limit_error(row: int) -> LimitError:
    value, total = limits.MAX_VALUE_BYTES // limits.MIB, limits.MAX_ROW_BYTES // limits.MIB
    message = f"row {row} computes more than {value} MiB in one value, or {total} MiB in all"
    return LimitError(message, code="value-too-large")


def missing_column(name: str, holder: str) -> InputError:
    return InputError(f'{holder} has no column "{clip(name)}"', code="unknown-column")


def row_error(program: Program, row: Any, problem: tuple[int, int] | Exception) -> Exception:
    """What a row call raises for a fault and its step, or for an exception that it met."""
    if isinstance(problem, tuple):
        fault, node = fault_of(problem[0]), program.code.nodes[problem[1]]
        return fault_error(program, fault, node, 0, lambda name: row[name])
    if isinstance(problem, machine.TooLarge):
        return limit_error(0)
    if row is not None and not isinstance(row, Mapping) and not hasattr(row, "keys"):
        message = f"a row is a mapping of column names to values, not a {type(row).__name__}"
        return UsageError(message, code="not-a-row", hint="for a table, call evaluate()")
    present = () if row is None else set(row.keys())
    missing = [name for name in program.inputs if name not in present]
    return missing_column(missing[0], "the row") if missing else problem
