"""The last SELECT of a query, which gives a destination's columns."""

from ...packages.dataflow.components.base.algebra import Store
from ...packages.dataflow.components.base.description import Write
from .ordering import first_of_each, key_of, require_order, sort_term
from .query import Cte, Query, naming
from .row_steps import where_kept


def store(query: Query, rows: Cte, write: Write, operation: Store) -> str:
    component, items, codes = write.component, [], []
    if operation.keys:
        index = [written.column for written in write.columns if written.name in operation.keys]
        require_order(rows, (column.lineage for column in index))
        parts = [key_of(query, query.column(rows, column)) for column in index]
        rows, rank = first_of_each(query, component.name, rows, parts)
    keys = [query.dialect.name_key(written.name) for written in write.columns]
    for written, key in zip(write.columns, keys, strict=True):
        part = query.column(rows, written.column)
        if written.name in operation.values:
            value = operation.values[written.name]
            part, code = query.outcome(value, {written.column: part}, written.name)
            codes.append(code)
        with naming(written.name):
            if keys.count(key) > 1:
                query.writer.refuse("distinguishing it from another column")
            items.append(query.item(query.writer.as_value(part), written.name))
    clauses = [f"WHERE {query.quote(rank)} = 1"] if operation.keys else where_kept(codes)
    if any(port.on_error != "fail" for port in component.inputs):
        query.assume(
            f'"{component.name}" redirects the rows that its table rejects; '
            "the SQL leaves out only those that its columns' types cannot hold"
        )
    source = query.quote(rows.name)
    is_a_model_of_a_table = query.options.in_project and not write.dataset.is_file
    if rows.sort and not rows.order and not is_a_model_of_a_table:
        query.assume(f'the rows are not sorted in the order of "{rows.sort}"')
    terms = [
        sort_term(query, f"{source}.{query.quote(rows.columns[lineage])}", descends=descends)
        for lineage, descends in rows.order
    ]
    return query.select(
        items, source, *clauses, *([f"ORDER BY {', '.join(terms)}"] if terms else [])
    )
