"""SQL's column types, to and from Arrow's and SSIS's."""

import re
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from pyarrow import types
from sqlalchemy.dialects import mssql, postgresql

from ...dtypes.types import SsisType, T
from ..formatting import is_bytes

SqlType = sa.types.TypeEngine[Any]


class DecimalText(sa.types.UserDefinedType[str]):
    """SQLite turns a NUMERIC into a float, but keeps the digits of a type with TEXT in its name."""

    cache_ok = True

    def get_col_spec(self, **options: Any) -> str:
        return "DECIMAL_TEXT"


class Coercing(sa.types.NullType):
    """A type that SQLite does not know. Text that looks like a number is stored as one."""


_SQLITE_TYPES: dict[str, SqlType] = {
    "DECIMAL_TEXT": DecimalText(),
    "BOOL|^BIT$": sa.Boolean(),
    "INT": sa.BigInteger(),
    "DATETIME|TIMESTAMP": sa.DateTime(),
    "^DATE$": sa.Date(),
    "^TIME": sa.Time(),
    "BLOB|BINARY": sa.LargeBinary(),
    "REAL|FLOA|DOUB": sa.Double(),
    "^$|^ANY$": sa.types.NullType(),
}


def sqlite_type(declared: str) -> SqlType:
    """The type meant by a column's declaration, which in SQLite is free text."""
    name, _, rest = declared.upper().partition("(")
    sizes = [int(size) for size in re.findall(r"\d+", rest)]
    for pattern, found in _SQLITE_TYPES.items():
        if re.search(pattern, name.strip()):
            return found
    if re.search("CHAR|CLOB|TEXT", name):
        return sa.String(sizes[0] if sizes else None)
    if re.search("NUM|DEC|MONEY", name):
        return sa.Numeric(sizes[0], sum(sizes[1:2])) if sizes else sa.Numeric()
    return Coercing()


def type_to_create(kind: pa.DataType, dialect: str) -> SqlType:
    """The type of a new table's column. What SQL has no type for is stored as its text."""
    sqlite = dialect == "sqlite"
    if types.is_dictionary(kind):
        kind = kind.value_type
    if types.is_decimal(kind) or kind == pa.uint64():
        precision, scale = (20, 0) if kind == pa.uint64() else (kind.precision, kind.scale)
        return DecimalText() if sqlite else sa.Numeric(precision - min(scale, 0), max(scale, 0))
    if types.is_integer(kind):
        bits = kind.bit_width + types.is_unsigned_integer(kind)
        return sa.SmallInteger() if bits <= 16 else sa.Integer() if bits <= 32 else sa.BigInteger()
    if types.is_boolean(kind):
        return sa.Boolean()
    if types.is_floating(kind):
        return sa.Double()
    if types.is_date(kind):
        return sa.Date()
    if types.is_timestamp(kind) or types.is_time(kind):
        return _temporal_to_create(kind, dialect)
    if is_bytes(kind):
        return sa.LargeBinary()
    if kind == pa.uuid() and dialect in ("postgresql", "mssql"):
        return sa.Uuid()
    return sa.Unicode() if dialect == "mssql" else sa.Text()


def _temporal_to_create(kind: pa.DataType, dialect: str) -> SqlType:
    if types.is_time(kind):
        return sa.Time()
    if dialect == "mssql" and not kind.tz:
        # SQL Server's DATETIME rounds to 1/300 of a second.
        return mssql.DATETIME2()  # type: ignore[no-untyped-call]
    return sa.DateTime(timezone=bool(kind.tz))


def ssis_type_of(sql: SqlType) -> SsisType | None:
    """The type whose values a column holds exactly. None for text, and where there is none."""
    match sql:
        case sa.Boolean():
            return SsisType(T.BOOL)
        case sa.SmallInteger():
            return SsisType(T.I2)
        case sa.BigInteger():
            return SsisType(T.I8)
        case sa.Integer():
            return SsisType(T.I4)
        case sa.Float():
            return SsisType(T.R4 if isinstance(sql, sa.REAL) else T.R8)
        case sa.Numeric(precision=int(precision)) if 0 <= (sql.scale or 0) <= precision <= 38:
            return SsisType(T.NUMERIC, precision=precision, scale=sql.scale or 0)
        case sa.DateTime():
            zoned = sql.timezone or isinstance(sql, mssql.DATETIMEOFFSET)
            return SsisType(T.DBTIMESTAMPOFFSET if zoned else T.DBTIMESTAMP2, scale=_digits(sql))
        case sa.Date():
            return SsisType(T.DBDATE)
        case sa.Time(timezone=False):
            return SsisType(T.DBTIME2, scale=_digits(sql))
        case sa.LargeBinary() | sa.BINARY() | sa.VARBINARY():
            return SsisType(T.BYTES)
        case postgresql.MONEY():
            return SsisType(T.NUMERIC, precision=19, scale=2)
        case mssql.MONEY() | mssql.SMALLMONEY():
            return SsisType(T.CY)
    return None


def _digits(sql: SqlType) -> int:
    """The digits of a second that the column keeps, of the six that Python can send."""
    if hasattr(sql, "fsp"):  # MySQL
        return int(sql.fsp or 0)
    default = {"DATETIME": 2, "SMALLDATETIME": 0}.get(type(sql).__name__, 6)  # SQL Server
    precision = getattr(sql, "precision", None)
    return default if precision is None else min(int(precision), 6)
