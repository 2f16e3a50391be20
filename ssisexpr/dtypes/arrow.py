"""SSIS types as Arrow types, and back. Importing this module loads pyarrow."""

import pyarrow as pa

from .times import ExactTime
from .types import SsisType, T

_EXACT_PAIRS = {
    T.BOOL: pa.bool_(),
    T.I1: pa.int8(),
    T.I2: pa.int16(),
    T.I4: pa.int32(),
    T.I8: pa.int64(),
    T.UI1: pa.uint8(),
    T.UI2: pa.uint16(),
    T.UI4: pa.uint32(),
    T.UI8: pa.uint64(),
    T.R4: pa.float32(),
    T.R8: pa.float64(),
    T.WSTR: pa.string(),
    T.BYTES: pa.binary(),
    T.GUID: pa.uuid(),
    T.DBDATE: pa.date32(),
    T.DBTIME: pa.time32("s"),
}
_TO_ARROW = _EXACT_PAIRS | {
    T.CY: pa.decimal128(19, 4),
    T.STR: pa.string(),
    T.TEXT: pa.large_string(),
    T.NTEXT: pa.large_string(),
    T.IMAGE: pa.large_binary(),
    T.DBTIME2: pa.time64("ns"),
    T.DBTIMESTAMPOFFSET: pa.timestamp("us", "UTC"),
    **dict.fromkeys((T.DBTIMESTAMP, T.DBTIMESTAMP2, T.DATE, T.FILETIME), pa.timestamp("us")),
}
# The large layouts are how pandas and Polars hold ordinary text, so they are not BLOBs.
_FROM_ARROW = {arrow: type_id for type_id, arrow in _EXACT_PAIRS.items()} | {
    pa.null(): T.WSTR,
    pa.large_string(): T.WSTR,
    pa.string_view(): T.WSTR,
    pa.large_binary(): T.BYTES,
    pa.binary_view(): T.BYTES,
    pa.float16(): T.R4,
    pa.date64(): T.DBDATE,
}
_UNIT_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 7}


def to_arrow(ssis_type: SsisType) -> pa.DataType:
    """The ordinary Arrow type of a result, which holds no seventh digit and no offset."""
    if ssis_type.id in (T.NUMERIC, T.DECIMAL):
        return pa.decimal128(ssis_type.precision or 29, ssis_type.scale)
    return _TO_ARROW[ssis_type.id]


def exact_arrow(ssis_type: SsisType) -> pa.DataType:
    """The Arrow type that holds every value whole: `to_arrow`'s, or else an `ExactTime`."""
    has_seven_digits = ssis_type.id is T.DBTIMESTAMP2 and ssis_type.scale == 7
    if has_seven_digits or ssis_type.id in (T.DBTIMESTAMPOFFSET, T.FILETIME):
        return ExactTime(ssis_type)
    return to_arrow(ssis_type)


def from_arrow(arrow_type: pa.DataType) -> SsisType | None:
    """The type that a column is taken to have, or None where SSIS has none for it."""
    if pa.types.is_dictionary(arrow_type):
        return from_arrow(arrow_type.value_type)
    if isinstance(arrow_type, ExactTime):
        return arrow_type.ssis_type
    if pa.types.is_decimal(arrow_type):
        fits = 0 <= arrow_type.scale <= arrow_type.precision <= 38
        return SsisType(T.NUMERIC, None, arrow_type.precision, arrow_type.scale) if fits else None
    if pa.types.is_timestamp(arrow_type):
        if arrow_type.tz is None:
            return SsisType(T.DBTIMESTAMP)
        return SsisType(T.DBTIMESTAMPOFFSET, scale=_UNIT_DIGITS[arrow_type.unit])
    if pa.types.is_time(arrow_type) and arrow_type.unit != "s":
        return SsisType(T.DBTIME2, scale=_UNIT_DIGITS[arrow_type.unit])
    if pa.types.is_fixed_size_binary(arrow_type):
        return SsisType(T.BYTES)
    return next((SsisType(found) for key, found in _FROM_ARROW.items() if key == arrow_type), None)
