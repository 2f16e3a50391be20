"""Fitting values to a table's column, which would otherwise round or cut them in silence."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from pyarrow import types

from ...dtypes.arrow import to_arrow
from ...dtypes.times import is_exact
from ...dtypes.types import NUMBERS, TEMPORALS, SsisType, T
from ...errors import show
from ...options import Option
from ..formatting import as_text, is_bytes, is_text, plain_values
from .misfits import MisfitError, read_strictly, refuse
from .servers import Column, Server, ServerTable
from .types import ClockText, DecimalText, TimeText, Unmodelled, ssis_type_of

_PLAIN_NUMBER = r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$"
_GUID = r"(?i)^[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}$"
_ANY_NUMBER = SsisType(T.NUMERIC, precision=38, scale=18)
_ZONED = SsisType(T.DBTIMESTAMPOFFSET, scale=7)
_DAYS = -719_162, 2_932_897  # from 1970 to the years 1 and 10000
_PER_DAY = {"s": 86_400, "ms": 86_400_000, "us": 86_400_000_000}
# The numbers, words and signs in the spelling of an array, a point or the like; and the spaces
# that end a quoted text in it.
_PIECE = re.compile(
    r'(\d+(?:\.\d+)?(?:e[-+]?\d{1,4})?\b)|(\w+|[^\s"]|(?<! ) ++(?="[,)}]))', re.IGNORECASE
)


class ColumnFitter:
    """Converts values for one column, as strictly as `--type` reads text."""

    def __init__(
        self, server: Server, table: ServerTable, column: Column, locale: str | int | None
    ) -> None:
        self._server = server
        self._table = table
        self._column = column
        self._target = ssis_type_of(column.type, server.most_second_digits)
        self._locale = locale

    def fit(self, values: pa.Array) -> pa.Array:
        """The values to send to the driver. Raises `MisfitError`."""
        values = plain_values(values)
        _refuse_far_dates(values)
        values = self._converted(values)
        self._check_length(values)
        values = self._server.fitted(self._column, values)
        if types.is_temporal(values.type) or is_exact(values.type):
            if self._server.takes_times_as_text:
                return as_text(values)
            return values.cast(pa.time64("us")) if types.is_time(values.type) else values
        return values

    def _converted(self, values: pa.Array) -> pa.Array:
        sql, target, kind = self._column.type, self._target, values.type
        if isinstance(sql, TimeText | ClockText):
            return self._time_text(values)
        if isinstance(sql, Unmodelled):
            return self._unchanged(values, sql)
        if target is not None:
            if types.is_boolean(kind) and target.id in NUMBERS:
                values = values.cast(pa.int8())
            is_held = target.id not in TEMPORALS and values.type == to_arrow(target)
            return values if is_held else self._typed(values, target)
        if isinstance(sql, sa.Numeric | DecimalText):
            return self._long_number(values, getattr(sql, "scale", None))
        if isinstance(sql, sa.Uuid):
            text = _empty_as_null(pc.ascii_trim(as_text(values), " {}"))
            refuse(pc.invert(pc.match_substring_regex(text, _GUID)), "it is not a GUID")
            return text
        keeps_anything = isinstance(sql, sa.types.NullType)
        return values if keeps_anything and _is_native(kind) else as_text(values)

    def _check_length(self, values: pa.Array) -> None:
        if length := getattr(self._column.type, "length", None):
            lengths = pc.utf8_length(values) if is_text(values.type) else pc.binary_length(values)
            refuse(pc.greater(lengths, length), f"it is too long for a column of length {length}")
            if isinstance(self._column.type, sa.BINARY):
                refuse(pc.less(lengths, length), f"the column would pad it to {length} bytes")

    def _typed(self, values: pa.Array, target: SsisType) -> pa.Array:
        if types.is_floating(values.type) and target.id is T.R8:
            return as_text(values).cast(pa.float64())  # 0.1 stays 0.1, and NaN is no error
        return read_strictly(
            as_text(values), target, self._locale if is_text(values.type) else "en-US"
        )

    def _time_text(self, values: pa.Array) -> pa.Array:
        """Each time with its offset if it has one, and with its nanoseconds."""
        assert self._target
        text, is_clock = as_text(values), self._target.id is T.DBTIME2
        day = "" if is_clock else r"\d{4}-\d\d-\d\d "
        is_fine = pc.match_substring_regex(text, rf"^{day}[\d:]{{8}}\.\d{{8,9}}(\+00:00)?$")
        coarse = pc.if_else(is_fine, pc.replace_substring_regex(text, r"\.\d+", ""), text)
        is_zoned = pc.match_substring_regex(text, r":\d\d(\.\d+)? ?(Z|[-+]\d\d:\d\d)\s*$")
        locale = self._locale if is_text(values.type) else "en-US"
        zoned = read_strictly(
            pc.if_else(is_zoned, coarse, None), self._target if is_clock else _ZONED, locale
        )
        local = read_strictly(pc.if_else(is_zoned, None, coarse), self._target, locale)
        return pc.if_else(is_fine, text, pc.coalesce(as_text(zoned), as_text(local)))

    def _long_number(self, values: pa.Array, scale: int | None) -> pa.Array:
        """The digits, for a column with no declared precision or more than DT_NUMERIC's."""
        if is_text(values.type) and self._locale is not None:
            digits = as_text(self._typed(values, _ANY_NUMBER))
            text = pc.ascii_rtrim(pc.ascii_rtrim(digits, "0"), ".")
        else:
            text = _empty_as_null(pc.utf8_trim_whitespace(as_text(values)))
            wrong = pc.invert(pc.match_substring_regex(text, _PLAIN_NUMBER))
            refuse(
                wrong, "it is not a plain number", f"{Option('locale')} reads other number formats"
            )
        if scale is not None:
            surplus = pc.match_substring_regex(text, rf"[eE]|\.\d{{{scale}}}0*[1-9]")
            refuse(surplus, f"the column keeps {scale} digits after the point")
        return text

    def _unchanged(self, values: pa.Array, sql: Unmodelled) -> pa.Array:
        """The values, if the server would give each of them back."""
        keeps_spelling = sql.holds_text and is_text(values.type)
        if not (_is_native(values.type) and (sql.holds_text or not types.is_floating(values.type))):
            values = as_text(values) if sql.holds_text else _empty_as_null(as_text(values))
        if distinct := values.drop_null().unique().to_pylist():
            stored = self._server.read_back(self._table, self._column, distinct)
            for value, spellings in zip(distinct, stored, strict=True):
                if not any(_is_same(value, each, keeps_spelling) for each in spellings):
                    cause = f"a column of type {self._column.declared} would give it back as"
                    row = list(map(repr, values.to_pylist())).index(repr(value))  # or a NaN
                    raise MisfitError(row, f"{cause} {show(spellings[0])}")
        return values


