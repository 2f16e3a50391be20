"""T-SQL's data types."""

from __future__ import annotations

import re
from dataclasses import replace
from enum import Enum, IntEnum
from functools import lru_cache

from ..dataclass import dataclass
from ..dtypes.types import SsisType, T
from ..errors import SqlError, UsageError
from .problems import unsupported

MAX = -1  # the length of varchar(max)
DEFAULT_COLLATION = "SQL_Latin1_General_CP1_CI_AS"


class Family(Enum):
    NULL = "the constant NULL"
    BINARY = "binary"
    TEXT = "text"
    GUID = "uniqueidentifier"
    BIT = "bit"
    INTEGER = "integer"
    MONEY = "money"
    DECIMAL = "decimal"
    FLOAT = "float"
    TEMPORAL = "date or time"
    OPAQUE = "a type whose values ssisexpr cannot inspect"


class Coercibility(IntEnum):
    """How firmly a text holds to its collation when it meets another."""

    DEFAULT = 0
    COLUMN = 1
    EXPLICIT = 2


# In SQL Server's order of precedence, lowest first.
_NAMES = {
    Family.NULL: "null",
    Family.BINARY: "binary varbinary timestamp image",
    Family.TEXT: "char varchar nchar nvarchar text ntext",
    Family.GUID: "uniqueidentifier",
    Family.BIT: "bit",
    Family.INTEGER: "tinyint smallint int bigint",
    Family.MONEY: "smallmoney money",
    Family.DECIMAL: "decimal numeric",
    Family.FLOAT: "real float",
    Family.TEMPORAL: "time date smalldatetime datetime datetime2 datetimeoffset",
    Family.OPAQUE: "xml sql_variant hierarchyid geography geometry",
}
_FAMILIES = {name: family for family, names in _NAMES.items() for name in names.split()}
_RANKS = {name: rank for rank, name in enumerate(_FAMILIES)}
_SYNONYMS = {
    "integer": "int",
    "dec": "decimal",
    "double precision": "float",
    "character": "char",
    "char varying": "varchar",
    "character varying": "varchar",
    "rowversion": "timestamp",
}
# The precision and scale of the types that take none.
_FIXED_DIGITS = {
    "bit": (1, 0),
    "tinyint": (3, 0),
    "smallint": (5, 0),
    "int": (10, 0),
    "bigint": (19, 0),
    "smallmoney": (10, 4),
    "money": (19, 4),
    "datetime": (0, 3),
}
_BITS = {"smallint": 16, "int": 32, "bigint": 64, "smallmoney": 32, "money": 64}
_BYTES = {
    1: "bit tinyint",
    2: "smallint",
    3: "date time",
    4: "null int real smallmoney smalldatetime",
    6: "datetime2",
    8: "bigint float money datetime datetimeoffset timestamp",
    16: "uniqueidentifier text ntext image",
    892: "hierarchyid",
}
_SIZED = ("char", "varchar", "nchar", "nvarchar", "binary", "varbinary")
_LEGACY = {"text": "varchar", "ntext": "nvarchar", "image": "varbinary"}
_CARRIED = ("hierarchyid", "geography", "geometry")
_SCALED_TIMES = ("time", "datetime2", "datetimeoffset")
EXACT = frozenset({Family.BIT, Family.INTEGER, Family.MONEY, Family.DECIMAL})
NUMBERS = EXACT | {Family.FLOAT}


