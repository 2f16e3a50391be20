"""The operations that take one row at a time: reading, computing, routing and storing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...catalogue.forms import Forms
from ...dialects.dialect import TEXTS
from ...dialects.parts import Part, unknown
from ...dialects.templates import fill
from ...dtypes import SsisType
from ...dtypes.promotion import PLAIN
from ...dtypes.types import T
from ...errors import UnsupportedError, show
from ...faults import Fault
from ...packages.components.base.algebra import Compute, Route, Scan, Store
from ...packages.components.base.description import Description
from ...packages.components.base.rows import type_of
from ...packages.dtsx.flow_model import Column, Component, Port
from .query import Names, Query, Rows, naming

# A row's place, as the database reads them.
POSITION = Forms(
    "ROW_NUMBER() OVER ()",
    spark="MONOTONICALLY_INCREASING_ID()",
    tsql="ROW_NUMBER() OVER (ORDER BY (SELECT NULL))",
)
NO_ROWS = "WHERE 1 = 0"


class Step(NamedTuple):
    """A component, and the one output of it that is wanted."""

    component: Component
    description: Description
    inputs: Mapping[Port, Rows]
    output: Port
    used: frozenset[str]  # the lineage ids of the columns that any component reads
    keeps_position: bool

    @property
    def rows(self) -> Rows:
        return next(iter(self.inputs.values()))

    @property
    def title(self) -> str:
        return f"{self.component.name}: {self.output.name}"


def relation(query: Query, name: str) -> str:
    """What a source or a reference table is read from."""
    if query.options.dbt:
        return f"{{{{ source('ssis', {json.dumps(name, ensure_ascii=False)}) }}}}"
    return query.quote(name)


def typed(query: Query, name: str, of: SsisType) -> Part:
    """A column from outside, in the type that the package has for it."""
    column = Part(query.quote(name))
    is_kept = of.id in TEXTS or query.dialect.type_name(of) is None
    return unknown(column.text if is_kept else query.writer.cast(column, of).text, of, name)


def scan(query: Query, step: Step, operation: Scan) -> Rows:
    if step.output not in operation.outputs:
        raise UnsupportedError("the rows that it fails to read are in no relation")
    name, names = operation.outputs[step.output], Names(query.dialect)
    columns, items = {}, []
    for column in step.output.columns:
        if column.lineage in step.used:
            outer = step.output.outside(column)
            if column in operation.retyped:
                raise UnsupportedError(
                    f"it converts {show(column.name)} from {outer.type} as it reads"
                )
            columns[column.lineage] = names.new(column.name)
            items.append(
                query.item(typed(query, outer.name, type_of(column)), columns[column.lineage])
            )
    position = names.new("row") if step.keeps_position else None
    if position:
        items.append(query.item(query.writer.fill(POSITION), position))
    table = query.add(f"{name} rows", query.select(items, relation(query, name)))
    return Rows(table, columns, (position,) if position else (), position)


def extended(
    query: Query,
    title: str,
    rows: Rows,
    made: Mapping[Column, Part],
    *clauses: str,
    alias: str = "",
) -> Rows:
    """The rows with some columns added or replaced. `clauses` may join others, or drop some."""
    names, columns, prefix = (
        Names(query.dialect, rows.names),
        dict(rows.columns),
        alias and f"{alias}.",
    )
    replaced = {columns[c.lineage]: part for c, part in made.items() if c.lineage in columns}
    items = [f"{prefix}*"]
    if replaced:
        kept = {name: Part(prefix + query.quote(name)) for name in rows.names}
        items = [query.item(part, name) for name, part in (kept | replaced).items()]
    for column, part in made.items():
        if column.lineage not in rows.columns:
            columns[column.lineage] = names.new(column.name)
            items.append(query.item(part, columns[column.lineage]))
    source = query.quote(rows.name) + (alias and f" AS {alias}")
    name = query.add(title, query.select(items, source, *clauses), drops_rows=bool(clauses))
    is_reordered = any(column.lineage in dict(rows.order) for column in made)
    return replace(rows, name=name, columns=columns, order=() if is_reordered else rows.order)


def error_columns(query: Query, output: Port, fault: Fault | None = None) -> dict[Column, Part]:
    """ErrorCode and ErrorColumn, for a fault of the whole row."""
    special = {"ErrorCode": 1, "ErrorColumn": 2}
    values = {1: fault.row_code if fault else None, 2: 0}
    return {
        column: query.constant(
            values.get(column.special or special.get(column.name, 0)), type_of(column)
        )
        for column in output.columns
    }


def compute(query: Query, step: Step, operation: Compute) -> Rows:
    made = query.values(step.rows, operation.values)
    if step.output.is_error:  # what could send a row there has just been refused
        return extended(query, step.title, step.rows, error_columns(query, step.output), NO_ROWS)
    return extended(query, step.component.name, step.rows, made) if made else step.rows


def route(query: Query, step: Step, operation: Route) -> Rows:
    """A NULL condition is an error, and counts as FALSE only where errors are ignored."""
    rows, writer, labels = step.rows, query.writer, Names(query.dialect)
    label = {port: writer.string(labels.new(port.name)) for port in step.component.outputs}
    errors = next((port for port in label if port.is_error), None)
    arms = []
    for port, condition in operation.conditions.items():
        with naming(port.name):
            sources = {column: query.column(rows, column) for column in condition.columns.values()}
            test = query.value(condition, sources)
        arms.append((writer.as_test(test), label[port]))
        if test.nulls.causes and condition.on_error != "ignore":
            if condition.on_error == "redirect" and errors:
                fate = label[errors]
            else:
                fate = query.failure(Fault.NULL_CONDITION.wording, PLAIN[T.WSTR])
            arms.append((fill("{} IS NULL", writer.as_value(test)), fate))
    if not arms:
        return (
            extended(query, step.title, rows, error_columns(query, step.output), NO_ROWS)
            if step.output.is_error
            else rows
        )
    lines = ["CASE", *(f"    WHEN {test.text} THEN {then.text}" for test, then in arms)]
    chosen = Part("\n    ".join([*lines, f"    ELSE {label[operation.default].text}", "END"]))
    helper = Names(query.dialect, rows.names).new("output")
    table = query.add(
        step.component.name, query.select(["*", query.item(chosen, helper)], query.quote(rows.name))
    )
    routed = replace(rows, name=table, helpers=(*rows.helpers, helper))
    made = error_columns(query, step.output, Fault.NULL_CONDITION) if step.output.is_error else {}
    where = f"WHERE {query.quote(helper)} = {label[step.output].text}"
    return extended(query, step.title, routed, made, where)


def store(query: Query, rows: Rows, description: Description, operation: Store) -> str:
    """The last SELECT, which gives the destination's columns."""
    assert description.write
    keys = [query.dialect.name_key(written.name) for written in description.write.columns]
    items = []
    for written, key in zip(description.write.columns, keys, strict=True):
        part = query.column(rows, written.column)
        with naming(written.name):
            if keys.count(key) > 1:
                query.writer.refuse("telling it from another column")
            if written.name in operation.values:
                part = query.value(operation.values[written.name], {written.column: part})
            items.append(query.item(query.writer.as_value(part), written.name))
    return query.select(items, query.quote(rows.name), *_order_by(query, rows))


def _order_by(query: Query, rows: Rows) -> Sequence[str]:
    """In SSIS, NULL is below every value. A T-SQL view cannot be ordered."""
    keys = [
        f"{query.quote(rows.name)}.{query.quote(rows.columns[lineage])} "
        + ("DESC NULLS LAST" if descends else "NULLS FIRST")
        for lineage, descends in rows.order
    ]
    return [f"ORDER BY {', '.join(keys)}"] if keys and not query.dialect.is_tsql else []
