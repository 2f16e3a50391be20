"""Fitting values to a table's column, which would otherwise round or cut them in silence."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from pyarrow import types

from ...dtypes.arrow import to_arrow
from ...dtypes.types import NUMBERS, TEMPORALS, SsisType, T
from ...expression import text_reader
from ..cell_types import survives_as_float
from ..formatting import as_text, is_bytes, is_text, plain_values
from .types import Coercing, DecimalText, SqlType, ssis_type_of

_PLAIN_NUMBER = r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$"
_ANY_NUMBER = SsisType(T.NUMERIC, precision=38, scale=18)


class MisfitError(Exception):
    """The column cannot hold the value in `row` of a batch."""

    def __init__(self, row: int, cause: str, hint: str | None = None) -> None:
        self.row = row
        self.cause = cause
        self.hint = hint


class ColumnFitter:
    """Converts columns for one SQL type, as strictly as `--type` reads text."""

    def __init__(self, sql: SqlType, is_sqlite: bool, locale: str | int | None) -> None:
        self._sql = sql
        self._target = ssis_type_of(sql)
        self._is_sqlite = is_sqlite
        self._locale = locale

    def fit(self, column: pa.Array) -> pa.Array:
        column = plain_values(column)
        sql, target = self._sql, self._target
        if types.is_boolean(column.type) and target and target.id in NUMBERS:
            column = column.cast(pa.int8())
        if target is not None:
            column = column if self._holds(column.type, target) else self._read(column, target)
        elif isinstance(sql, sa.Numeric | DecimalText):
            column = self._long_number(column)
            if isinstance(sql, sa.Numeric) and sql.scale is not None:
                surplus = pc.match_substring_regex(column, rf"[eE]|\.\d{{{sql.scale}}}0*[1-9]")
                _refuse(surplus, f"the column keeps {sql.scale} digits after the point")
        elif isinstance(sql, sa.String):
            column = as_text(column)
        elif not (self._is_sqlite and _is_native_to_sqlite(column.type)):
            column = as_text(column)  # for the database to read
            if not self._is_sqlite:
                column = _empty_as_null(column)
        if length := getattr(sql, "length", None):
            lengths = pc.utf8_length(column) if is_text(column.type) else pc.binary_length(column)
            _refuse(pc.greater(lengths, length), f"it is too long for a column of length {length}")
        return self._for_sqlite(column) if self._is_sqlite else column

    def _holds(self, kind: pa.DataType, target: SsisType) -> bool:
        if target.id not in TEMPORALS or target.id is T.DBDATE:
            return bool(kind == to_arrow(target))
        # SQLite keeps a time's text, with every digit and its offset.
        is_alike = types.is_time if target.id is T.DBTIME2 else types.is_timestamp
        return self._is_sqlite and bool(is_alike(kind))

    def _read(self, column: pa.Array, target: SsisType) -> pa.Array:
        if types.is_floating(column.type) and target.id is T.R8:
            return as_text(column).cast(pa.float64())  # 0.1 stays 0.1, and NaN is no error
        reader = text_reader("value", target, self._locale if is_text(column.type) else "en-US")
        outcome = reader.try_evaluate({"value": as_text(column)})
        if outcome.errors.num_rows:
            error = outcome.error(0)
            hint = "give --locale, as in --locale de-DE" if error.code == "needs-locale" else None
            raise MisfitError(outcome.errors["Row"][0].as_py(), error.message, hint)
        return outcome.values

    def _long_number(self, column: pa.Array) -> pa.Array:
        """The digits, for a column with no declared precision or more than DT_NUMERIC's."""
        if is_text(column.type) and self._locale is not None:
            digits = as_text(self._read(column, _ANY_NUMBER))
            return pc.ascii_rtrim(pc.ascii_rtrim(digits, "0"), ".")
        text = _empty_as_null(pc.utf8_trim_whitespace(as_text(column)))
        wrong = pc.invert(pc.match_substring_regex(text, _PLAIN_NUMBER))
        _refuse(wrong, "it is not a plain number", "--locale reads other spellings")
        return text

    def _for_sqlite(self, column: pa.Array) -> pa.Array:
        if types.is_floating(column.type):
            _refuse(pc.is_nan(column), "SQLite would store it as NULL")
        if _is_native_to_sqlite(column.type):
            return column
        text = as_text(column)
        if isinstance(self._sql, sa.Numeric | Coercing):
            rounded = pa.array(map(_sqlite_would_round, text.to_pylist()), pa.bool_())
            hint = "a column of type TEXT keeps every digit"
            _refuse(rounded, "SQLite would round it to a float", hint)
        return text


def driver_values(column: pa.Array) -> list[Any]:
    if column.type == pa.time64("ns"):
        column = column.cast(pa.time64("us"))
    values: list[Any] = column.to_pylist()
    return values


def _is_native_to_sqlite(kind: pa.DataType) -> bool:
    is_number = types.is_signed_integer(kind) or types.is_floating(kind)
    return is_number or types.is_boolean(kind) or is_bytes(kind)


def _sqlite_would_round(text: str | None) -> bool:
    with suppress(ArithmeticError, ValueError):
        value = Decimal(text or 0)
        is_integer = value.as_tuple().exponent == 0 and -(2**63) <= value < 2**63
        return value.is_finite() and not is_integer and not survives_as_float(value)
    return False


def _empty_as_null(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(text, ""), None, text)


def _refuse(wrong: pa.Array, cause: str, hint: str | None = None) -> None:
    if wrong.true_count:
        raise MisfitError(pc.index(wrong, True).as_py(), cause, hint)
