"""SELECT INTO."""

from __future__ import annotations

from dataclasses import replace

from ...errors import SqlError
from ..binder.context import Relation
from ..physical import cast
from ..problems import unsupported
from ..schema import Column
from ..syntax import tree
from . import tables, writing
from .frame import Frame

Numbering = dict[str, tuple[int, ...]]  # the seed and step of IDENTITY(), by its column's name


def without_identity(query: tree.Query) -> tuple[tree.Query, Numbering]:
    """`query` with a NULL of the same type in place of `IDENTITY(type, seed, step)`."""
    select, numbering = query.body, {}
    if not isinstance(select, tree.Select) or not select.into:
        return query, {}
    items = []
    for item in select.items:
        match item.value:
            case tree.Call(_, (of, *counting)) as call if call.built_in_name == "IDENTITY":
                numbering[item.alias or ""] = _seed_and_step(counting)
                item = replace(item, value=of)
        items.append(item)
    return replace(query, body=replace(select, items=tuple(items))), numbering


def _seed_and_step(written: list[tree.Node]) -> tuple[int, ...]:
    numbers = tuple(map(_whole, written)) or (1, 1)
    if len(numbers) != 2 or not numbers[1]:
        raise SqlError(2753, "IDENTITY takes a seed, and an increment that is not zero.")
    return numbers


def _whole(node: tree.Node) -> int:
    match node:
        case tree.Constant("integer", digits) if len(digits) < 19:
            return int(digits)
        case tree.Unary("-", operand):
            return -_whole(operand)
    raise unsupported("a seed or an increment that is not an integer constant")


def make_table(frame: Frame, name: tree.Name, relation: Relation, numbering: Numbering) -> int:
    """The new table keeps types, NULLs and an IDENTITY that is selected once, but no constraint."""
    identities = [v for _, v in relation.columns if v.column and v.column.identity]
    if len(numbering) + (len(identities) == 1) > 1:
        raise SqlError(8108, "SELECT INTO cannot give its table a second identity column.")
    columns, listed = [], []
    for at, (field, (_, value)) in enumerate(
        zip(writing.fields_of(relation), relation.columns, strict=True), 1
    ):
        if not field.name:
            raise SqlError(1038, "Each column of a SELECT INTO needs a name.", severity=15)
        identity = value.column.identity if value.column and len(identities) == 1 else ()
        sql = f"q.{value.sql}"
        if field.name in numbering:
            tables.require_countable(field.name, field.type)
            identity = seed, step = numbering[field.name]
            sql = f"({seed} + {step} * (row_number() OVER () - 1))"
        nullable = field.nullable and not identity
        column = Column(at, field.name, tables.column_type(field.type), nullable, identity)
        columns.append(column)
        listed.append(f"{cast(sql, column.type)} AS {column.storage}")
    table = tables.new_table(frame, name, tuple(columns))
    with frame.store.atomic():
        rows = f"SELECT {', '.join(listed)} FROM ({relation.sql}) q"
        tables.make(frame, table, frame.filled(rows))
        if table.identity:
            last = writing.follow_identity(frame, table, "true")
            frame.session.identity = frame.scope_identity = last
        return frame.store.engine.run(f"SELECT count(*) FROM {table.storage}")
