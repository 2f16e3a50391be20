"""The operations that make new rows: Union All, Sort, Unpivot and Aggregate."""

from collections.abc import Mapping

from ...dialects import casts, decimals, floats
from ...dialects.dialect import TEXTS
from ...dialects.fragments import Fragment
from ...dialects.templates import chain, fill
from ...dtypes import SsisType
from ...dtypes.types import FLOATS, INTEGERS, NUMBERS, TEMPORALS, T
from ...packages.dataflow.components.base import algebra
from ...packages.dataflow.components.base.algebra import Measure
from ...packages.dataflow.components.base.rows import type_of
from ...packages.dtsx.flow_model import Column, Port
from .joins import first_of_each, key_of
from .query import Cte, Query, naming
from .row_steps import FlowStep

_ORDERED_ALIKE = NUMBERS | TEMPORALS  # the types that SQL puts in SSIS's order
_DIGITS_OF_A_COUNT = 12


def _items(query: Query, output: Port, made: Mapping[Column, Fragment]) -> list[str]:
    """An output's columns, which are NULL where nothing makes them."""
    names = query.names_for(output.columns)
    return [
        query.item(made.get(column) or query.constant(None, type_of(column)), names[column.lineage])
        for column in output.columns
    ]


def union_all(query: Query, step: FlowStep, operation: algebra.UnionAll) -> Cte:
    selects = [
        query.select(
            _items(query, operation.output, query.values(rows, operation.inputs[port])),
            query.quote(rows.name),
        )
        for port, rows in step.inputs.items()
    ]
    table = query.add(step.component.name, "\nUNION ALL\n".join(selects))
    return Cte(table, query.names_for(operation.output.columns))


def sort(query: Query, step: FlowStep, operation: algebra.Sort) -> Cte:
    rows, name, clauses, word = step.rows, step.component.name, [], "SELECT"
    made = {
        next(iter(value.columns.values())): column for column, value in operation.values.items()
    }
    if operation.removes_duplicates:
        keys = [key_of(query, query.column(rows, key.column), key.flags) for key in operation.keys]
        if made.keys() == {key.column for key in operation.keys} and not query.dialect.is_tsql:
            word = "SELECT DISTINCT"
        else:
            rows, rank = first_of_each(query, name, rows, keys)
            clauses = [f"WHERE {query.quote(rank)} = 1"]
    items = _items(query, operation.output, query.values(rows, operation.values))
    select = query.select(items, query.quote(rows.name), *clauses, word=word)
    is_kept = all(
        type_of(key.column).id in _ORDERED_ALIKE and key.column in made for key in operation.keys
    )
    by = [(made[key.column].lineage, key.descending) for key in operation.keys if is_kept]
    columns = query.names_for(operation.output.columns)
    kept = () if query.dialect.is_tsql else by  # a T-SQL view has no order
    return Cte(query.add(name, select), columns, order=kept, sort=name)


def unpivot(query: Query, step: FlowStep, operation: algebra.Unpivot) -> Cte:
    rows = step.rows

    def tests(test: str, layers: list[Mapping[Column, Fragment]]) -> list[Fragment]:
        return [fill(test, part) for layer in layers for part in layer.values()]

    passed = query.values(rows, operation.passed)
    layers: list[Mapping[Column, Fragment]] = [
        query.values(rows, values) for _, values in operation.layers
    ]
    selects = []
    for (key, _), layer in zip(operation.layers, layers, strict=True):
        wanted = tests("{} IS NOT NULL", [layer])
        if layer is layers[0] and len(layers) > 1:
            wanted.append(chain("AND", tests("{} IS NULL", layers[1:])))
        where = [f"WHERE {chain('OR', wanted).text}"] if len(layers) > 1 else []
        made = {**passed, **layer, operation.key: query.constant(key, type_of(operation.key))}
        selects.append(
            query.select(_items(query, operation.output, made), query.quote(rows.name), *where)
        )
    table = query.add(step.component.name, "\nUNION ALL\n".join(selects), drops_rows=True)
    return Cte(table, query.names_for(operation.output.columns))


