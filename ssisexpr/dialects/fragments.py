"""A piece of SQL, with what is known of its values."""

import math
from enum import IntEnum
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from ..dtypes.promotion import PLAIN
from ..dtypes.types import DECIMALS, FLOATS, INTEGERS, SsisType, T
from .nulls import NEVER_NULL, Nulls, of_column

VARIES: Any = object()
Bound = Fraction | int | float


class Level(IntEnum):
    """How tightly the outermost operator of a piece binds."""

    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    JOIN = 5  # || and the bit operators
    SUM = 6  # a leading minus too, which binds no tighter in T-SQL
    PRODUCT = 7
    COLLATE = 8
    ATOM = 9


class Fragment(NamedTuple):
    """SQL that gives values of `type`.

    A decimal has exactly the type's scale, and an integer is at least as wide as the type. `low`
    and `high` bound an exact number or the length of text, and `low` also the size of a float that
    is not zero.
    """

    text: str
    level: Level = Level.ATOM
    type: SsisType = PLAIN[T.BOOL]
    low: Bound = 0
    high: Bound = math.inf
    constant: Any = VARIES
    nulls: Nulls = NEVER_NULL
    raises: bool = False  # whether the database may raise an error for it
    finite: bool = True  # False for a float that may be infinite or NaN
    loose: "Fragment | None" = None  # the same values, more plainly, in some other type
    opposite: "Fragment | None" = None  # its negation, where that is plainer than NOT

    def of(self, of: SsisType, low: Bound | None = None, high: Bound | None = None) -> "Fragment":
        """The same SQL as values of a type, within the given bounds and the type's own."""
        least, most = bounds(of)
        low = least if low is None else min(max(low, least), most)
        high = most if high is None else max(min(high, most), least)
        return Fragment(self.text, self.level, of, low, high, nulls=self.nulls)

    def but(self, **changes: Any) -> "Fragment":
        return self._replace(**changes)

    @property
    def plain(self) -> "Fragment":
        return self.loose or self

    @property
    def is_constant(self) -> bool:
        return self.constant is not VARIES

    @property
    def size(self) -> Bound:
        """The greatest magnitude of an exact number."""
        return max(-self.low, self.high)

    def within(self, of: SsisType) -> bool:
        least, most = bounds(of)
        return least <= self.low and self.high <= most

    def bound_at(self, level: Level) -> str:
        """The text, in parentheses unless it binds at least as tightly as `level`."""
        return self.text if self.level >= level else f"({self.text})"


def unknown(text: str, of: SsisType, name: str) -> Fragment:
    """A column, which may hold any value of its type."""
    return (
        Fragment(text)
        .of(of, None, of.length)
        .but(nulls=of_column(name), finite=of.id not in FLOATS)
    )


@cache
def bounds(of: SsisType) -> tuple[Bound, Bound]:
    if of.id in INTEGERS:
        return of.bounds
    if of.id in DECIMALS:
        least, most = of.bounds
        return Fraction(least, 10**of.fraction_digits), Fraction(most, 10**of.fraction_digits)
    return 0, math.inf
