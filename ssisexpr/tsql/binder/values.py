"""A typed piece of SQL, and constants."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import Decimal
from zlib import crc32

from ...dataclass import dataclass
from ...errors import SqlError
from .. import types
from ..functions.numbers import rounded
from ..functions.text import narrow
from ..physical import cast, literal, quote, to_units
from ..schema import Column
from ..syntax.tree import Constant
from ..types import MAX, Family, SqlType

_LONGEST_REPEATED = 90
_NOT_REPEATABLE = re.compile(r"SELECT|error\(|py_| OVER |\x00rand|uuid\(|invoke\(")


@dataclass(frozen=True, slots=True)
class TypedSql:
    """`sql` is of the type's stored form, and can stand as an operand with no parentheses."""

    sql: str
    type: SqlType
    nullable: bool = True
    written: int | str | None = None  # of an integer or a text that is written as a constant
    column: Column | None = None  # the table's column that this is, unchanged
    is_marker: bool = False  # whether it is the caller's value for a question mark
    is_json: bool = False  # whether a JSON function gave it, so that another does not escape it

    @property
    def family(self) -> Family:
        return self.type.family

    @property
    def is_null(self) -> bool:
        return self.type.name == "null"


NULL = TypedSql(cast("NULL", types.NULL), types.NULL)


def let(body: Callable[..., str], *arguments: str) -> str:
    """`body` of the arguments, each of which it may use many times.

    Short ones are repeated. Others are computed once and passed to a lambda, so that nested
    functions do not multiply the SQL. `body` must use no other SQL that reads a row.
    """
    if all(len(sql) <= _LONGEST_REPEATED and not _NOT_REPEATABLE.search(sql) for sql in arguments):
        return body(*arguments)
    # Equal expressions must print alike, since GROUP BY finds them by their text.
    names = [f"v{crc32(sql.encode()):x}_{at}" for at, sql in enumerate(arguments)]
    return f"invoke(lambda {', '.join(names)}: {body(*names)}, {', '.join(arguments)})"


def is_ascii(sql: str) -> str:
    return f"strlen({sql}) = length({sql})"


def integer(number: int) -> TypedSql:
    return TypedSql(literal(number, types.INT), types.INT, False, number)


def text(content: str, is_unicode: bool = False) -> TypedSql:
    units = to_units(content)
    of = types.nvarchar(len(units) or 1) if is_unicode else types.varchar(len(units) or 1)
    if of.length > of.longest:
        of = of.varying(MAX)
    if is_unicode or all(c < "\x80" or "\xa0" <= c <= "\xff" for c in set(units)):
        return TypedSql(quote(units), of, False, units)
    return TypedSql(narrow(quote(units), quote(of.collation)), of, False)


def constant(node: Constant) -> TypedSql:
    kind, written = node.kind, node.text
    if kind == "null":
        return NULL
    if kind in ("text", "unicode"):
        return text(written, kind == "unicode")
    of = constant_type(node)
    value: object
    if kind == "binary":
        value = bytes.fromhex("0" * (len(written) % 2) + written)
    elif kind == "float":
        value = float(written if written[-1].isdigit() else written + "0")
        if math.isinf(value):
            raise SqlError(168, f"The value '{written[:40]}' is out of range.", severity=15)
    elif of == types.INT:
        return integer(int(written.lstrip("0") or 0))
    else:
        value = rounded(Decimal(written), of.scale)
    return TypedSql(literal(value, of), of, False)


def constant_type(node: Constant) -> SqlType:
    """The type of a number or of bytes."""
    if node.kind == "binary":
        size = (len(node.text) + 1) // 2 or 1
        return SqlType("varbinary", size if size <= 8000 else MAX)
    if node.kind == "float":
        return types.FLOAT
    whole, _, fraction = node.text.lstrip("0").partition(".")
    precision = max(len(whole) + len(fraction), 1)
    if precision > 38:
        raise SqlError(1007, "A number is out of range: it has more than 38 digits.", severity=15)
    if node.kind == "integer" and int(whole or 0) < 2**31:
        return types.INT
    return types.MONEY if node.kind == "money" else types.decimal(precision, len(fraction))
