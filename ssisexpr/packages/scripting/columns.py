"""Arrow columns to and from a script. csharp/framework/core/Column.cs is the other end.

A column's layout is its name, type, length, precision, scale and code page. Its values are three
runs of bytes: a flag for each row that is not NULL, 64-bit words, and the bytes of text. A number
or a time's ticks take one word. A decimal takes two, and so does a time with its offset in minutes.
For text, bytes and GUIDs the words are where each value starts, and where the last one ends.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...dtypes import SsisType
from ...dtypes.arrow import exact_arrow, from_arrow
from ...dtypes.charsets import find_codec
from ...dtypes.times import (
    DAY,
    END_OF_TIME,
    SECOND,
    UNIX_EPOCH,
    from_ticks,
    is_exact,
    time_key,
    time_offsets,
)
from ...dtypes.types import BLOBS, DATES, DECIMALS, FLOATS, STRINGS, TIMES, T
from ...errors import UnsupportedError, show
from ...frames.arrow import decoded, whole
from .wire import malformed

_OF_BYTES = STRINGS | BLOBS | {T.BYTES, T.GUID}
_GUID_ORDER = [3, 2, 1, 0, 5, 4, 7, 6, *range(8, 16)]  # .NET's first three groups are little-endian


def layout(name: str, of: SsisType) -> list[Any]:
    precision = of.precision or (19 if of.id is T.CY else 29)
    scale = 3 if of.id is T.DATE else of.fraction_digits  # .NET converts a DT_DATE in milliseconds
    length = of.length if of.id not in BLOBS else None
    return [name, str(of.id), length or 0, precision, scale, of.code_page or 0]


def pack_table(rows: pa.Table) -> list[Any]:
    """Rows whose types are only Arrow's, as a query's are."""
    types = []
    for field in rows.schema:
        if (of := from_arrow(field.type)) is None:
            raise UnsupportedError(f"its script cannot be given {field.name}, of type {field.type}")
        types.append(of)
    layouts = list(map(layout, rows.column_names, types))
    return [len(rows), layouts, list(map(pack, rows.columns, types))]


def unpack_table(packed: Sequence[Any]) -> pa.Table:
    count, layouts, columns = packed
    names = [name for name, *_ in layouts]
    types = [_widest(T(type_id), scale) for _, type_id, _, _, scale, _ in layouts]
    arrays = [unpack(*each, count) for each in zip(columns, names, types, strict=True)]
    return pa.table(arrays, names=names)


def _widest(type_id: T, scale: int) -> SsisType:
    if type_id is T.NUMERIC:
        return SsisType.parse(f"{type_id},38,{scale}")
    is_scaled = type_id in (T.DBTIME2, T.DBTIMESTAMP2, T.DBTIMESTAMPOFFSET)
    return SsisType(type_id, scale=7 if is_scaled else None)


def pack(column: pa.Array | pa.ChunkedArray, of: SsisType) -> list[bytes]:
    values = whole(decoded(column))
    if pa.types.is_null(values.type):
        values = pa.nulls(len(values), exact_arrow(of))
    present = values.is_valid().to_numpy(zero_copy_only=False).tobytes()
    if of.id not in _OF_BYTES:
        return [present, _words(values, of), b""]
    if of.id is T.GUID:
        raw = _fixed(values.storage, 16)[:, _GUID_ORDER]
        return [present, np.arange(0, raw.size + 1, 16, dtype=np.int64).tobytes(), raw.tobytes()]
    if of.id in (T.TEXT, T.NTEXT):
        values = pa.array([text and _encoded(text, of) for text in values.to_pylist()], pa.binary())
    values = values.cast(pa.large_binary())
    _, starts, data = values.buffers()
    ends = np.frombuffer(starts, np.int64, len(values) + 1, 8 * values.offset)
    return [present, (ends - ends[0]).tobytes(), bytes(memoryview(data or b"")[ends[0] : ends[-1]])]


def _fixed(values: pa.Array, width: int) -> Any:
    data = values.buffers()[1] or b""
    return np.frombuffer(data, np.uint8, len(values) * width, values.offset * width).reshape(
        -1, width
    )


def _words(values: pa.Array, of: SsisType) -> bytes:
    if of.id in DECIMALS:
        return bytes(_fixed(values.cast(pa.decimal128(38, of.fraction_digits)), 16).tobytes())
    if of.id in TIMES:
        parts = [pc.divide(values.cast(pa.time64("ns")).view(pa.int64()), 100)]
    elif of.id in DATES:
        offsets = [time_offsets(values)] if of.id is T.DBTIMESTAMPOFFSET else []
        parts = [time_key(values), *(each.cast(pa.int64()) for each in offsets)]
    else:
        parts = [values.cast(pa.float64() if of.id in FLOATS else pa.int64(), safe=False)]
    return np.column_stack([part.fill_null(0).to_numpy() for part in parts]).tobytes()


def unpack(packed: Sequence[bytes], name: str, of: SsisType, count: int) -> pa.Array:
    """A script may have forged it, so all that Arrow would trust is checked."""
    flags, numbers, data = packed
    present, words = np.frombuffer(flags, np.uint8) != 0, np.frombuffer(numbers, np.int64)
    width = 2 if of.id in DECIMALS or of.id is T.DBTIMESTAMPOFFSET else 1
    if len(present) != count or len(words) != (count + 1 if of.id in _OF_BYTES else count * width):
        raise malformed()
    validity = pa.py_buffer(np.packbits(present, bitorder="little"))
    if of.id in _OF_BYTES:
        buffers = [validity, pa.py_buffer(words), pa.py_buffer(data)]
        values = pa.Array.from_buffers(pa.large_binary(), count, buffers)
        values.validate(full=True)
        return _from_bytes(values, name, of)
    words = np.where(present[:, None], words.reshape(count, width), 0)
    if of.id in DECIMALS:
        values = pa.Array.from_buffers(exact_arrow(of), count, [validity, pa.py_buffer(words)])
        values.validate(full=True)
        return values
    if of.id in DATES | TIMES:
        return _from_ticks(words, ~present, of)
    kind = np.float64 if of.id in FLOATS else np.uint64 if of.id is T.UI8 else np.int64
    return pa.array(words[:, 0].view(kind), mask=~present).cast(exact_arrow(of))


def _from_ticks(words: Any, is_null: Any, of: SsisType) -> pa.Array:
    ticks, target = words[:, 0], exact_arrow(of)
    if ((ticks < 0) | (ticks >= (DAY if of.id in TIMES else END_OF_TIME))).any():
        raise malformed()
    if is_exact(target):
        minutes = pa.array(words[:, -1].clip(-840, 840)) if target.is_zoned else None
        return from_ticks(pa.array(ticks, mask=is_null), of, minutes)
    if of.id in TIMES:
        counts = ticks * 100 if of.id is T.DBTIME2 else (ticks // SECOND).astype(np.int32)
    else:
        since = ticks - UNIX_EPOCH
        counts = (since // DAY).astype(np.int32) if of.id is T.DBDATE else since // 10
    return pa.array(counts, mask=is_null).view(target)


def _from_bytes(values: pa.Array, name: str, of: SsisType) -> pa.Array:
    if of.id is T.GUID:
        stored = values.cast(pa.binary(16))
        swapped = pa.py_buffer(np.ascontiguousarray(_fixed(stored, 16)[:, _GUID_ORDER]))
        return pa.Array.from_buffers(pa.uuid(), len(stored), [stored.buffers()[0], swapped])
    if of.id in (T.TEXT, T.NTEXT):
        try:
            texts = [None if raw is None else raw.decode(_codec(of)) for raw in values.to_pylist()]
        except UnicodeDecodeError:
            raise UnsupportedError(
                f"its script gives {name} bytes that are not valid {of} text"
            ) from None
        return pa.array(texts, exact_arrow(of))
    values = values.cast(exact_arrow(of))
    if of.id is T.STR:
        for text in values.filter(pc.invert(pc.string_is_ascii(values))).unique().to_pylist():
            if of.length and len(_encoded(text, of)) > of.length:
                raise UnsupportedError(f"its script gives {name} more bytes than {of} holds")
    return values


def _codec(of: SsisType) -> str:
    return "utf-16-le" if of.id is T.NTEXT else find_codec(of.code_page or 1252)


def _encoded(text: str, of: SsisType) -> bytes:
    try:
        return text.encode(_codec(of))
    except UnicodeEncodeError as error:
        sign = show(text[error.start])
        message = (
            f"{of} cannot hold {sign}, and it is not known which character Windows would substitute"
        )
        raise UnsupportedError(message, code="cannot-hold") from None
