"""Aggregate's operations. Each keeps a running result for every group."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..dataclass import dataclass
from ..dtypes import SsisType
from ..dtypes.arrow import from_arrow
from ..dtypes.types import FLOATS, NUMBERS, SIGNED, UNSIGNED, T
from ..errors import InputError, UsageError, show
from ..expression import compile
from ..frames.arrow import ArrowFrame, decoded, take
from ..frames.base import Column, Rows
from ..frames.common_type import converted
from . import unscaled as exact
from .external_sort import ExternalSorter
from .key_index import DistinctKeys
from .keys import Key, Mask, first_rows, is_null, ranks

# Rows wait until there are this many, and at least as many as groups, to be compared.
_FOLD_ROWS = 1 << 17
_PYTHON_INTEGER_BYTES = 48


@dataclass
class Accumulator(ABC):
    name: str
    operation: str
    flags: int
    declared: SsisType | None
    _groups: int = 0

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The memory that it holds."""

    @abstractmethod
    def add(self, groups: Rows, count: int, column: Column) -> None:
        """Take in more rows: `groups` numbers each one's group, of `count` so far.

        The column's type holds the values of all earlier ones.
        """

    @abstractmethod
    def result(self) -> Column:
        """One value for each group."""

    def _target(self, default: SsisType) -> SsisType:
        target = self.declared or default
        if target.id not in NUMBERS:
            message = f"the {self.operation} {show(self.name)} cannot be {target}"
            raise UsageError(message, code="bad-option")
        return target

    def _of_floats(self, floats: NDArray[np.float64], nulls: Mask, target: SsisType) -> Column:
        """Floats as the output column's type, as a cast would store them."""
        cast = compile("x", {"x": "DT_R8"}, result_type=target)
        outcome = cast.try_evaluate({"x": pa.array(floats, mask=nulls)})
        if outcome.failed or not np.isfinite(floats).all():
            raise self._overflow(target)
        return outcome.values

    def _of_quotients(
        self, totals: exact.Unscaled, scale: int, divisors: Rows, nulls: Mask, target: SsisType
    ) -> Column:
        """Exact totals over their divisors. Surplus fraction digits are cut, as by a cast."""
        if target.id in FLOATS:
            return self._of_floats(exact.nearest_floats(totals, scale) / divisors, nulls, target)
        column = exact.as_column(exact.quotients(totals, scale, divisors, target), nulls, target)
        if column is None:
            raise self._overflow(target)
        return column

    def _overflow(self, target: SsisType) -> InputError:
        return InputError(
            f"the {self.operation} {show(self.name)} is outside the range of {target}",
            code="aggregate-overflow",
            hint="convert the column to a wider type first",
        )


@dataclass
class Count(Accumulator):
    _counts: Rows = field(default_factory=lambda: np.arange(0))

    @property
    def nbytes(self) -> int:
        return self._counts.nbytes

    def add(self, groups: Rows, count: int, column: Column) -> None:
        self._groups, self._counts = count, _with_room(self._counts, count)
        if self.operation != "count_all" and (nulls := is_null(column)).any():
            groups = groups[~nulls]
        np.add.at(self._counts, groups, 1)

    def result(self) -> Column:
        counts = self._counts[: self._groups]
        target = self._target(SsisType(T.UI4 if self.operation == "count_distinct" else T.UI8))
        return self._of_quotients(counts, 0, np.ones(1, np.int64), counts < 0, target)


class CountDistinct(Count):
    """It holds each pair of a group and a value, until it is told to send new ones to disk."""

    def __init__(self, name: str, operation: str, flags: int, declared: SsisType | None) -> None:
        super().__init__(name, operation, flags, declared)
        self._keys = [Key(f"{name} group"), Key(name, flags=flags)]
        self._pairs = DistinctKeys(self._keys)
        self._later: ExternalSorter | None = None

    @property
    def nbytes(self) -> int:
        return super().nbytes + self._pairs.nbytes

    def stop_growing(self, memory: float) -> None:
        """From now on, new pairs wait in a sort that has `memory`."""
        self._later = ExternalSorter(self._keys, memory)

    def add(self, groups: Rows, count: int, column: Column) -> None:
        pairs = pa.table([groups.astype(np.uint32), column], [key.column for key in self._keys])
        known = len(self._pairs)
        numbers = self._pairs.numbers(pairs, adding=self._later is None)
        if self._later is not None:
            self._later.add(ArrowFrame(pairs).take(np.flatnonzero(numbers < 0)).native)
        new = first_rows(numbers, known)
        super().add(groups[new], count, pa.array(new, mask=is_null(column)[new]))

    def result(self) -> Column:
        if self._later is not None:
            self._pairs = DistinctKeys(self._keys)  # the sort needs the memory
            for pairs, starts in self._later.batches():
                groups, values = pairs.columns
                np.add.at(self._counts, np.asarray(groups)[starts & ~is_null(values)], 1)
        return super().result()

    def close(self) -> None:
        if self._later is not None:
            self._later.close()


