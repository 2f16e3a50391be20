"""Comparing rows by key columns as SSIS does, for sorting, grouping and joining."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntFlag
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._native import keys as native
from ..dtypes.arrow import from_arrow
from ..dtypes.times import is_exact, time_key
from ..errors import RefusalError, UsageError, show
from ..expression import sort_keys
from ..frames.arrow import decoded, large_type, whole
from ..frames.base import Column, Rows
from .unscaled import unscaled

Mask: TypeAlias = NDArray[np.bool_]

PIECE_ROWS = 1 << 16  # so many rows' keys stay in the processor's cache


class Comparison(IntFlag):
    """SSIS's comparison flags, which say which differences in text to ignore.

    Combine flags with `|`.
    """

    NONE = 0
    IGNORE_CASE = 0x1
    IGNORE_NONSPACING = 0x2
    IGNORE_SYMBOLS = 0x4
    PUNCTUATION_AS_SYMBOLS = 0x1000
    IGNORE_KANA_TYPE = 0x10000
    IGNORE_WIDTH = 0x20000


class Key(NamedTuple):
    """A sort key for `Sort`, `Merge` or `MergeJoin`.

    `column` names the column, `descending` reverses the order, and `flags` is the `Comparison` for
    text.
    """

    column: str
    descending: bool = False
    flags: int = Comparison.NONE


def as_keys(keys: str | Key | Iterable[str | Key]) -> list[Key]:
    """One or more keys, where a bare name is an ascending key."""
    given = [keys] if isinstance(keys, str | Key) or not isinstance(keys, Iterable) else [*keys]
    if not given or not all(isinstance(key, str | Key) for key in given):
        raise UsageError("give one or more keys, each a column's name or a Key", code="bad-option")
    found = [Key(key) if isinstance(key, str) else key for key in given]
    for key in found:
        check_flags(key.flags)
    return found


def check_flags(flags: int) -> None:
    if not isinstance(flags, int) or flags & ~sum(Comparison):
        hint = "combine members of Comparison, such as Comparison.IGNORE_CASE"
        raise UsageError(
            f"{flags!r} is not a set of comparison flags", code="bad-option", hint=hint
        )


def is_text(arrow_type: pa.DataType) -> bool:
    plain = arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type
    return bool(large_type(plain) == pa.large_string())


def is_comparable(arrow_type: pa.DataType) -> bool:
    return from_arrow(arrow_type) is not None or pa.types.is_duration(arrow_type)


def comparable(column: Column, key: Key, *, ordered: bool = False) -> pa.Array:
    """The column as integers, decimals or bytes, which are equal where SSIS's values are.

    They are also in SSIS's order, but for text, which is so only if it is to be `ordered`.
    """
    if not is_comparable(column.type):
        message = f"column {show(key.column)} is {column.type}, which cannot be compared"
        raise RefusalError(message, code="unsupported-type")
    column = decoded(column)
    if is_exact(column.type):
        return time_key(column)
    if is_text(column.type) and (ordered or key.flags):
        column = sort_keys(column, int(key.flags))
    values = whole(column.cast(large_type(column.type)))
    if isinstance(values, pa.ExtensionArray):  # a GUID's bytes are in the order of its text
        values = values.storage
    kind = values.type
    if pa.types.is_integer(kind):
        return values
    if pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return values.cast(pa.int8())
    if pa.types.is_decimal(kind):
        return values.cast(pa.decimal128(kind.precision, kind.scale))
    if pa.types.is_floating(kind):
        return _ordered_bits(values)
    if pa.types.is_temporal(kind):
        return values.view(pa.int32() if kind.byte_width == 4 else pa.int64())
    return values.view(pa.large_binary()) if is_text(kind) else values.cast(pa.large_binary())


def key_bytes(columns: Sequence[Column], keys: Sequence[Key], *, ordered: bool = False) -> pa.Array:
    """Bytes for each row, equal where the keys are. If `ordered`, they are in the keys' order."""
    pairs = zip(columns, keys, strict=True)
    return _packed([comparable(column, key, ordered=ordered) for column, key in pairs], keys)