def aggregate(query: Query, step: FlowStep, operation: algebra.Aggregate) -> Cte:
    rows, made = step.rows, {}
    keys: dict[str, None] = {}
    for measure in operation.outputs.get(step.output, ()):
        with naming(measure.column.name):
            source = query.column(rows, measure.source) if measure.source else Fragment("*")
            if measure.operation == "group_by":
                keys[(key := key_of(query, source, measure.flags)).text] = None
                made[measure.column] = (
                    source if key.text == source.text else fill("MIN({})", source)
                )
            else:
                query.writer.begin(f"the {measure.operation.replace('_', ' ')}")
                made[measure.column] = _measured(query, rows, measure, source)
    clauses = [f"GROUP BY {', '.join(keys)}"] if keys else []
    select = query.select(_items(query, step.output, made), query.quote(rows.name), *clauses)
    title = step.title if len(operation.outputs) > 1 else step.component.name
    return Cte(query.add(title, select), query.names_for(step.output.columns))


def adds_floats(measure: Measure) -> bool:
    is_float = measure.source is not None and type_of(measure.source).id in FLOATS
    return is_float and measure.operation in ("sum", "average")


def _float_total(query: Query, rows: Cte, source: Fragment) -> Fragment:
    """Its last digits depend on the order in which the rows are added."""
    number = source if source.type.id is T.R8 else query.writer.cast(source, floats.R8)
    if rows.position and query.dialect.name in ("duckdb", "postgres"):
        return fill("SUM({} ORDER BY {})", number, query.quote(rows.position))
    query.assume("it adds floats in the database's order, which can change their last digits")
    return fill("SUM({})", number)


def _measured(query: Query, rows: Cte, measure: Measure, source: Fragment) -> Fragment:
    writer, of = query.writer, type_of(measure.column)
    count = "COUNT_BIG" if query.dialect.is_tsql else "COUNT"
    if measure.operation in ("minimum", "maximum"):
        if source.type.id not in _ORDERED_ALIKE:
            writer.refuse("SSIS's order of text" if source.type.id in TEXTS else None)
        return fill("{}({})", measure.operation[:3].upper(), source)
    if measure.operation == "count_distinct":
        return writer.cast(fill("{}(DISTINCT {})", count, key_of(query, source, measure.flags)), of)
    if measure.operation in ("count", "count_all"):
        return writer.cast(fill("{}({})", count, source), of)
    divisor = fill("NULLIF({}({}), 0)", count, source) if measure.operation == "average" else None
    if adds_floats(measure):
        total = _float_total(query, rows, source)
    else:
        total = _exact_total(query, source)
        if of.id not in FLOATS:
            return _exact_quotient(query, total, divisor, of)
        total = floats.from_number(writer, total, floats.R8)
    result = (fill("{} / {}", total, divisor) if divisor else total).of(floats.R8)
    return result if of.id is T.R8 else casts.convert(writer, result, of)


def _exact_total(query: Query, source: Fragment) -> Fragment:
    whole = decimals.whole_digits(source.size) + _DIGITS_OF_A_COUNT
    of = decimals.numeric(whole, source.type.fraction_digits)
    overflows = source.type.id in INTEGERS and query.dialect.name in ("spark", "tsql")
    total = fill("SUM({})", query.writer.cast(source, of) if overflows else source)
    return query.writer.cast(total, of).of(of).but(loose=total)


def _exact_quotient(
    query: Query, total: Fragment, divisor: Fragment | None, of: SsisType
) -> Fragment:
    """Its surplus digits are cut, whatever the type."""
    writer, places = query.writer, of.fraction_digits
    if divisor:
        count = decimals.numeric(_DIGITS_OF_A_COUNT, 0)
        scale = max(places, total.type.fraction_digits)
        total = decimals.quotient(writer, total, writer.cast(divisor, count).of(count, 1), scale)
    if places < total.type.fraction_digits:
        total = decimals.cut_after(writer, total, places)
    return writer.cast(total.plain, of)
