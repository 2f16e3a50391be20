"""Exact arithmetic on integers and decimals, as whole numbers of their last digit.

An array is int64 while that is sure to hold every result, and else has Python's integers. pyarrow
lets a sum wrap, and its long division is wrong for some decimal256 values.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..dtypes import SsisType
from ..dtypes.arrow import to_arrow
from ..dtypes.types import T
from ..frames.arrow import whole
from ..frames.base import Column, Rows

Unscaled: TypeAlias = NDArray[Any]

ROOM_OF_INT64 = 2**62  # leaves a bit for rounding
_ROOM_OF_FLOAT = 2**53


def unscaled(column: Column) -> Unscaled:
    """The digits of a column of integers or decimals, with 0 for NULL."""
    values, kind = whole(column), column.type
    if not pa.types.is_decimal(kind):
        numbers = np.asarray(values.fill_null(0))
        return numbers.astype(object if numbers.max(initial=0) >= 2**63 else np.int64)
    values = values.cast(pa.decimal128(kind.precision, kind.scale))
    values = values.fill_null(pa.scalar(0, values.type)) if values.null_count else values
    words = np.frombuffer(values.buffers()[1] or b"", np.int64, 2 * (values.offset + len(values)))
    low, high = words.reshape(-1, 2)[values.offset :].T
    if np.array_equal(high, low >> 63):
        return np.array(low)
    return np.asarray(high.astype(object) << 64 | low.astype(np.uint64).astype(object))


def largest(numbers: Unscaled) -> int:
    """The greatest distance from zero."""
    return max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))


def multiplied(numbers: Unscaled, factor: int, room: int = ROOM_OF_INT64) -> Unscaled:
    """The products, as Python's integers if one may pass `room`."""
    fits = max(largest(numbers), 1) * factor < room
    return np.asarray(numbers.astype(np.int64 if fits else object) * factor)


def nearest_floats(numbers: Unscaled, scale: int) -> NDArray[np.float64]:
    exact = multiplied(numbers, 1, _ROOM_OF_FLOAT if 10**scale < _ROOM_OF_FLOAT else 0)
    return np.asarray(exact / 10**scale, np.float64)


def quotients(numbers: Unscaled, scale: int, divisors: Rows, target: SsisType) -> Unscaled:
    """Each number over its divisor, to the target's last digit. Only DT_CY rounds, half to even."""
    gained = target.fraction_digits - scale
    above = multiplied(numbers, 10 ** max(gained, 0))
    below = multiplied(divisors, 10 ** max(-gained, 0))
    size, rest = abs(above) // below, abs(above) % below
    if target.id is T.CY:
        size = size + (2 * rest + size % 2 > below)
    return np.asarray(np.where(above < 0, -size, size))


def as_column(numbers: Unscaled, nulls: NDArray[np.bool_], target: SsisType) -> pa.Array | None:
    """The numbers in an integer or decimal type, or None if one is outside its range."""
    least, most = target.bounds
    if not least <= int(numbers.min(initial=0)) <= int(numbers.max(initial=0)) <= most:
        return None
    kind = to_arrow(target)
    if pa.types.is_integer(kind):
        return pa.array(numbers.astype(np.uint64 if least == 0 else np.int64), kind, mask=nulls)
    words = np.empty((len(numbers), 2), np.int64)
    if numbers.dtype == object:
        words[:, 0], words[:, 1] = (numbers % 2**64).astype(np.uint64), numbers >> 64
    else:
        words[:, 0], words[:, 1] = numbers, numbers >> 63
    validity = pa.array(~nulls).buffers()[1]
    return pa.Array.from_buffers(kind, len(numbers), [validity, pa.py_buffer(words)])
