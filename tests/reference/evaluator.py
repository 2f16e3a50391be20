"""Evaluates a typed tree on one row, by recursion."""

import datetime as dt
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ssisexpr import Error
from ssisexpr.catalogue import FUNCTIONS, RowFault
from ssisexpr.checker.tree import post_order
from ssisexpr.dtypes.locales import EN_US
from ssisexpr.dtypes.promotion import PLAIN
from ssisexpr.dtypes.types import DECIMALS, INTEGERS, STRINGS, TEMPORALS, T
from ssisexpr.errors import Span
from ssisexpr.faults import Fault
from ssisexpr.syntax.literals import to_single

from . import operators
from .casts import Caster
from .values import datetime_of, fits, from_python, is_misfit, to_python


@dataclass
class Failure(Exception):
    """How a row fails. After a truncation, `value` is the shortened result."""

    fault: Fault
    span: Span | None
    value: Any = field(default=None, compare=False)


def outcome(tree, row, locale=EN_US, now=None):
    """The Python value of `tree` for `row`, None for NULL, or a Failure."""
    run = _Run(locale, now or dt.datetime.now())
    judged = _read_for_values(tree)
    for node in post_order(tree):
        if node.op == "column":
            run.row[node.name] = from_python(row[node.name], node.type)
            if node.name not in judged:
                continue
            if node.type.id in STRINGS and row[node.name]:
                run.row[node.name], _, rest = run.row[node.name].partition("\0")
                run.cuts += [node.span] * bool(rest.strip("\0"))
            if is_misfit(run.row[node.name], node.type):
                return Failure(Fault.MISFIT, None)
    try:
        value = to_python(run.value(tree), tree.type)
    except Failure as failure:
        return failure
    return Failure(Fault.TRUNCATION, run.cuts[0], value) if run.cuts else value


def _read_for_values(tree):
    """The columns that stand anywhere but directly under ISNULL."""
    tested = [node.args[0] for node in post_order(tree) if node.op == "ISNULL"]
    tested = {node.args[0] if node.implicit else node for node in tested}
    return {node.name for node in post_order(tree) if node.op == "column" and node not in tested}


def fold(node, locale=EN_US):
    """What the checker needs of an evaluator."""
    result = outcome(node, {}, locale)
    if isinstance(result, Failure):
        raise Error(result.fault.wording.format(type=node.type), code=result.fault.code)
    return result


class _Run:
    def __init__(self, locale, now):
        self.now = now
        self.caster = Caster(locale, now)
        self.row = {}
        self.cuts = []

    def value(self, node):
        try:
            return self._compute(node)
        except RowFault as raised:
            raise Failure(raised.fault, node.span) from None

    def _compute(self, node):
        if node.op in ("literal", "variable"):
            return from_python(node.value, node.type)
        if node.op == "column":
            return self.row[node.name]
        if node.op in ("and", "or"):
            return self._logic(node.args, decisive=node.op == "or")
        if node.op == "case":
            return self._case(*node.args)
        if node.op in FUNCTIONS and FUNCTIONS[node.op].lazy:
            return FUNCTIONS[node.op].body(*(partial(self.value, arg) for arg in node.args))
        evaluate = self._argument if node.op in FUNCTIONS else self.value
        values = [evaluate(arg) for arg in node.args]
        return None if None in values else self._strict(node, values)

    def _logic(self, operands, decisive):
        result = not decisive
        for operand in operands:
            value = self.value(operand)
            if value is decisive:
                return decisive
            if value is None:
                result = None
        return result

    def _case(self, first, *rest):
        value = self.value(first)
        if not rest or value is None:
            return value
        return self.value(rest[0]) if value else self._case(*rest[1:])

    def _strict(self, node, values):
        if node.op == "cast":
            value = self.caster.cast(values[0], node.args[0].type, node.type)
            self.cuts += [node.span] * self.caster.was_cut
            return value
        if node.op in operators.ARITHMETIC:
            return operators.arithmetic(node.op, *values, node.type)
        if node.op in operators.BITWISE:
            return operators.BITWISE[node.op](*values)
        if node.op in ("negate", "bit_not"):
            return getattr(operators, node.op)(values[0], node.type)
        if node.op == "not":
            return not values[0]
        if node.op == "concat":
            return values[0][:0].join(values)
        if node.op == "compare":
            return operators.compare(node.value, *values, node.args[0].type)
        return self._call(node, values)

    def _call(self, node, values):
        body, types = FUNCTIONS[node.op].body, [arg.type for arg in node.args]
        asked = {
            k: v for k, v in {"now": self.now, "types": types}.items() if k in body.__annotations__
        }
        result = body(*([node.value] if node.value else []), *values, **asked)
        if result is None:
            return None
        if node.type.id in INTEGERS | DECIMALS and not fits(result, node.type):
            raise RowFault(Fault.FUNCTION_OVERFLOW)
        if node.type.id in TEMPORALS:
            return from_python(result, node.type)
        if node.type.id in INTEGERS:
            return int(result)
        return to_single(result) if node.type.id is T.R4 else result

    def _argument(self, node):
        """A date argument is a DT_DBTIMESTAMP, which silently loses digits past the third."""
        if (value := self.value(node)) is None or node.type.id not in TEMPORALS:
            return value
        ticks = self.caster.cast(value, node.type, PLAIN[T.DBTIMESTAMP]).ticks
        return datetime_of(ticks - ticks % 10_000)