def _is_native(kind: pa.DataType) -> bool:
    """Whether every driver takes the values as they are."""
    is_number = types.is_signed_integer(kind) or types.is_floating(kind)
    return is_number or types.is_boolean(kind) or is_bytes(kind)


def _is_same(sent: Any, stored: Any, keeps_spelling: bool) -> bool:
    if sent == stored or str(sent) == str(stored):
        return True
    if keeps_spelling or isinstance(sent, bytes):
        return False
    with suppress(ValueError, RecursionError):
        return bool(_json(str(sent)) == _json(str(stored)))
    return _pieces(str(sent)) == _pieces(str(stored))


def _json(text: str) -> Any:
    """Its keys in order, and none of them dropped for being repeated."""
    return json.loads(
        text,
        parse_float=Decimal,
        object_pairs_hook=lambda pairs: tuple(sorted(pairs, key=lambda pair: pair[0])),
    )


def _pieces(text: str) -> list[Any]:
    """What is left of a spelling without its spaces, quotes, letter case and trailing zeros."""
    return [Decimal(number) if number else word.casefold() for number, word in _PIECE.findall(text)]


def _refuse_far_dates(values: pa.Array) -> None:
    kind = values.type
    if types.is_date32(kind):
        counts, per_day = values.view(pa.int32()), 1
    elif types.is_date64(kind) or (types.is_timestamp(kind) and kind.unit != "ns"):
        counts, per_day = values.view(pa.int64()), _PER_DAY[getattr(kind, "unit", "ms")]
    else:
        return
    first, end = (days * per_day for days in _DAYS)
    is_far = pc.or_(pc.less(counts, first), pc.greater_equal(counts, end))
    refuse(is_far, "its year is not between 1 and 9999")


def _empty_as_null(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(text, ""), None, text)
