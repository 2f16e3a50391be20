"""Functions between text and numbers, codes or bytes."""

from __future__ import annotations

from dataclasses import replace

from ... import types
from ...functions import collation, formats
from ...functions.numbers import write_fixed
from ...functions.text import bytes_text, hash_bytes
from ...physical import quote
from ...problems import unsupported
from ...types import MAX, Family, SqlType
from .. import ticks
from ..casts import convert
from ..values import TypedSql, integer, let
from .declaration import ANY, FLOAT, INT, TEXT, function, invalid_argument


@function("STR", FLOAT, INT)
def str_(
    number: TypedSql, length: TypedSql | None = None, places: TypedSql | None = None
) -> TypedSql:
    length, places = length or integer(10), places or integer(0)
    size = length.written if isinstance(length.written, int) and length.written > 0 else 8000
    return TypedSql(write_fixed(number.sql, length.sql, places.sql), types.varchar(min(size, 8000)))


@function("CHAR", INT)
def char(code: TypedSql) -> TypedSql:
    of = SqlType("char", 1)
    if isinstance(code.written, int) and 0 <= code.written < 128:
        return TypedSql(quote(chr(code.written)), of, written=chr(code.written))

    def character(n: str) -> str:
        high = bytes_text(f"unhex(hex({n}))", False)
        either = f"CASE WHEN {n} < 128 THEN chr({n}) ELSE {high} END"
        return f"CASE WHEN {n} BETWEEN 0 AND 255 THEN {either} END"

    return TypedSql(let(character, code.sql), of)


@function("NCHAR", INT)
def nchar(code: TypedSql) -> TypedSql:
    def character(n: str) -> str:
        held = f"{n} + CASE WHEN {n} BETWEEN {0xD800} AND {0xDFFF} THEN {0x100000} ELSE 0 END"
        return f"CASE WHEN {n} BETWEEN 0 AND 65535 THEN chr({held}) END"

    if isinstance(code.written, int) and 0 <= code.written < 128:
        return replace(char(code), type=SqlType("nchar", 1))
    return TypedSql(let(character, code.sql), SqlType("nchar", 1))


@function("ASCII", TEXT)
def ascii_(text: TypedSql) -> TypedSql:
    first = convert(TypedSql(f"left({text.sql}, 1)", text.type.varying(1)), types.varchar(1))

    def code(x: str) -> str:
        high = f"CAST('0x' || hex({collation.text_bytes(x, False)}) AS INTEGER)"
        return f"CASE WHEN strlen({x}) = 1 THEN unicode({x}) WHEN {x} <> '' THEN {high} END"

    return TypedSql(let(code, first.sql), types.INT)


@function("UNICODE", TEXT)
def unicode(text: TypedSql) -> TypedSql:
    return TypedSql(f"(unicode(nullif({text.sql}, '')) % 65536)", types.INT)


@function("HASHBYTES", TEXT, ANY)
def hashbytes(algorithm: TypedSql, data: TypedSql) -> TypedSql:
    if data.family not in (Family.TEXT, Family.BINARY) or data.type.is_legacy:
        raise invalid_argument(data.type, "HASHBYTES")
    raw = convert(data, SqlType("varbinary", MAX), explicit=True)
    return TypedSql(hash_bytes(algorithm.sql, raw.sql), SqlType("varbinary", 8000))


@function("FORMAT", ANY, TEXT)
def format_(value: TypedSql, pattern: TypedSql, culture: TypedSql | None = None) -> TypedSql:
    if culture and str(culture.written).lower() != "en-us":
        raise unsupported("FORMAT in a culture other than en-US")
    of = value.type
    if of.family is Family.TEMPORAL:
        sql = formats.format_time(ticks.local(value.sql, of), pattern.sql, of.name == "time")
    elif of.family in types.NUMBERS and of.family is not Family.BIT:
        digits = f"CAST({value.sql} AS VARCHAR)"
        if of.family is Family.FLOAT:  # .NET first rounds a float to the digits that it trusts
            digits = f"printf('%.{6 if of.name == 'real' else 14}e', CAST({value.sql} AS DOUBLE))"
        sql = formats.format_number(digits, pattern.sql, of.family is Family.INTEGER)
    else:
        raise invalid_argument(of, "FORMAT")
    return TypedSql(sql, types.nvarchar(4000))
