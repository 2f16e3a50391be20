"""The one Arrow type in which columns from different tables can meet."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from ..dtypes.arrow import from_arrow
from ..dtypes.times import ExactTime, is_exact, is_zoned, to_exact
from ..dtypes.types import DECIMALS, FLOATS, INTEGERS, NUMBERS, TIMES, SsisType, T
from ..errors import InputError
from .arrow import decoded, large_type
from .base import Column

_TIMESTAMPS = {T.DBTIMESTAMP, T.DBTIMESTAMP2, T.FILETIME}


def common_type(
    types: Sequence[pa.DataType], what: str, *, any_numbers: bool = False, exact: bool = False
) -> pa.DataType:
    """A type for the values of all `types`, which may differ only in layout and width.

    With `any_numbers`, integers, decimals and floats also meet. `what` names the columns.
    Timestamps of different zones meet in UTC, or with `exact` in a type that keeps their offsets.
    """
    known = [found for found in types if not pa.types.is_null(found)] or [pa.null()]
    first = known[0]
    if all(found == first for found in known):
        return first
    for found in known:
        if _family(found, any_numbers) != _family(first, any_numbers):
            message = f"{what} is {_name(first)} in one input and {_name(found)} in another"
            raise InputError(message, code="type-mismatch", hint="convert one of them first")
    plain = [_plain(found) for found in known]
    zones_differ = len({getattr(found, "tz", None) for found in plain}) > 1
    if any(map(is_exact, plain)) or (exact and zones_differ):
        widest = T.DBTIMESTAMPOFFSET if is_zoned(plain[0]) else T.DBTIMESTAMP2
        return ExactTime(SsisType(widest, scale=7))
    if any(map(pa.types.is_floating, plain)):
        return pa.float64()
    if any(map(pa.types.is_decimal, plain)) or (any_numbers and pa.uint64() in plain):
        plain = [pa.decimal128(20, 0) if pa.types.is_integer(found) else found for found in plain]
    if zones_differ:
        plain = [pa.timestamp(found.unit, "UTC") for found in plain]
    schemas = [pa.schema({"": found}) for found in plain]
    return pa.unify_schemas(schemas, promote_options="permissive").field(0).type


def converted(column: Column, target: pa.DataType, what: str) -> Column:
    """The column in a type from `common_type`. A value that would change is an error."""
    if column.type == target:
        return column
    if pa.types.is_null(column.type):
        return pa.nulls(len(column), target)
    try:
        column = decoded(column)
        if is_exact(target):
            return to_exact(column, target.ssis_type)
        if pa.types.is_decimal(column.type) and pa.types.is_floating(target):
            column = column.cast(pa.string())  # pyarrow's direct cast can miss the nearest float
        return column.cast(target)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, InputError) as error:
        message = f"no single type can hold the values of {what} from every input: {error}"
        raise InputError(message, code="type-mismatch", hint="convert one of them first") from None


def _plain(arrow_type: pa.DataType) -> pa.DataType:
    return large_type(arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type)


def _family(arrow_type: pa.DataType, any_numbers: bool) -> object:
    ssis_type = from_arrow(arrow_type)
    if ssis_type is None:
        return _plain(arrow_type)
    families = (NUMBERS, TIMES) if any_numbers else (INTEGERS, FLOATS, DECIMALS, TIMES)
    return next(
        (family for family in (*families, _TIMESTAMPS) if ssis_type.id in family), ssis_type.id
    )


def _name(arrow_type: pa.DataType) -> str:
    return str(from_arrow(arrow_type) or arrow_type)
