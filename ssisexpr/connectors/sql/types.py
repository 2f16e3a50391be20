"""SQL's column types, and the SSIS types whose values they hold."""

import re
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mssql, mysql, postgresql

from ...dtypes.types import SsisType, T

SqlType = sa.types.TypeEngine[Any]


class DecimalText(sa.types.UserDefinedType[str]):
    """SQLite turns a NUMERIC into a float, but keeps the digits of a type with TEXT in its name."""

    cache_ok = True

    def get_col_spec(self, **options: Any) -> str:
        return "DECIMAL_TEXT"


class TimeText(sa.DateTime):
    """SQLite's DATETIME, which is text, and so keeps every digit and any offset."""


class ClockText(sa.Time):
    """SQLite's TIME, which is text too."""


class Unmodelled(sa.types.NullType):
    """A type whose rules we do not know, so the server is asked what it would make of a value.

    One that `holds_text` must give back the very spelling, and any other just the same value.
    """

    def __init__(self, *, holds_text: bool = False) -> None:
        self.holds_text = holds_text


def name_and_sizes(declared: str) -> tuple[str, list[int]]:
    """`time(3) with time zone` as `time with time zone` and 3."""
    before, _, rest = declared.partition("(")
    sizes, _, after = rest.partition(")")
    return f"{before.strip()}{after}".strip(), list(map(int, re.findall(r"-?\d+", sizes)))


def ssis_type_of(sql: SqlType, most_digits: int = 6) -> SsisType | None:
    """The type whose values a column holds exactly. None for text, and where there is none.

    `most_digits` is how many digits of a second a time keeps if its type does not say.
    """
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
            kind = T.DBTIMESTAMPOFFSET if zoned else T.DBTIMESTAMP2
            return SsisType(kind, scale=_digits(sql, most_digits))
        case sa.Date():
            return SsisType(T.DBDATE)
        case sa.Time(timezone=False):
            return SsisType(T.DBTIME2, scale=_digits(sql, most_digits))
        case sa.LargeBinary() | mysql.LONGBLOB() | sa.BINARY() | sa.VARBINARY():
            return SsisType(T.BYTES)
        case postgresql.MONEY():
            return SsisType(T.NUMERIC, precision=19, scale=2)
        case mssql.MONEY() | mssql.SMALLMONEY():
            return SsisType(T.CY)
    return None


def _digits(sql: SqlType, most: int) -> int:
    declared = getattr(sql, "fsp", getattr(sql, "precision", None))  # fsp is MySQL's word
    return most if declared is None else int(declared)
