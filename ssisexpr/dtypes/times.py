"""Times with all that SSIS keeps of them: ticks of 100 ns from year 1, and each row's offset.

None of Arrow's timestamps holds that. Importing this module loads pyarrow.
"""

from __future__ import annotations

import datetime as dt
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import RefusalError
from .seven_digits import with_seventh_digit
from .types import SsisType, T

Column: TypeAlias = pa.Array | pa.ChunkedArray

SECOND = 10**7
MINUTE = 60 * SECOND
DAY = 86_400 * SECOND
UNIX_EPOCH = (dt.date(1970, 1, 1).toordinal() - 1) * DAY
END_OF_TIME = dt.date.max.toordinal() * DAY

_MOST_OFFSET_MINUTES = 14 * 60
_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_PLAIN_RECORD = np.dtype([("ticks", ">i8")])
_ZONED_RECORD = np.dtype([("ticks", ">i8"), ("offset", ">i2")])


class ExactTime(pa.ExtensionType):  # type: ignore[misc]
    """A value is its ticks in UTC as 8 bytes, then any offset in minutes as 2, both big-endian.

    The storage is bytes, and not integers, so that a careless cast to a timestamp fails.
    """

    def __init__(self, ssis_type: SsisType) -> None:
        self.ssis_type = ssis_type
        self.is_zoned = ssis_type.id is T.DBTIMESTAMPOFFSET
        self.record = _ZONED_RECORD if self.is_zoned else _PLAIN_RECORD
        super().__init__(pa.binary(self.record.itemsize), "ssisexpr.time")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExactTime) and other.ssis_type == self.ssis_type

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.ssis_type)

    def __str__(self) -> str:
        return str(self.ssis_type)

    def __arrow_ext_serialize__(self) -> bytes:
        return str(self.ssis_type).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, serialized: bytes) -> ExactTime:
        found = cls(SsisType.parse(serialized.decode()))
        if found.storage_type != storage:
            raise pa.ArrowInvalid(f"{found} is not stored as {storage}")
        return found

    def __arrow_ext_scalar_class__(self) -> type[pa.ExtensionScalar]:
        return _ExactScalar


