"""The operations that take one row at a time: reading, computing, routing and storing."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ...catalogue.forms import Forms
from ...dialects.dialect import TEXTS
from ...dialects.fragments import Fragment, unknown
from ...dialects.templates import chain, fill
from ...dtypes import SsisType
from ...dtypes.promotion import PLAIN
from ...dtypes.types import T
from ...errors import UnsupportedError
from ...faults import Fault
from ...packages.dataflow.components.base import algebra
from ...packages.dataflow.components.base.algebra import Compute, Scan, Store
from ...packages.dataflow.components.base.description import Description
from ...packages.dataflow.components.base.rows import type_of
from ...packages.dtsx.flow_model import Column, Component, Port
from .query import Cte, Query, UniqueNames, naming

# A row's place, as the database reads them.
POSITION = Forms(
    "ROW_NUMBER() OVER ()",
    spark="MONOTONICALLY_INCREASING_ID()",
    tsql="ROW_NUMBER() OVER (ORDER BY (SELECT NULL))",
)
NO_ROWS = "WHERE 1 = 0"


class FlowStep(NamedTuple):
    """A component, and the one output of it that is wanted."""

    component: Component
    description: Description
    inputs: Mapping[Port, Cte]
    output: Port
    used: frozenset[str]  # the lineage ids of the columns that any component reads
    keeps_position: bool

    @property
    def rows(self) -> Cte:
        return next(iter(self.inputs.values()))

    @property
    def title(self) -> str:
        return f"{self.component.name}: {self.output.name}"


def relation(query: Query, name: str) -> str:
    """What a source or a reference table is read from."""
    if query.options.dbt:
        return f"{{{{ source('ssis', {json.dumps(name, ensure_ascii=False)}) }}}}"
    return query.quote(name)


def typed(query: Query, name: str, of: SsisType) -> Fragment:
    """A column from outside, in the type that the package has for it."""
    column = Fragment(query.quote(name))
    is_kept = of.id in TEXTS or query.dialect.type_name(of) is None
    return unknown(column.text if is_kept else query.writer.cast(column, of).text, of, name)


def scan(query: Query, step: FlowStep, operation: Scan) -> Cte:
    if step.output not in operation.outputs:
        raise UnsupportedError("the rows that it fails to read are in no relation")
    name, names = operation.outputs[step.output], UniqueNames(query.dialect)
    columns, items = {}, []
    for column in step.output.columns:
        if column.lineage in step.used:
            outer, conversion = step.output.outside(column), operation.values.get(column)
            with naming(column.name):
                part = typed(query, outer.name, type_of(outer if conversion else column))
                if conversion:
                    part = query.writer.as_value(query.value(conversion, {outer: part}))
            columns[column.lineage] = names.new(column.name)
            items.append(query.item(part, columns[column.lineage]))
    position = names.new("row") if step.keeps_position else None
    if position:
        items.append(query.item(query.writer.fill(POSITION), position))
    table = query.add(f"{name} rows", query.select(items, relation(query, name)))
    return Cte(table, columns, (position,) if position else (), position)


def extended(
    query: Query,
    title: str,
    rows: Cte,
    made: Mapping[Column, Fragment],
    *clauses: str,
    alias: str = "",
) -> Cte:
    """The rows with some columns added or replaced. `clauses` may join others, or drop some."""
    names, columns = UniqueNames(query.dialect, rows.names), dict(rows.columns)
    prefix = f"{alias}." if alias else ""
    replaced = {columns[c.lineage]: part for c, part in made.items() if c.lineage in columns}
    items = [f"{prefix}*"]
    if replaced:
        kept = {name: Fragment(prefix + query.quote(name)) for name in rows.names}
        items = [query.item(part, name) for name, part in (kept | replaced).items()]
    for column, part in made.items():
        if column.lineage not in rows.columns:
            columns[column.lineage] = names.new(column.name)
            items.append(query.item(part, columns[column.lineage]))
    source = query.quote(rows.name) + (f" AS {alias}" if alias else "")
    name = query.add(title, query.select(items, source, *clauses), drops_rows=bool(clauses))
    is_reordered = any(column.lineage in dict(rows.order) for column in made)
    return replace(rows, name=name, columns=columns, order=() if is_reordered else rows.order)


def error_columns(query: Query, output: Port, fault: Fault | None = None) -> dict[Column, Fragment]:
    """ErrorCode and ErrorColumn, for a fault of the whole row."""
    special = {"ErrorCode": 1, "ErrorColumn": 2}
    values = {1: fault.row_code if fault else None, 2: 0}
    return {
        column: query.constant(
            values.get(column.special or special.get(column.name, 0)), type_of(column)
        )
        for column in output.columns
    }


def compute(query: Query, step: FlowStep, operation: Compute) -> Cte:
    made = query.values(step.rows, operation.values)
    if step.output.is_error:  # what could send a row there has just been refused
        return extended(query, step.title, step.rows, error_columns(query, step.output), NO_ROWS)
    return extended(query, step.component.name, step.rows, made) if made else step.rows


def conditional_split(query: Query, step: FlowStep, operation: algebra.ConditionalSplit) -> Cte:
    rows, labels = step.rows, UniqueNames(query.dialect)
    label = {port: query.writer.string(labels.new(port.name)) for port in step.component.outputs}
    arms = list(_arms(query, rows, operation, label))
    made = error_columns(query, step.output, Fault.NULL_CONDITION) if step.output.is_error else {}
    if not arms:
        return extended(query, step.title, rows, made, NO_ROWS) if step.output.is_error else rows
    lines = ["CASE", *(f"    WHEN {test.text} THEN {then.text}" for test, then in arms)]
    chosen = Fragment("\n    ".join([*lines, f"    ELSE {label[operation.default].text}", "END"]))
    helper = UniqueNames(query.dialect, rows.names).new("output")
    select = query.select(["*", query.item(chosen, helper)], query.quote(rows.name))
    routed = replace(
        rows, name=query.add(step.component.name, select), helpers=(*rows.helpers, helper)
    )
    where = f"WHERE {query.quote(helper)} = {label[step.output].text}"
    return extended(query, step.title, routed, made, where)


def _arms(
    query: Query, rows: Cte, operation: algebra.ConditionalSplit, label: Mapping[Port, Fragment]
) -> Iterator[tuple[Fragment, Fragment]]:
    """A NULL condition is an error, and counts as FALSE only where errors are ignored."""
    errors = next((port for port in label if port.is_error), None)
    present: set[Column] = set()  # known not to be NULL
    for port, condition in operation.conditions.items():
        read = condition.columns
        with naming(port.name):
            test = query.value(condition, {c: query.column(rows, c) for c in read.values()})
        yield query.writer.as_test(test), label[port]
        causes = sorted(name for name in test.nulls.causes if read.get(name) not in present)
        if not causes or condition.on_error == "ignore":
            continue
        if test.nulls.null_if.issuperset(causes):
            nulls = [query.column(rows, read[name]) for name in causes]
        else:
            nulls = [query.writer.as_value(test)]
        is_null = chain("OR", [fill("{} IS NULL", each) for each in nulls])
        if condition.on_error == "redirect" and errors:
            yield is_null, label[errors]
        else:
            yield is_null, query.failure(Fault.NULL_CONDITION.wording, PLAIN[T.WSTR])
        present.update(read[name] for name in test.nulls.null_if)


def store(query: Query, rows: Cte, description: Description, operation: Store) -> str:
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
    if rows.sort and not rows.order:
        query.assume(f'the rows do not come in the order of "{rows.sort}"')
    keys = order_of(query, rows, query.quote(rows.name) + ".")
    clauses = [f"ORDER BY {', '.join(keys)}"] if keys else []
    return query.select(items, query.quote(rows.name), *clauses)


def order_of(query: Query, rows: Cte, prefix: str = "") -> list[str]:
    """The keys that the rows were sorted by. In SSIS, NULL is below every value."""
    return [
        f"{prefix}{query.quote(rows.columns[lineage])} "
        + ("DESC NULLS LAST" if descends else "NULLS FIRST")
        for lineage, descends in rows.order
    ]