@dataclass(frozen=True, slots=True)
class SqlType:
    """A type with its parameters. A length is in characters or bytes, and MAX for `(max)`."""

    name: str
    length: int = 0
    precision: int = 0
    scale: int = 0
    collation: str = DEFAULT_COLLATION
    binding: Coercibility = Coercibility.DEFAULT

    def __str__(self) -> str:
        if self.name in _SIZED:
            return f"{self.name}({'max' if self.length == MAX else self.length})"
        if self.family is Family.DECIMAL:
            return f"{self.name}({self.precision},{self.scale})"
        return f"{self.name}({self.scale})" if self.name in _SCALED_TIMES else self.name

    @property
    def family(self) -> Family:
        return _FAMILIES[self.name]

    @property
    def rank(self) -> int:
        return _RANKS[self.name]

    @property
    def is_unicode(self) -> bool:
        return self.name in ("nchar", "nvarchar", "ntext")

    @property
    def is_padded(self) -> bool:
        return self.name in ("char", "nchar", "binary", "timestamp")

    @property
    def is_carried(self) -> bool:
        """Whether it is a spatial type or hierarchyid, whose bytes are passed on unread."""
        return self.name in _CARRIED

    @property
    def is_legacy(self) -> bool:
        """Whether it is text, ntext or image, which cannot be compared."""
        return self.name in _LEGACY

    @property
    def is_datetime(self) -> bool:
        """Whether it is datetime or smalldatetime, which count as numbers of days."""
        return self.name in ("datetime", "smalldatetime")

    @property
    def longest(self) -> int:
        """The greatest length short of MAX that a text or binary type of this kind takes."""
        return 4000 if self.is_unicode else 8000

    @property
    def most_bytes(self) -> int:
        """What a value takes in a row at most, as SQL Server's catalogue gives it."""
        if self.name in _SIZED:
            return MAX if self.length == MAX else self.length * (1 + self.is_unicode)
        if self.family is Family.DECIMAL:
            return 5 + 4 * sum(self.precision > most for most in (9, 19, 28))
        size = next((size for size, names in _BYTES.items() if self.name in names.split()), MAX)
        return size + (self.scale > 2) + (self.scale > 4) if self.name in _SCALED_TIMES else size

    @property
    def bounds(self) -> tuple[int, int]:
        """The least and greatest value of an exact number type, in units of its last digit."""
        if self.name in _BITS:
            return -(2 ** (_BITS[self.name] - 1)), 2 ** (_BITS[self.name] - 1) - 1
        if self.family is Family.DECIMAL:
            return 1 - 10**self.precision, 10**self.precision - 1
        return 0, 255 if self.name == "tinyint" else 1

    def varying(self, length: int | None = None) -> SqlType:
        """The varchar, nvarchar or varbinary of this kind. `length` is held to what it takes."""
        name = "varbinary" if self.family is Family.BINARY else "varchar"
        length = self.length if length is None else min(length, self.longest)
        return replace(self, name="nvarchar" if self.is_unicode else name, length=length)

    @staticmethod
    def parse(spelling: str) -> SqlType:
        """The type as a column's definition spells it, such as `decimal(9, 2)`."""
        return _parse(spelling)

    @staticmethod
    def from_ssis(of: SsisType) -> SqlType:
        """The type that SSIS gives a column when it creates a table for it."""
        if of.id in (T.STR, T.WSTR, T.BYTES):
            name = {T.STR: "varchar", T.WSTR: "nvarchar", T.BYTES: "varbinary"}[of.id]
            return SqlType(name, MAX if of.length is None else max(of.length, 1))
        if of.id in (T.NUMERIC, T.DECIMAL):
            return decimal(of.precision or 29, of.scale or 0)
        name = _FROM_SSIS[of.id]
        return SqlType(name, scale=of.scale or 0) if name in _SCALED_TIMES else _parse(name)

    def to_ssis(self) -> SsisType:
        """The type that SSIS gives a column of this type."""
        if self.family in (Family.TEXT, Family.BINARY):
            code_page = None if self.is_unicode or self.family is Family.BINARY else 1252
            short, long = _SSIS_STRINGS[self.varying().name]
            if self.length == MAX:
                return SsisType(long, code_page=code_page)
            return SsisType(short, self.length, code_page=code_page)
        if self.family is Family.DECIMAL:
            return SsisType(T.NUMERIC, precision=self.precision, scale=self.scale)
        if self.is_carried:
            return SqlType("varbinary", self.most_bytes).to_ssis()
        if self.family is Family.OPAQUE:
            raise unsupported(f"the type {self}")
        scale = self.scale if self.name in _SCALED_TIMES else None
        return SsisType(_TO_SSIS[self.name], scale=scale)


