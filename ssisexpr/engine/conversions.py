"""Each legal cast as a short chain of kernels."""

import math

from ..dtypes import SsisType
from ..dtypes.promotion import PLAIN
from ..dtypes.types import (
    DATES,
    FLOATS,
    INTEGERS,
    NUMBERS,
    STRINGS,
    TEMPORALS,
    TIMES,
    UNSIGNED,
    T,
)
from .kernels import KIND
from .ops import Builder, Op

_DEC, _TEXT = KIND[T.NUMERIC], KIND[T.WSTR]
_WHOLE_DECIMAL = SsisType(T.NUMERIC, precision=38, scale=0)
_UNEQUAL = 1
_ARITHMETIC = {"add", "subtract", "multiply", "divide"}


def convert(build: Builder, value: Op, target: SsisType, reading: int = 0) -> Op:
    """`value` as a `target`. `reading` is the machine's SxReading, for text."""
    source = value.type
    if target.id is T.STR or target.id is T.TEXT:
        if source.id in (T.BYTES, T.IMAGE) and target.id is T.TEXT:
            return build.call("decode", target, value)
        return _fit(
            build,
            value if KIND[source.id] == _TEXT else convert(build, value, PLAIN[T.WSTR]),
            target,
        )
    if KIND[target.id] == _TEXT:
        return _to_text(build, value, target)
    if target.id in (T.BYTES, T.IMAGE):
        return _to_bytes(build, value, target)
    # A cast refuses a float that is not finite, as arithmetic has done already.
    if source == target and (source.id not in FLOATS or value.name in _ARITHMETIC):
        return value
    if target.id is T.GUID:
        return build.call("guid", target, value, option=reading)
    if source.id in STRINGS:
        return build.call("cast", target, value, option=reading)
    if target.id in TEMPORALS:
        return _to_temporal(build, value, target)
    return _to_number(build, value, target)


def keeps_ticks(source: SsisType, target: SsisType) -> bool:
    """Whether `target` holds every date of the type `source` as it is."""
    is_widest = target.id is T.DBTIMESTAMP2 and target.scale == 7
    return is_widest and source.id in (T.DBDATE, T.DBTIMESTAMP, T.DBTIMESTAMP2)


def as_count(build: Builder, value: Op) -> Op:
    """An integer argument as the DT_I8 that kernels take."""
    if value.type.id is T.UI8:
        return build.call("count", PLAIN[T.I8], value)
    return _to_number(build, value, PLAIN[T.I8])


def as_date_argument(build: Builder, value: Op) -> Op:
    """The date kernels themselves drop digits past the third."""
    if value.type.id in (T.DBTIMESTAMP, T.DBDATE, T.DATE, T.FILETIME):
        return value
    build.reads_clock |= value.type.id in TIMES
    return build.call("date_argument", PLAIN[T.DBTIMESTAMP], value)


def _choose(build: Builder, truth: Op, yes: object, no: object, result: SsisType) -> Op:
    return build.call(
        "select", result, truth, build.constant(yes, result), build.constant(no, result)
    )


def _fit(build: Builder, value: Op, target: SsisType) -> Op:
    """A computed length says nothing of a value's, but a column was checked against its type."""
    column = value
    while column.name == "retype":
        column = column.args[0]
    checked = column.type if column.name == "input" else None
    if target.code_page and not (checked and checked.code_page == target.code_page):
        return build.call("fit", target, value)
    if target.length is None or (checked and (checked.length or math.inf) <= target.length):
        return build.retype(value, target)
    return build.call("fit", target, value)


def _to_text(build: Builder, value: Op, target: SsisType) -> Op:
    source = value.type.id
    if source is T.BOOL:
        return _fit(build, _choose(build, value, "True", "False", PLAIN[T.WSTR]), target)
    if KIND[source] == _TEXT:
        return _fit(build, value, target)
    if target.id is T.NTEXT:
        return build.call("decode", target, value)
    return build.call("guid" if source is T.GUID else "cast", target, value)


def _to_bytes(build: Builder, value: Op, target: SsisType) -> Op:
    if value.type.id in (T.TEXT, T.NTEXT):
        return build.call("encode", target, value)
    if KIND[value.type.id] == KIND[T.BYTES]:
        return _fit(build, value, target)
    return build.call("cast", target, value)


def _to_temporal(build: Builder, value: Op, target: SsisType) -> Op:
    if value.type.id in (T.I8, T.UI8):
        return build.call("cast", target, _to_number(build, value, PLAIN[T.I8]))
    if value.type.id not in TEMPORALS:
        days = value if value.type.id in FLOATS else _to_number(build, value, PLAIN[T.R8])
        return convert(build, build.call("cast", PLAIN[T.DATE], days), target)
    if keeps_ticks(value.type, target):
        return build.retype(value, target)
    build.reads_clock |= value.type.id in TIMES and target.id in DATES
    return build.call("cast", target, value)


def _to_number(build: Builder, value: Op, target: SsisType) -> Op:
    """To a number or a Boolean."""
    if value.type.id is T.BOOL:
        if target.id in UNSIGNED:
            return _choose(build, value, target.bounds[1], 0, target)
        value = _choose(build, value, -1, 0, PLAIN[T.I4])
    elif value.type.id in (T.DATE, T.FILETIME):
        value = build.call("cast", PLAIN[T.R8 if value.type.id is T.DATE else T.I8], value)
    source = value.type
    if target.id is T.BOOL:
        return build.call("compare", target, value, build.constant(0, source), option=_UNEQUAL)
    if source.id not in INTEGERS or source.id is T.UI8 or target.id not in NUMBERS - FLOATS:
        return build.call("cast", target, value)
    return _from_integer(build, value, target)


def _from_integer(build: Builder, value: Op, target: SsisType) -> Op:
    (least, most), (lowest, highest) = value.type.bounds, target.bounds
    if lowest <= least and most <= highest and not target.fraction_digits:
        if value.name == "constant":
            widened = build.constant(value.option, target)
            widened.gives = value.gives
            return widened
        if value.type == target:
            return value
        if KIND[target.id] == KIND[value.type.id]:
            return build.retype(value, target)
        return build.call("widen", target, value)
    if KIND[target.id] == _DEC:
        value = build.call("widen", _WHOLE_DECIMAL, value)
    return build.call("cast", target, value)