class _ExactScalar(pa.ExtensionScalar):  # type: ignore[misc]
    def as_py(self, **options: object) -> dt.datetime | None:
        """The value with its own offset, and any seventh digit."""
        if self.value is None:
            return None
        stored = self.value.as_py()
        ticks, offset = int.from_bytes(stored[:8]), int.from_bytes(stored[8:], signed=True)
        local = dt.datetime.min + dt.timedelta(minutes=offset, microseconds=ticks // 10)
        zone = dt.timezone(dt.timedelta(minutes=offset)) if self.type.is_zoned else None
        return with_seventh_digit(local.replace(tzinfo=zone), ticks % 10)


pa.register_extension_type(ExactTime(SsisType(T.FILETIME)))


def is_exact(arrow_type: pa.DataType) -> bool:
    return isinstance(arrow_type, ExactTime)


def is_zoned(arrow_type: pa.DataType) -> bool:
    """Whether the values are instants with offsets, in the exact form or as timestamps."""
    return bool(getattr(arrow_type, "is_zoned", None) or getattr(arrow_type, "tz", None))


def time_key(column: Column) -> pa.Array:
    """Returns each row's count of 100 ns ticks since the year 1 in UTC, for sorting or joining.

    `column` holds exact times, timestamps or dates. An instant has the same key in every time zone.
    """
    values = _whole(column)
    return pa.array(_ticks(values), mask=_nulls(values))


def time_offsets(column: Column) -> pa.Array:
    """Returns each row's offset in minutes ahead of UTC, or 0 if the type has no time zone."""
    values = _whole(column)
    return pa.array(_offsets(values), mask=_nulls(values))


def from_ticks(ticks: Column, ssis_type: SsisType, offsets: Column | None = None) -> pa.Array:
    """The exact times whose `time_key` and `time_offsets` these are."""
    ticks, exact = _whole(ticks), ExactTime(ssis_type)
    records = np.zeros(len(ticks), exact.record)
    records["ticks"] = _numbers(ticks, np.int64)
    if exact.is_zoned and offsets is not None:
        records["offset"] = _numbers(_whole(offsets).cast(pa.int16()), np.int16)
    validity = ticks.is_valid().buffers()[1] if ticks.null_count else None
    return pa.Array.from_buffers(exact, len(ticks), [validity, pa.py_buffer(records.view("u1"))])


def to_exact(column: Column, ssis_type: SsisType | None = None) -> pa.Array:
    """Converts a column of timestamps, or of exact times with another scale, to exact times.

    The column's time zone supplies each row's offset. The result has the type `ssis_type`, which by
    default is `DT_DBTIMESTAMPOFFSET,7` if there is a time zone and `DT_DBTIMESTAMP2,7` otherwise.
    """
    widest = SsisType(T.DBTIMESTAMPOFFSET if is_zoned(column.type) else T.DBTIMESTAMP2, scale=7)
    return from_ticks(time_key(column), ssis_type or widest, time_offsets(column))


def to_ordinary(column: Column) -> Column:
    """Converts exact times to `timestamp[us]`, which drops the seventh fractional digit.

    Times with offsets are converted to UTC. Any other column is returned unchanged.
    """
    if not is_exact(column.type):
        return column
    return to_timestamps(column, pa.timestamp("us", "UTC" if column.type.is_zoned else None))


def to_timestamps(column: Column, target: pa.TimestampType) -> pa.Array:
    """Exact times in microseconds, which drops a seventh digit, or in nanoseconds if they fit."""
    values = _whole(column)
    since_1970 = _ticks(values) - UNIX_EPOCH
    counts = since_1970 * 100 if target.unit == "ns" else since_1970 // 10
    return pa.array(counts, mask=_nulls(values)).view(target)


def plainest(column: Column) -> Column:
    """Converts exact times to an Arrow timestamp type, if that loses nothing from any row.

    Otherwise it returns the column unchanged.
    """
    if not is_exact(column.type):
        return column
    needs = TimeNeeds()
    needs.add(column)
    target = needs.timestamp_type(column.type)
    return column if target is None else to_timestamps(column, target)


class TimeNeeds:
    """What a type must hold to keep some exact times, which may come in batches."""

    def __init__(self) -> None:
        self._has_seventh_digit = False
        self._passes_nanoseconds = False
        self._offsets: set[int] = set()

    def add(self, column: Column) -> None:
        values = _whole(column).drop_null()
        ticks = _ticks(values)
        self._has_seventh_digit |= bool((ticks % 10).any())
        self._passes_nanoseconds |= bool((abs(ticks - UNIX_EPOCH) > 2**63 // 100).any())
        self._offsets.update(np.unique(_offsets(values)).tolist())

    def timestamp_type(self, exact: ExactTime) -> pa.TimestampType | None:
        """The coarsest timestamp that holds them all, if any does."""
        if len(self._offsets) > 1 or (self._has_seventh_digit and self._passes_nanoseconds):
            return None
        offset = next(iter(self._offsets), 0)
        zone = _offset_text(offset) if offset else "UTC" if exact.is_zoned else None
        return pa.timestamp("ns" if self._has_seventh_digit else "us", zone)


def time_text(column: Column) -> pa.Array:
    """Returns exact times as text that loses nothing, such as `2024-01-31 09:30:00.25`.

    A time with an offset is written as its local time, followed by an offset such as `+05:30`.
    """
    import pyarrow.compute as pc  # slow to load, and evaluating needs none of it

    values = _whole(column)
    offsets = _offsets(values)
    seconds, fraction = np.divmod(_ticks(values) + offsets.astype(np.int64) * MINUTE, SECOND)
    clock = pa.array(seconds - UNIX_EPOCH // SECOND, mask=_nulls(values)).view(pa.timestamp("s"))
    point = pc.binary_replace_slice(pa.array(fraction + SECOND).cast(pa.string()), 0, 1, ".")
    parts = [clock.cast(pa.string()), pc.ascii_rtrim(point, ".0")]
    if is_zoned(values.type):
        parts.append(offset_text(values))
    return pc.binary_join_element_wise(*parts, "")


def offset_text(values: pa.Array) -> pa.Array:
    """Each row's offset, such as `+05:30`."""
    distinct, index = np.unique(_offsets(values), return_inverse=True)
    return pa.array(map(_offset_text, distinct.tolist()), pa.string()).take(index)


def local_clock(values: pa.Array) -> pa.Array:
    """Timestamps that have a zone, as the clock there shows them."""
    unit = values.type.unit
    counts = _numbers(values, np.int64) + _offsets(values).astype(np.int64) * 60 * _A_SECOND[unit]
    return pa.array(counts, mask=_nulls(values)).view(pa.timestamp(unit))


def _offset_text(minutes: int) -> str:
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def _whole(column: Column) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _nulls(values: pa.Array) -> NDArray[np.bool_] | None:
    return values.is_null().to_numpy(zero_copy_only=False) if values.null_count else None


def _numbers(values: pa.Array, dtype: Any) -> NDArray[Any]:
    """The values of a fixed width as they are stored, with zeros for NULL."""
    start = values.offset * np.dtype(dtype).itemsize if len(values) else 0
    stored = np.frombuffer(values.buffers()[1] or b"", dtype, len(values), start)
    if values.null_count:
        stored = stored.copy()
        stored[_nulls(values)] = 0
    return stored


def _ticks(values: pa.Array) -> NDArray[np.int64]:
    kind = values.type
    if is_exact(kind):
        return _numbers(values, kind.record)["ticks"].astype(np.int64)
    if pa.types.is_date(kind):
        return _ticks(values.cast(pa.timestamp("ms")))
    counts = _numbers(values, np.int64)
    if kind.unit == "ns":
        is_misfit, ticks = counts % 100 != 0, counts // 100 + UNIX_EPOCH
    else:
        unit = SECOND // _A_SECOND[kind.unit]
        is_misfit = (counts < -UNIX_EPOCH // unit) | (counts >= (END_OF_TIME - UNIX_EPOCH) // unit)
        ticks = counts * unit + UNIX_EPOCH
    if is_misfit.any():
        what = (
            "more than seven digits of a second"
            if kind.unit == "ns"
            else "a year outside 1 to 9999"
        )
        raise RefusalError(f"SSIS cannot represent a time with {what}", code="misfit")
    return np.asarray(ticks)


def _offsets(values: pa.Array) -> NDArray[np.int16]:
    kind = values.type
    if not is_zoned(kind) or getattr(kind, "tz", None) == "UTC":
        return np.zeros(len(values), np.int16)
    if is_exact(kind):
        return _numbers(values, kind.record)["offset"].astype(np.int16)
    import pyarrow.compute as pc

    try:
        local = pc.local_timestamp(values)
    except pa.ArrowInvalid:  # the zone is not known here, and the instants are right in UTC too
        return np.zeros(len(values), np.int16)
    shift = _numbers(local, np.int64) - _numbers(values, np.int64)
    minutes, rest = np.divmod(shift, 60 * _A_SECOND[kind.unit])
    # A zone's mean solar time, before it had a standard one, is no offset that SSIS holds.
    return np.where((rest == 0) & (abs(minutes) <= _MOST_OFFSET_MINUTES), minutes, 0).astype(
        np.int16
    )
