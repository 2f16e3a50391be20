"""Compiles an expression to a closure over the registers of a run."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from decimal import Decimal
from functools import cache
from typing import Any

from ...dataclass import dataclass
from ..functions.routines import Routine
from . import terms as t
from .arithmetic import ARITHMETIC
from .casts import cast, finite, is_implicit
from .interface import NotCovered, Shapes, Undecided
from .operators import OPERATORS, struct
from .parser import Node
from .primitives import PRIMITIVES
from .regexes import REGEX_FUNCTIONS
from .terms import Registers, Term, constant, type_named

_BUILDERS = ARITHMETIC | OPERATORS | PRIMITIVES | REGEX_FUNCTIONS
_UNSET = object()
_WORDS = {
    "null": constant(None, t.NULL),
    "true": constant(True, t.BOOLEAN),
    "false": constant(False, t.BOOLEAN),
}
_HELD_AS = {t.VARCHAR: str, t.BLOB: bytes, t.BOOLEAN: bool, t.DOUBLE: float}


@dataclass
class Unit:
    """What the parts of one program share."""

    shapes: Shapes
    routines: Mapping[str, Routine]
    registers: Registers = field(default_factory=lambda: [None, None])  # as a run starts
    slots: list[tuple[int, str]] = field(default_factory=list)
    closed: dict[Node, Term] = field(default_factory=dict)  # those that read only slots

    def register(self) -> int:
        self.registers.append(_UNSET)
        return len(self.registers) - 1


@dataclass(frozen=True)
class Scope:
    unit: Unit
    column: Callable[[str], Term]
    over_rows: Callable[[Node, Scope], Term]  # compiles a subquery, an aggregate or a row's number
    parameters: Mapping[str, Term] = field(default_factory=dict)

    def named(self, name: str) -> Term:
        return self.parameters.get(name) or self.column(name)


def expression(node: Node, scope: Scope) -> Term:
    if node.free:
        return _compiled(node, scope)
    unit = scope.unit
    if (term := unit.closed.get(node)) is None:
        term = _compiled(node, scope)
        if node.uses > 1 and node.children and not term.is_constant:
            term = _computed_once(term, unit.register())
        unit.closed[node] = term
    return term


def _computed_once(term: Term, at: int) -> Term:
    compute = term.run

    def run(r: Registers) -> Any:
        if (value := r[at]) is _UNSET:
            value = r[at] = compute(r)
        return value

    return Term(run, term.type)


def _compiled(node: Node, scope: Scope) -> Term:
    match node.kind:
        case "call":
            return _call(node.text, [expression(each, scope) for each in node.children], scope.unit)
        case "name":
            return scope.named(node.text)
        case "CAST" | "TRY_CAST":
            operand = expression(node.children[0], scope)
            return cast(operand, type_named(node.text), node.kind == "TRY_CAST")
        case "number":
            return _number(node.text)
        case "text":
            return constant(node.text, t.VARCHAR)
        case "word":
            return _WORDS[node.text]
        case "slot":
            scope.unit.slots.append((at := scope.unit.register(), node.text))
            return t.register(at, type_named(scope.unit.shapes.slot_type(node.text)))
        case "struct":
            return struct(node.text.split(), [expression(each, scope) for each in node.children])
        case "invoke":
            return _invoke(node, scope)
    return scope.over_rows(node, scope)


def _number(text: str) -> Term:
    if "e" in text:
        return cast(constant(text, t.VARCHAR), t.DOUBLE)
    whole, point, fraction = text.partition(".")
    if point and len(text) <= 39:
        return constant(Decimal(text), t.decimal(len(whole + fraction), len(fraction)))
    for of in (t.INTEGER, t.BIGINT, t.HUGEINT) if len(text) <= 39 else ():
        if int(text) in t.INTEGERS[of]:
            return constant(int(text), of, is_literal=True)
    raise NotCovered("a long number")


def _invoke(node: Node, scope: Scope) -> Term:
    names, parameters, steps = node.text.split(), dict(scope.parameters), []
    if len(names) != len(node.children) - 1:
        raise NotCovered("a lambda with other than its arguments")
    for name, child in zip(names, node.children[1:], strict=True):
        argument = expression(child, scope)
        if argument.is_constant:
            parameters[name] = constant(argument.value, argument.type)
        else:
            steps.append((at := scope.unit.register(), argument.run))
            parameters[name] = t.register(at, argument.type)
    body = expression(node.children[0], replace(scope, parameters=parameters))
    compute = body.run

    def run(r: Registers) -> Any:
        for at, argument in steps:
            r[at] = argument(r)
        return compute(r)

    return Term(run, body.type) if steps else cast(body, body.type)


@cache
def _takes(name: str, count: int) -> bool:
    try:
        inspect.signature(_BUILDERS[name]).bind(*range(count))
    except TypeError:
        return False
    return True


def _call(name: str, arguments: list[Term], unit: Unit) -> Term:
    if routine := unit.routines.get(name):
        return _routine(routine, arguments)
    if name not in _BUILDERS or not _takes(name, len(arguments)):
        raise NotCovered(name)
    return _BUILDERS[name](*arguments)


def _routine(routine: Routine, arguments: list[Term]) -> Term:
    wanted, returns = list(map(type_named, routine.parameters)), type_named(routine.returns)
    if len(wanted) != len(arguments) or not all(map(is_implicit, arguments, wanted)):
        raise NotCovered(f"these arguments of {routine.name}")
    held, kind = t.INTEGERS.get(returns), _HELD_AS.get(returns, int)
    if kind is int and held is None:
        raise NotCovered(f"a routine that gives {returns.name}")

    def call(*values: Any) -> Any:
        result = routine.body(*values)
        if result is None and routine.may_be_null:
            return None
        if type(result) is not kind or (held and result not in held):
            raise Undecided
        return finite(result) if isinstance(result, float) else result

    operands = list(map(cast, arguments, wanted))
    if routine.takes_host:
        return Term(t.strictly(call, [t.register(t.INPUTS, t.NULL), *operands]), returns)
    return t.strict(call, returns, *operands) if operands else Term(lambda _: call(), returns)
