"""Which NULL columns make an expression NULL.

A *scenario* says which columns are NULL. All are followed at once, one bit each, so a guard such as
`!ISNULL(x) && x > 0` is understood however it is phrased. `columns` are those that can be NULL.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from ..dtypes.types import T
from .tree import Node, post_order

_MOST_COLUMNS_COMBINED = 8
_MOST_COLUMNS_BLAMED = 64


class _Can(NamedTuple):
    """The scenarios in which a part can be each thing. Any other value counts as both."""

    null: int
    true: int
    false: int
    blame: Mapping[str, int] = {}  # those in which its NULL is a column's, passed on

    @property
    def value(self) -> int:
        return self.true | self.false


def null_causes(tree: Node, columns: Sequence[str]) -> list[str] | None:
    """The columns whose NULL can become that of `tree`, or None if it is never NULL.

    The list is empty if its only NULL is one that it makes itself. A column that a guard merely
    tests, as `a` in `ISNULL(a) && b > 0`, is no cause.
    """
    result, _ = _follow(tree, columns)
    return [name for name in columns if result.blame.get(name)] if result.null else None


def outcomes_if_null(tree: Node, columns: Sequence[str]) -> dict[str, set[bool | None]]:
    """What a condition can give while each column is NULL."""
    result, null_in = _follow(tree, columns)
    outcomes = {None: result.null, True: result.true, False: result.false}
    return {
        name: {outcome for outcome, scenarios in outcomes.items() if scenarios & null_in[name]}
        for name in columns
    }


def _follow(tree: Node, columns: Sequence[str]) -> tuple[_Can, dict[str, int]]:
    """What `tree` can be, and the scenarios in which each column is NULL."""
    most = len(columns) if len(columns) <= _MOST_COLUMNS_COMBINED else 1
    scenarios = [nulls for size in range(most + 1) for nulls in combinations(columns, size)]
    scenarios.append(tuple(columns))
    every = (1 << len(scenarios)) - 1
    null_in = dict.fromkeys(columns, 0)
    for bit, nulls in enumerate(scenarios):
        for name in nulls:
            null_in[name] |= 1 << bit
    done: list[_Can] = []
    for node in post_order(tree):
        first = len(done) - len(node.args)
        done[first:] = [_can(node, done[first:], every, null_in)]
    return done[0], null_in


def _can(node: Node, args: list[_Can], every: int, null_in: dict[str, int]) -> _Can:
    match node.op:
        case "literal" if node.value is None:
            return _Can(every, 0, 0)
        case "literal" if isinstance(node.value, bool):
            return _Can(0, every, 0) if node.value else _Can(0, 0, every)
        case "column":
            null = null_in.get(node.name, 0)
            return _Can(null, every & ~null, every & ~null, {node.name: null})
        case "ISNULL":
            return _Can(0, args[0].null, args[0].value)
        case "REPLACENULL":
            return _either(_Can(0, args[0].true, args[0].false), _only(args[1], args[0].null))
        case "not":
            return _negated(args[0])
        case "and":
            return _all(args, every)
        case "or":
            return _negated(_all([_negated(arg) for arg in args], every))
        case "case":
            result = args[-1]
            for test, then in zip(args[-3::-2], args[-2::-2], strict=True):
                chosen = _either(_only(then, test.true), _only(result, test.false))
                result = _either(chosen, test._replace(true=0, false=0))
            return result
        case "compare" if node.args[0].type.id is T.BOOL:
            a, b = args
            same, differ = a.true & b.true | a.false & b.false, a.true & b.false | a.false & b.true
            equal = _Can(a.null | b.null, same, differ, _blame(args, every))
            return equal if node.value == "==" else _negated(equal)
    null, value = 0, every
    for arg in args:
        null, value = null | arg.null, value & arg.value
    return _Can(null, value, value, _blame(args, every))


def _blame(parts: Iterable[_Can], scenarios: int) -> dict[str, int]:
    blame: dict[str, int] = {}
    for name, blamed in (item for part in parts for item in part.blame.items()):
        if blamed & scenarios and (name in blame or len(blame) < _MOST_COLUMNS_BLAMED):
            blame[name] = blame.get(name, 0) | blamed & scenarios
    return blame


def _negated(can: _Can) -> _Can:
    return can._replace(true=can.false, false=can.true)


def _only(can: _Can, scenarios: int) -> _Can:
    null, true, false = (each & scenarios for each in can[:3])
    return _Can(null, true, false, _blame([can], null))


def _either(a: _Can, b: _Can) -> _Can:
    null = a.null | b.null
    return _Can(null, a.true | b.true, a.false | b.false, _blame([a, b], null))


def _all(operands: list[_Can], every: int) -> _Can:
    some_null, all_true, some_false, none_false = 0, every, 0, every
    for can in operands:
        some_null, some_false = some_null | can.null, some_false | can.false
        all_true, none_false = all_true & can.true, none_false & (can.true | can.null)
    null = some_null & none_false
    return _Can(null, all_true, some_false, _blame(operands, null))
