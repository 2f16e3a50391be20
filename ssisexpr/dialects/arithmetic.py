"""The operators on numbers."""

import operator

from ..catalogue.forms import Forms
from ..checker.tree import Node
from ..dtypes.promotion import PLAIN
from ..dtypes.types import DECIMALS, FLOATS, SIGNED, SsisType, T
from ..faults import Fault
from . import decimals, floats
from .fragments import Bound, Fragment
from .logic import one_loosened
from .templates import fill
from .writer import Writer

_SYMBOLS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "modulo": "%"}
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_QUOTIENT = Forms("{} / {}", duckdb="{} // {}", spark="CAST({} DIV {} AS {})")
_UI8_QUOTIENT = Forms("({0} - {0} % {1}) / {1}", duckdb="{0} // {1}", postgres="DIV({0}, {1})")
_BITWISE = {
    "bit_and": Forms("{} & {}"),
    "bit_or": Forms("{} | {}"),
    "bit_xor": Forms("{} ^ {}", duckdb="XOR({}, {})", postgres="{} # {}"),
}


def binary(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    return calculate(writer, _SYMBOLS[node.op], args[0], args[1], node.type)


def calculate(writer: Writer, symbol: str, a: Fragment, b: Fragment, of: SsisType) -> Fragment:
    if of.id in FLOATS:
        return floats.arithmetic(writer, symbol, a, b, of)
    if of.id in DECIMALS:
        return _decimal(writer, symbol, a, b, of)
    if symbol in "/%":
        return _division(writer, symbol, a, b, of)
    result = fill(f"{{}} {symbol} {{}}", *_operands(a, b))
    if of.id is T.UI8 and writer.dialect.name != "duckdb":
        result = writer.cast(result, of)
    return writer.fitted(result, of, *_reach(symbol, a, b), Fault.OPERATOR_OVERFLOW)


def _operands(a: Fragment, b: Fragment) -> tuple[Fragment, Fragment]:
    return one_loosened(a, b) if a.type.id in SIGNED else (a, b)


def _reach(symbol: str, a: Fragment, b: Fragment) -> tuple[Bound, Bound]:
    ends = [_OPERATIONS[symbol](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return min(ends), max(ends)


def _division(writer: Writer, symbol: str, a: Fragment, b: Fragment, of: SsisType) -> Fragment:
    if b.low <= 0 <= b.high:
        writer.fails_if(fill("{} = 0", b.plain), Fault.DIVIDE_BY_ZERO, of)
    is_natural = a.low >= 0 and b.low >= 0
    meets_the_edge = a.low == of.bounds[0] and b.low <= -1 <= b.high
    if symbol == "%":
        if meets_the_edge and writer.dialect.is_tsql:  # it would overflow in dividing
            b = fill("CASE WHEN {0} = -1 THEN 1 ELSE {0} END", b).of(of, b.low, b.high)
        size = min(a.size, b.size)
        return fill("{} % {}", *_operands(a, b)).of(of, 0 if a.low >= 0 else -size, size)
    if of.id is T.UI8:
        return writer.cast(writer.fill(_UI8_QUOTIENT, a, b), of).of(of, 0, a.high)
    result = writer.fill(_QUOTIENT, *_operands(a, b), writer.type_name(of))
    high = a.size if meets_the_edge else min(a.size, of.bounds[1])
    low = 0 if is_natural else max(-a.size, of.bounds[0])
    return writer.fitted(result, of, low, high, Fault.OPERATOR_OVERFLOW)


def _decimal(writer: Writer, symbol: str, a: Fragment, b: Fragment, of: SsisType) -> Fragment:
    fault = Fault.NUMERIC_OVERFLOW if of.id is T.NUMERIC else Fault.OPERATOR_OVERFLOW
    if symbol == "/":
        if of.id is T.CY:
            return decimals.money_quotient(writer, a, b)
        result = decimals.quotient(writer, a, b, of.fraction_digits)
        has_its_type = writer.dialect.name != "spark"
    else:
        result = decimals.exactly(writer, symbol, a, b, _reach(symbol, a, b), of)
        is_wider = of.id is T.CY and writer.dialect.name in ("spark", "tsql")
        has_its_type = result.type.scale == of.fraction_digits and not is_wider
    if has_its_type:
        return writer.fitted(result, of, result.low, result.high, fault)
    return decimals.rescaled(writer, result, of, fault)


def negate(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    (part,) = args
    writer.subject = "the negation"
    decimals.require_exact_sign_change(writer, part)
    result = fill("-{}", part)
    if node.type.id in FLOATS:
        return result.of(node.type, part.low, part.high).but(finite=part.finite)
    return writer.fitted(result, node.type, -part.high, -part.low, Fault.NEGATION_OVERFLOW)


def bitwise(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    if node.type.id is T.UI8 and writer.dialect.name != "duckdb":
        writer.refuse(f"{writer.subject} on {PLAIN[T.UI8]}")
    return writer.fill(_BITWISE[node.op], *args).of(node.type)


def bit_not(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    of = node.type
    if of.id in SIGNED:
        return fill("(~{})", args[0]).of(of)
    return writer.cast(fill("{} - {}", of.bounds[1], args[0]), of).of(of)
