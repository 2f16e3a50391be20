"""DuckDB's types, and compiled expressions of them.

A value is what `fetchall` gives: a decimal has its type's scale and no negative zero, and a float
is finite. A struct is a tuple, and an interval a number of months.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from ...dataclass import dataclass
from ...errors import Error
from .interface import NotCovered, Undecided

Registers = list[Any]  # the state of one run
Run = Callable[[Registers], Any]
INPUTS, ROWS_LEFT = 0, 1  # the first registers
# What Python raises where DuckDB has an error of its own, or a value that Python cannot hold.
DOUBTS = (ArithmeticError, ValueError, RecursionError)


class Type(NamedTuple):
    name: str
    width: int = 0  # in decimal digits, of a decimal or an integer
    scale: int = 0
    fields: tuple[tuple[str, Type], ...] = ()


NULL, BOOLEAN, FLOAT, DOUBLE = map(Type, ("NULL", "BOOLEAN", "FLOAT", "DOUBLE"))
VARCHAR, BLOB, TEXTS, UUID = map(Type, ("VARCHAR", "BLOB", "VARCHAR[]", "UUID"))
DATE, TIMESTAMP, INTERVAL = map(Type, ("DATE", "TIMESTAMP", "INTERVAL"))
INTEGER, BIGINT, HUGEINT = Type("INTEGER", 10), Type("BIGINT", 19), Type("HUGEINT", 38)
TINYINT = Type("TINYINT", 3)
# Narrowest first. DuckDB's operators differ on the least HUGEINT, so it is left out.
INTEGERS = {
    TINYINT: range(-(2**7), 2**7),
    Type("UTINYINT", 3): range(2**8),
    Type("SMALLINT", 5): range(-(2**15), 2**15),
    INTEGER: range(-(2**31), 2**31),
    BIGINT: range(-(2**63), 2**63),
    Type("UBIGINT", 20): range(2**64),
    HUGEINT: range(1 - 2**127, 2**127),
}
FLOATS = (FLOAT, DOUBLE)
_OTHERS = (BOOLEAN, VARCHAR, BLOB, TEXTS, UUID, DATE, TIMESTAMP, INTERVAL)
_NAMED = {of.name: of for of in (*INTEGERS, *FLOATS, *_OTHERS)}


def decimal(width: int, scale: int) -> Type:
    return Type("DECIMAL", width, scale)


def is_exact(of: Type) -> bool:
    """Whether it is a decimal or an integer."""
    return of.width > 0


@lru_cache(maxsize=1024)
def type_named(name: str) -> Type:
    if found := re.fullmatch(r"DECIMAL\((\d\d?), ?(\d\d?)\)", name):
        return decimal(int(found[1]), int(found[2]))
    if name not in _NAMED:
        raise NotCovered(name)
    return _NAMED[name]


@dataclass(slots=True)
class Term:
    run: Run
    type: Type
    is_constant: bool = False
    value: Any = None  # of a constant
    is_literal: bool = False  # an integer that takes the type of what it meets, if it fits


def constant(value: Any, of: Type, is_literal: bool = False) -> Term:
    return Term(lambda _: value, of, True, value, is_literal)


def register(at: int, of: Type) -> Term:
    return Term(itemgetter(at), of)


def constant_text(term: Term) -> str:
    if not isinstance(term.value, str):
        raise NotCovered("text that is not a constant")
    return term.value


def folded(run: Run, of: Type, operands: Iterable[Term]) -> Term:
    """A term that depends only on `operands`. If those are constant it is computed now."""
    if all(operand.is_constant for operand in operands):
        with suppress(Undecided, Error, *DOUBTS):
            return constant(run([]), of)
    return Term(run, of)


def doubt_if_any(value: bool | None, operands: Iterable[Run], registers: Registers) -> None:
    """For use once an operand has failed: DuckDB may skip it if another has this value."""
    for operand in operands:
        with suppress(Error):
            if operand(registers) is value:
                raise Undecided from None


def strict(body: Callable[..., Any], of: Type, *operands: Term) -> Term:
    """A pure function that gives NULL if any operand is NULL."""
    return folded(strictly(body, operands), of, operands)


def strictly(body: Callable[..., Any], operands: Sequence[Term]) -> Run:
    runs = [operand.run for operand in operands]
    if len(runs) == 1:
        (only,) = runs
        return lambda r: None if (x := only(r)) is None else body(x)
    if len(runs) == 2 and operands[1].value is not None:
        first, second = runs[0], operands[1].value
        return lambda r: None if (x := first(r)) is None else body(x, second)

    def run(r: Registers) -> Any:
        values = []
        try:
            for operand in runs:
                values.append(operand(r))
        except Error:
            if None in values:
                raise Undecided from None
            doubt_if_any(None, runs[len(values) + 1 :], r)
            raise
        return None if None in values else body(*values)

    return run
