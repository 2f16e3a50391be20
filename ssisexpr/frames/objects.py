"""Columns of Python objects, whose values alone say what type they have."""

from __future__ import annotations

from decimal import Decimal
from numbers import Integral
from typing import Any

import pyarrow as pa

from ..dtypes import SsisType, type_of_value
from ..dtypes.arrow import to_arrow
from ..dtypes.python_times import from_python
from ..dtypes.types import FLOATS, INTEGERS, NUMBERS, TIMES, T
from ..errors import InputError, RefusalError

_TIMESTAMPS = {T.DBTIMESTAMP, T.DBTIMESTAMP2, T.DBTIMESTAMPOFFSET}


def type_of_values(values: list[Any]) -> SsisType | None:
    """The narrowest type that holds every value, or None if they are unlike."""
    present = [value for value in values if value is not None]
    samples = dict(zip(map(type, present), present, strict=True)).values()
    try:
        types = set(map(type_of_value, samples)) or {type_of_value(None)}
        ids = {found.id for found in types}
        if ids <= INTEGERS:
            return _integer_type(int(min(present)), int(max(present)))
        if ids <= NUMBERS and not ids & FLOATS:
            return _numeric_type(present)
        if ids <= INTEGERS | FLOATS:
            whole = [int(v) for v in present if isinstance(v, Integral)] if ids & INTEGERS else []
            return SsisType(T.R8) if all(abs(number) <= 2**53 for number in whole) else None
        if ids <= TIMES:
            finest = type_of_value(max(present, key=lambda time: time.microsecond))
            return max(finest, *types, key=lambda found: found.fraction_digits)
        if ids <= _TIMESTAMPS:
            by_zone = {getattr(value, "tzinfo", None) is None: value for value in present}
            if len(by_zone) > 1:
                return None
            return max(types, key=lambda found: found.fraction_digits)
    except InputError:
        return None
    return types.pop() if len(types) == 1 else None


def to_array(values: list[Any], name: str, *, exact: bool = False) -> pa.Array:
    """The values as Arrow holds them. Left to guess, pyarrow would cut a datetime to a date.

    With `exact`, times keep their offsets and any seventh digit.
    """
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pa.nulls(len(values))
    found = type_of_values(values)
    try:
        if found is not None:
            if exact and found.id in _TIMESTAMPS | TIMES and any(map(_needs_exact_form, values)):
                return from_python(values)
            if found.id is T.GUID:
                values = [value and value.bytes for value in values]
            return pa.array(values, to_arrow(found))
        if kinds <= {list, tuple} or kinds == {dict}:
            return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        pass
    held = ", ".join(sorted(kind.__name__ for kind in kinds))
    message = f'no single type can hold the values of column "{name}" ({held})'
    raise RefusalError(message, code="unsupported-type", hint="convert them to one type first")


def _needs_exact_form(moment: Any) -> bool:
    return moment is not None and bool(getattr(moment, "nanosecond", 0) or moment.utcoffset())


def _integer_type(least: int, most: int) -> SsisType | None:
    for found in map(SsisType, (T.I4, T.I8, T.UI8)):
        if found.bounds[0] <= least and most <= found.bounds[1]:
            return found
    return _numeric_type([least, most])


def _numeric_type(numbers: list[Any]) -> SsisType | None:
    decimals = (n if isinstance(n, Decimal) else Decimal(int(n)) for n in numbers)
    types = set(map(type_of_value, decimals))
    scale = max(found.fraction_digits for found in types)
    precision = scale + max((found.precision or 0) - found.fraction_digits for found in types)
    return SsisType(T.NUMERIC, precision=precision, scale=scale) if precision <= 38 else None
