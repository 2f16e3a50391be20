"""When a part can be NULL, so that only a condition that needs it gets an arm for NULL."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

Columns = frozenset[str]
_NONE: Columns = frozenset()
_NO_COLUMN = ""  # stands for a NULL that no column explains


class Nulls(NamedTuple):
    """A part is NULL only if one of `causes` is. A NULL in any of the other three settles it."""

    causes: Columns = _NONE
    null_if: Columns = _NONE
    true_if: Columns = _NONE
    false_if: Columns = _NONE

    def negated(self) -> "Nulls":
        return self._replace(true_if=self.false_if, false_if=self.true_if)


NEVER_NULL = Nulls()
MAYBE_NULL = Nulls(frozenset({_NO_COLUMN}))


def _union(sets: Iterable[Columns]) -> Columns:
    return _NONE.union(*sets)


def of_column(name: str) -> Nulls:
    return Nulls(frozenset({name}), frozenset({name}))


def strict(args: Sequence[Nulls]) -> Nulls:
    """Of a part that is NULL just when an argument is."""
    return Nulls(_union(arg.causes for arg in args), _union(arg.null_if for arg in args))


def conjunction(args: Sequence[Nulls]) -> Nulls:
    false_if = _union(arg.false_if for arg in args)
    return Nulls(
        _union(arg.causes for arg in args) - false_if,
        frozenset.intersection(*(arg.null_if for arg in args)),
        frozenset.intersection(*(arg.true_if for arg in args)),
        false_if,
    )


def choice(args: Sequence[Nulls]) -> Nulls:
    """Of conditions and their values in turn, and a last value."""
    causes: set[str] = set()
    present: set[str] = set()  # known not to be NULL, since no earlier arm was taken
    for test, then in zip(args[:-1:2], args[1::2], strict=True):
        causes |= (test.causes | (then.causes - test.null_if - test.false_if)) - present
        present |= test.null_if | test.true_if
    return Nulls(frozenset(causes | (args[-1].causes - present)), args[0].null_if)