def sorted_rows(columns: Sequence[Column], keys: Sequence[Key]) -> tuple[Rows, Mask]:
    """The rows in order of their keys, equals as they came; and which of those start a new key."""
    fields = [
        _text_ranks(column, key) if is_text(column.type) else comparable(column, key)
        for column, key in zip(columns, keys, strict=True)
    ]
    return native.sort(_packed(fields, keys))


def ranks(column: Column, key: Key) -> Rows:
    """For each value, a number that orders it as an ascending `key`. A NULL's means nothing."""
    if is_text(column.type):
        return np.asarray(_text_ranks(column, key), np.int64)
    values = comparable(column, key)
    if values.type != pa.large_binary() and (numbers := unscaled(values)).dtype != object:
        return numbers
    return _ranks_of(native.pack([values]))


def first_rows(numbers: Rows, known: int = 0) -> Rows:
    """The first row with each new number, where they are given out in turn from `known` on."""
    highest = np.maximum.accumulate(numbers).clip(known - 1)
    return np.flatnonzero(np.diff(highest, prepend=known - 1))


def run_starts(keys: pa.Array, previous: pa.Scalar | None = None) -> Mask:
    """Which `key_bytes` differ from those before them. `previous` comes before the first."""
    starts = np.ones(len(keys), bool)
    if len(keys):
        starts[0] = previous is None or keys[0] != previous
        starts[1:] = pc.not_equal(keys[1:], keys[:-1])
    return starts


def differ(ours: Column, theirs: Column) -> Mask:
    """Where two columns of one type are not exactly alike. NULL is like NULL."""
    if not is_comparable(ours.type):
        return np.array([a != b for a, b in zip(ours, theirs, strict=True)], bool)
    a, b = (comparable(column, Key("")) for column in (ours, theirs))
    return np.asarray(pc.coalesce(pc.not_equal(a, b), pc.xor(a.is_null(), b.is_null())), bool)


def is_null(column: Column) -> Mask:
    return np.asarray(decoded(column).is_null(), bool)


def _packed(fields: list[pa.Array], keys: Sequence[Key]) -> pa.Array:
    return native.pack(fields, [at for at, key in enumerate(keys) if key.descending])


def _ordered_bits(floats: pa.Array) -> pa.Array:
    """Integers in the order of the floats, with no negative zero, and one NaN above all."""
    numbers = np.asarray(floats.cast(pa.float64())) + 0.0
    bits = np.where(np.isnan(numbers), np.nan, numbers).view(np.int64)
    return pa.array(bits ^ (bits >> 63 & np.iinfo(np.int64).max), mask=is_null(floats))


def _text_ranks(texts: Column, key: Key) -> pa.Array:
    """Ranks, of which a NULL's is the least. Each different text is collated only once."""
    table, exactly = native.KeyTable(), Key(key.column)
    numbers, distinct = np.empty(len(texts), np.uint32), [pa.array([], pa.large_binary())]
    for start in range(0, len(texts), PIECE_ROWS):
        piece, known = comparable(texts[start : start + PIECE_ROWS], exactly), len(table)
        found = table.numbers(native.pack([piece]), adding=True)
        numbers[start : start + PIECE_ROWS] = found
        new = piece.take(first_rows(found, known)).view(pa.large_string())
        distinct.append(comparable(new, key, ordered=True))
    del table
    collated = pa.concat_arrays(distinct)
    del distinct
    # No text's key is empty, so a NULL, which reads as empty, is the least.
    found = _ranks_of(collated.fill_null(b"") if collated.null_count else collated)
    return pa.array(found.astype(np.uint32)[numbers])


def _ranks_of(keys: pa.Array) -> Rows:
    order, starts = native.sort(keys)
    found = np.empty(len(keys), np.int64)
    found[order] = np.cumsum(starts)
    return found