@dataclass
class SumOrAverage(Count):
    """Sum and Average. Exact numbers are added exactly, and floats in row order."""

    _type: SsisType = field(default_factory=lambda: SsisType(T.I4))
    _totals: NDArray[Any] = field(default_factory=lambda: np.arange(0))
    _reach: int = 0  # no total is further from zero

    @property
    def nbytes(self) -> int:
        extra = _PYTHON_INTEGER_BYTES * self._groups if self._totals.dtype == object else 0
        return super().nbytes + self._totals.nbytes + extra

    def add(self, groups: Rows, count: int, column: Column) -> None:
        super().add(groups, count, column)
        self._totals = _with_room(self._totals, count)
        if pa.types.is_null(column.type):
            return
        column, scale = decoded(column), self._type.fraction_digits
        self._type = self._type_of(column.type)
        if self._type.id in FLOATS:
            numbers = np.asarray(column.cast(pa.float64()).fill_null(0.0))
            self._totals = self._totals.astype(np.float64, copy=False)
        else:
            numbers = self._exactly(column, 10 ** (self._type.fraction_digits - scale))
        with np.errstate(over="ignore", invalid="ignore"):
            np.add.at(self._totals, groups, numbers)

    def result(self) -> Column:
        counts, totals = self._counts[: self._groups], self._totals[: self._groups]
        found, default = self._type, SsisType(T.R8)
        if found.id is T.NUMERIC:
            default = SsisType(T.NUMERIC, precision=38, scale=found.scale)
        elif self.operation == "sum" and found.id in SIGNED | UNSIGNED:
            default = SsisType(T.I8 if found.id in SIGNED else T.UI8)
        target = self._target(default)
        divisors = np.ones(1, np.int64) if self.operation == "sum" else counts.clip(1)
        if found.id in FLOATS:
            return self._of_floats(totals / divisors, counts == 0, target)
        return self._of_quotients(totals, found.fraction_digits, divisors, counts == 0, target)

    def _type_of(self, arrow_type: pa.DataType) -> SsisType:
        found = from_arrow(arrow_type)
        if found is None or found.id not in NUMBERS:
            raise InputError(
                f"the {self.operation} {show(self.name)} needs numbers, not {found or arrow_type}",
                code="type-mismatch",
                hint="convert the column first",
            )
        return found

    def _exactly(self, column: Column, finer: int) -> exact.Unscaled:
        """The column's digits, once the totals have its scale, and room for them."""
        numbers = exact.unscaled(column)
        if finer > 1:
            self._totals, self._reach = exact.multiplied(self._totals, finer), self._reach * finer
        more = exact.largest(numbers) * len(numbers)
        if self._reach + more >= exact.ROOM_OF_INT64 and self._totals.dtype != object:
            self._reach = exact.largest(self._totals)
            if 2 * (self._reach + more) >= exact.ROOM_OF_INT64:
                self._totals = self._totals.astype(object)
        self._reach += more
        return numbers.astype(self._totals.dtype, copy=False)


@dataclass
class MinOrMax(Accumulator):
    """Minimum and Maximum, which give one of the column's own values: the first among equals."""

    _best: Column = field(default_factory=lambda: pa.nulls(0))
    _waiting: list[tuple[Rows, Column]] = field(default_factory=list)
    _waiting_rows: int = 0
    _waiting_bytes: int = 0

    @property
    def nbytes(self) -> int:
        return 3 * (int(self._best.nbytes) + 8 * self._groups + self._waiting_bytes)  # in `result`

    def add(self, groups: Rows, count: int, column: Column) -> None:
        self._groups, column = count, decoded(column)
        self._waiting.append((groups, column))
        self._waiting_rows += len(groups)
        self._waiting_bytes += groups.nbytes + column.nbytes
        if self._waiting_rows >= max(count, _FOLD_ROWS):
            self.result()

    def result(self) -> Column:
        if self._waiting:
            groups, columns = zip(*self._waiting, strict=True)
            kind, what = columns[-1].type, f"column {show(self.name)}"
            parts = [pa.table([converted(c, kind, what)], [""]) for c in (self._best, *columns)]
            values = pa.concat_tables(parts).column(0)
            self._best = self._winners(
                np.concatenate([np.arange(len(self._best)), *groups]), values
            )
            self._waiting, self._waiting_rows, self._waiting_bytes = [], 0, 0
        return self._best

    def _winners(self, groups: Rows, values: Column) -> Column:
        rows = np.flatnonzero(~is_null(values))
        groups, order = groups[rows], ranks(values, Key(self.name, flags=self.flags))[rows]
        order = order if self.operation == "minimum" else ~order
        least = np.full(self._groups, np.iinfo(np.int64).max)
        np.minimum.at(least, groups, order)
        tied = np.flatnonzero(order == least[groups])
        winners = np.full(self._groups, len(values))
        np.minimum.at(winners, groups[tied], rows[tied])
        return take(values, pa.array(winners, mask=winners == len(values)))


ACCUMULATORS: dict[str, type[Accumulator]] = {
    "count": Count,
    "count_all": Count,
    "count_distinct": CountDistinct,
    "sum": SumOrAverage,
    "average": SumOrAverage,
    "minimum": MinOrMax,
    "maximum": MinOrMax,
}


def _with_room(numbers: NDArray[Any], count: int) -> NDArray[Any]:
    """The numbers, followed by zeros up to `count` or further."""
    if count <= len(numbers):
        return numbers
    more = np.zeros(max(count - len(numbers), len(numbers) // 2), numbers.dtype)
    return np.concatenate([numbers, more])
