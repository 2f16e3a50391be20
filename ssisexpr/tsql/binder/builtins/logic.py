"""Functions that choose among their arguments."""

from __future__ import annotations

from ....errors import SqlError
from ... import types
from ..casts import convert, unify
from ..comparing import compare, key
from ..values import TypedSql, let
from .declaration import ANY, INT, function


@function("ISNULL", ANY)
def isnull(value: TypedSql, otherwise: TypedSql) -> TypedSql:
    """The result has the first argument's type, to which the second is cut."""
    of = otherwise.type if value.is_null else value.type
    of = types.INT if of == types.NULL else of
    sql = f"coalesce({convert(value, of).sql}, {convert(otherwise, of).sql})"
    return TypedSql(sql, of, value.nullable and otherwise.nullable)


@function("COALESCE", ANY)
def coalesce(first: TypedSql, second: TypedSql, *more: TypedSql) -> TypedSql:
    values = unify([first, second, *more])
    if values[0].is_null:
        raise SqlError(4127, "At least one argument of COALESCE must not be the NULL constant.")
    return TypedSql(f"coalesce({', '.join(value.sql for value in values)})", values[0].type)


@function("NULLIF", ANY)
def nullif(value: TypedSql, other: TypedSql) -> TypedSql:
    if value.is_null:
        raise SqlError(4151, "The first argument of NULLIF cannot be the NULL constant.")

    def chosen(a: str, b: str) -> str:
        right = other if other.written is not None else TypedSql(b, other.type)
        return f"CASE WHEN {compare('=', TypedSql(a, value.type), right)} THEN NULL ELSE {a} END"

    return TypedSql(let(chosen, value.sql, other.sql), value.type)


@function("CHOOSE", INT, ANY)
def choose(index: TypedSql, first: TypedSql, *more: TypedSql) -> TypedSql:
    values = unify([first, *more])
    branches = " ".join(f"WHEN {at} THEN {value.sql}" for at, value in enumerate(values, 1))
    return TypedSql(f"CASE {index.sql} {branches} END", values[0].type)


def _extreme(name: str, arguments: tuple[TypedSql, ...]) -> TypedSql:
    values = unify(arguments)
    of = values[0].type

    def chosen(*each: str) -> str:
        pairs = (
            f"CASE WHEN {x} IS NOT NULL THEN {{'k': {key(TypedSql(x, of), True)}, 'v': {x}}} END"
            for x in each
        )
        return f"struct_extract({name}({', '.join(pairs)}), 'v')"

    return TypedSql(let(chosen, *(value.sql for value in values)), of)


@function("GREATEST", ANY)
def greatest(first: TypedSql, *more: TypedSql) -> TypedSql:
    return _extreme("greatest", (first, *more))


@function("LEAST", ANY)
def least(first: TypedSql, *more: TypedSql) -> TypedSql:
    return _extreme("least", (first, *more))