_SSIS_STRINGS = {
    "varchar": (T.STR, T.TEXT),
    "nvarchar": (T.WSTR, T.NTEXT),
    "varbinary": (T.BYTES, T.IMAGE),
}
_SAME_IN_SSIS = {
    "bit": T.BOOL,
    "tinyint": T.UI1,
    "smallint": T.I2,
    "int": T.I4,
    "bigint": T.I8,
    "money": T.CY,
    "real": T.R4,
    "float": T.R8,
    "uniqueidentifier": T.GUID,
    "date": T.DBDATE,
    "time": T.DBTIME2,
    "datetime": T.DBTIMESTAMP,
    "datetime2": T.DBTIMESTAMP2,
    "datetimeoffset": T.DBTIMESTAMPOFFSET,
}
_TO_SSIS = _SAME_IN_SSIS | {"smallmoney": T.CY, "smalldatetime": T.DBTIMESTAMP, "null": T.I4}
_FROM_SSIS = {type_id: name for name, type_id in _SAME_IN_SSIS.items()} | {
    T.I1: "smallint",
    T.UI2: "int",
    T.UI4: "bigint",
    T.UI8: "numeric(20,0)",
    T.TEXT: "varchar(max)",
    T.NTEXT: "nvarchar(max)",
    T.IMAGE: "varbinary(max)",
    T.DBTIME: "time",
    T.DATE: "datetime",
    T.FILETIME: "datetime",
}


def is_opaque(name: str) -> bool:
    """Whether a type holds only NULL here."""
    return _FAMILIES.get(name) is Family.OPAQUE and name not in _CARRIED


def is_built_in(name: str) -> bool:
    return name != "null" and (name in _FAMILIES or name in _SYNONYMS or name == "sysname")


@lru_cache(maxsize=1024)
def built_in(name: str, sizes: tuple[int, ...] = (), default_length: int = 1) -> SqlType:
    """The type of a lower-case `name`, with the numbers in its parentheses."""
    name = _SYNONYMS.get(name, name)
    if name in _SIZED and len(sizes) <= 1:
        found = SqlType(name, sizes[0] if sizes else default_length)
        if 1 <= found.length <= found.longest or (found.length == MAX and not found.is_padded):
            return found
    elif name in ("decimal", "numeric") and len(sizes) <= 2:
        precision, scale = (*sizes, *(18, 0)[len(sizes) :])
        if 1 <= precision <= 38 and 0 <= scale <= precision:
            return SqlType(name, precision=precision, scale=scale)
    elif name in _SCALED_TIMES and len(sizes) <= 1:
        if 0 <= (scale := sizes[0] if sizes else 7) <= 7:
            return SqlType(name, scale=scale)
    elif name == "float" and len(sizes) == 1:
        if 1 <= sizes[0] <= 53:
            return SqlType("real" if sizes[0] <= 24 else "float")
    elif name == "sysname" and not sizes:
        return SqlType("nvarchar", 128)
    elif name == "timestamp" and not sizes:
        return SqlType(name, 8)
    elif not sizes:
        precision, scale = _FIXED_DIGITS.get(name, (0, 0))
        return SqlType(name, MAX if name in _LEGACY else 0, precision, scale)
    raise SqlError(2717, f"The type {name} cannot have the size given.")


@lru_cache(maxsize=1024)
def _parse(spelling: str) -> SqlType:
    found = re.fullmatch(
        r"(\w+)(?:\((max|\d{1,9}(?:,\d{1,9})?)\))?", "".join(spelling.split()), re.I
    )
    if not found or not is_built_in(found[1].lower()):
        raise UsageError(f"{spelling} is not a T-SQL type", code="unknown-type")
    sizes = found[2].lower().replace("max", str(MAX)).split(",") if found[2] else []
    return built_in(found[1].lower(), tuple(map(int, sizes)))


def decimal(precision: int, scale: int) -> SqlType:
    return SqlType("numeric", precision=precision, scale=scale)


def varchar(length: int) -> SqlType:
    return SqlType("varchar", length)


def nvarchar(length: int) -> SqlType:
    return SqlType("nvarchar", length)


NULL = SqlType("null")
BIT = built_in("bit")
TINYINT = built_in("tinyint")
SMALLINT = built_in("smallint")
INT = built_in("int")
BIGINT = built_in("bigint")
MONEY = built_in("money")
REAL = built_in("real")
FLOAT = built_in("float")
DATE = built_in("date")
DATETIME = built_in("datetime")
DATETIME2 = built_in("datetime2")
DATETIMEOFFSET = built_in("datetimeoffset")
GUID = built_in("uniqueidentifier")
ROWVERSION = built_in("timestamp")
SYSNAME = built_in("sysname")
