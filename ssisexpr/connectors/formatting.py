"""Columns of any type as text, losing nothing."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from .._native.delimited import integer_texts
from ..dtypes.times import is_exact, local_clock, offset_text, time_text
from ..errors import RowError
from ..options import Option

_GUID_GROUPS = ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32))
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def as_text(column: pa.Array) -> pa.Array:
    """The values as CSV holds them, in a plain string array. NULL stays NULL."""
    kind = column.type
    if kind == pa.string():
        return column
    if kind in (pa.int32(), pa.int64()):
        return integer_texts(column)
    if types.is_dictionary(kind):
        return as_text(column.dictionary).take(column.indices)
    if kind == pa.uuid():
        digits = _hex(column.storage)
        groups = [pc.utf8_slice_codeunits(digits, *group) for group in _GUID_GROUPS]
        return concatenated("{", pc.binary_join_element_wise(*groups, "-"), "}")
    if is_exact(kind):
        return time_text(column)
    if isinstance(kind, pa.BaseExtensionType):
        return as_text(column.storage)
    if types.is_boolean(kind):
        return pc.if_else(column, "True", "False")
    if types.is_floating(kind):
        return _floats(column)
    if types.is_decimal(kind):
        return _decimals(column)
    if types.is_timestamp(kind) or types.is_time(kind):
        return _times(column)
    if types.is_date(kind):
        return _iso(column)
    if is_bytes(kind):
        return _hex(column)
    if types.is_duration(kind):
        return _durations(column)
    if types.is_nested(kind) or types.is_interval(kind):
        return _written(column, json_text)
    return column.cast(pa.string())


def plain_values(column: pa.Array) -> pa.Array:
    """The column without dictionary encoding."""
    return column.dictionary_decode() if types.is_dictionary(column.type) else column


def is_text(kind: pa.DataType) -> bool:
    if types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def is_bytes(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or bool(
        types.is_fixed_size_binary(kind)
    )


def concatenated(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def text_buffers(column: pa.Array) -> tuple[np.ndarray[Any, Any], memoryview]:
    """The offsets, from 0, and the bytes of a plain string or binary array."""
    _, offsets, data = column.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(column) + 1, column.offset * 4)
    first = offsets[0]
    return offsets - first if first else offsets, memoryview(data or b"")[first : offsets[-1]]


def _hex(column: pa.Array) -> pa.Array:
    offsets, data = text_buffers(column.cast(pa.binary()))
    buffers = [None, pa.py_buffer(offsets * 2), pa.py_buffer(data.hex().upper().encode())]
    return pc.if_else(
        column.is_valid(), pa.Array.from_buffers(pa.string(), len(column), buffers), None
    )


def _floats(column: pa.Array) -> pa.Array:
    if types.is_float16(column.type):
        column = column.cast(pa.float32())
    text = column.cast(pa.string())
    if b"+" not in bytes(text_buffers(text)[1]):
        return text
    # Arrow writes an exponent from 1e10 on, which would disguise a phone or account number.
    plain = pc.and_(pc.match_substring(text, "+"), pc.less(pc.abs(column), 1e21))
    digits = [np.format_float_positional(v, trim="-") for v in column.filter(plain).to_numpy()]
    return pc.replace_with_mask(text, plain.fill_null(False), pa.array(digits, pa.string()))


def _decimals(column: pa.Array) -> pa.Array:
    scale = column.type.scale
    if 0 <= scale <= 6:  # beyond that Arrow writes small values with an exponent
        return column.cast(pa.string())
    wide = column.cast(pa.decimal256(76, max(scale, 0)))
    units = wide.view(pa.decimal256(76, 0)).cast(pa.string())
    if scale < 0:
        return units
    digits = pc.ascii_lpad(pc.ascii_ltrim(units, "-"), scale + 1, "0")
    sign = pc.if_else(pc.starts_with(units, "-"), "-", "")
    return concatenated(sign, pc.utf8_replace_slice(digits, -scale, -scale, "."))


def _times(column: pa.Array) -> pa.Array:
    kind = column.type
    if getattr(kind, "tz", None):
        return concatenated(_times(local_clock(column)), offset_text(column))
    text = _iso(column)
    return text if kind.unit == "s" else pc.ascii_rtrim(pc.ascii_rtrim(text, "0"), ".")


def _iso(column: pa.Array) -> pa.Array:
    """Past the year 32767 Arrow writes `<value out of range>`, and NumPy the date."""
    text = column.cast(pa.string())
    if b"<" not in bytes(text_buffers(text)[1]):
        return text
    is_far = pc.starts_with(text, "<").fill_null(False)
    far = column.filter(is_far).to_numpy(zero_copy_only=False)
    written = np.datetime_as_string(far, "D" if types.is_date(column.type) else None)
    return pc.replace_with_mask(text, is_far, pc.replace_substring(pa.array(written), "T", " "))


def _durations(column: pa.Array) -> pa.Array:
    digits = {"s": 0, "ms": 3, "us": 6, "ns": 9}[column.type.unit]

    def write(ticks: int) -> str:
        seconds, fraction = divmod(abs(ticks), 10**digits)
        sign = "-" if ticks < 0 else ""
        clock = f"{sign}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return clock + f".{fraction:0{digits}}".rstrip("0").rstrip(".")

    return _written(column.view(pa.int64()), write)


def _written(column: pa.Array, write: Callable[[Any], str]) -> pa.Array:
    try:
        values = column.to_pylist()
    except (ValueError, OverflowError):  # a nested time that Python's datetime cannot hold
        message = f"a value of type {column.type} cannot be written as text"
        raise RowError(
            message,
            code="cannot-hold",
            hint=f"write Parquet, or leave it out with {Option('omitted')}",
        ) from None
    return pa.array([None if value is None else write(value) for value in values], pa.string())


def json_text(value: object) -> str:
    """A Python value as JSON. A decimal is a number with all its digits."""
    match value:
        case dict():
            pairs = (f"{_encode(str(key))}: {json_text(each)}" for key, each in value.items())
            return "{" + ", ".join(pairs) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(json_text, value)) + "]"
        case Decimal():
            return str(value)
        case bytes():
            return f'"{value.hex().upper()}"'
    return _encode(value)
