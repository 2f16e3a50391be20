"""Lookup and Merge Join, which compare keys as SSIS does."""

from ...catalogue.forms import Forms
from ...dialects.dialect import TEXTS
from ...dialects.fragments import Fragment, unknown
from ...dialects.templates import case, chain, fill, number
from ...dtypes.promotion import PLAIN
from ...dtypes.types import T
from ...faults import Fault
from ...packages.dataflow.components.base import algebra
from ...packages.dtsx.flow_model import Column
from .ordering import carried, first_of_each, key_of, numbered_by, position_name, position_of
from .query import LOST, Cte, Query, UniqueNames
from .row_steps import NO_ROWS, POSITION, FlowStep, by_first_cause, error_columns, extended, typed

_I4 = PLAIN[T.I4]
_NULLS_EQUAL = Forms(
    duckdb="{0} IS NOT DISTINCT FROM {1}",
    postgres="ARRAY[{0}] = ARRAY[{1}]",  # it can hash these, and not IS NOT DISTINCT FROM
    spark="{0} <=> {1}",
    tsql="{0} = {1} OR ({0} IS NULL AND {1} IS NULL)",
)


def _equal(query: Query, a: Fragment, b: Fragment, *, nulls_equal: bool) -> Fragment:
    if not nulls_equal:
        return fill("{} = {}", a, b)
    if query.dialect.name == "postgres" and (a.type.id in TEXTS or a.type != b.type):
        of = a.type if a.type.id in TEXTS or a.size >= b.size else b.type
        a, b = query.writer.cast(a, of), query.writer.cast(b, of)
    return query.writer.fill(_NULLS_EQUAL, a, b)


def lookup(query: Query, step: FlowStep, operation: algebra.Lookup) -> Cte:
    """A row is never repeated, since the reference keeps one row of each key."""
    (read,), rows, name = step.description.reads, step.rows, step.component.name
    by_collation = operation.by_server and any(
        read.columns[each].id in TEXTS for each in operation.keys.values()
    )
    if by_collation and not query.dialect.is_tsql:
        query.writer.refuse(
            "comparing text keys by SQL Server's collation, as a Lookup without full cache does,"
        )

    def compared(part: Fragment) -> Fragment:
        return part if operation.by_server else key_of(query, part)

    def theirs(column: str, alias: str = "") -> Fragment:
        return unknown(alias + query.quote(own[column]), read.columns[column], column)

    names = UniqueNames(query.dialect)
    own = {column: names.new(column) for column in read.columns}
    items = [
        query.item(typed(query, column, of), own[column]) for column, of in read.columns.items()
    ]
    items.append(query.item(query.writer.fill(POSITION), position := names.new("row")))
    table = query.read(read.name, read.columns, items, in_order=bool(operation.added))
    keys = [compared(theirs(column)) for column in operation.keys.values()]
    whole = Cte(table, own, (position,), position)
    reference, rank = first_of_each(query, name, whole, keys, are_alike=not operation.added)
    found = Fragment(f"reference.{query.quote(rank)}")
    tests = [
        _equal(
            query,
            compared(query.column(rows, column, "input")),
            compared(theirs(other, "reference.")),
            nulls_equal=not operation.by_server,
        )
        for column, other in operation.keys.items()
    ]
    is_first = fill("{} = 1", found)
    if operation.refuses_duplicates and query.options.guarded:
        problem = "a reference row repeats an earlier row's key"
        is_first = _or_fail(is_first, query.failure("fail_repeated_key", problem, name, _I4))
    on = chain("AND", [*tests, is_first])
    join = f"LEFT JOIN {query.quote(reference.name)} AS reference\n    ON {on.text}"
    outcomes = {
        column: query.outcome(value, {column: theirs(other, "reference.")}, column.name)
        for column, (other, value) in operation.added.items()
    }
    made = {column: each.value for column, each in outcomes.items()}
    too_long = {column: each.error_code for column, each in outcomes.items() if each.error_code}
    on_no_match, is_matched = operation.on_no_match, fill("{} IS NOT NULL", found)
    if step.output is step.component.normal_outputs[0]:
        kept = (
            _or_fail(is_matched, query.failure("fail_no_match", Fault.NO_MATCH.wording, name, _I4))
            if on_no_match == "fail"
            else is_matched
        )
        wanted = [] if on_no_match == "ignore" else [kept]
        wanted += [fill("{} IS NULL", code) for code in too_long.values()]
        clauses = [f"WHERE {chain('AND', wanted).text}"] if wanted else []
        return extended(query, name, rows, made, join, *clauses, alias="input")
    if too_long and step.output.is_error:
        if any(column.lineage in rows.columns for column in too_long):
            query.writer.refuse("redirecting a row whose replaced text is too long")
        causes = [(fill("{} IS NOT NULL", code), code, c.number) for c, code in too_long.items()]
        if on_no_match == "redirect":
            causes.append((fill("{} IS NULL", found), number(str(Fault.NO_MATCH.row_code)), 0))
        made, where = by_first_cause(query, step.output, causes)
        return extended(query, step.title, rows, made, join, where, alias="input")
    made = error_columns(query, step.output, Fault.NO_MATCH) if step.output.is_error else {}
    if on_no_match != ("redirect" if step.output.is_error else "output"):
        return extended(query, step.title, rows, made, NO_ROWS)
    return extended(
        query, step.title, rows, made, join, f"WHERE {found.text} IS NULL", alias="input"
    )


def _or_fail(test: Fragment, failure: Fragment) -> Fragment:
    return fill("{} = 1", case([(test, Fragment("1"))], failure))


def merge_join(query: Query, step: FlowStep, operation: algebra.MergeJoin) -> Cte:
    aliases = dict(zip(operation.keys, ("left_rows", "right_rows"), strict=True))
    left, right = (
        [
            key_of(query, query.column(step.inputs[port], k.column, alias), k.flags)
            for k in operation.keys[port]
        ]
        for port, alias in aliases.items()
    )
    tests = [
        _equal(query, *pair, nulls_equal=operation.nulls_equal)
        for pair in zip(left, right, strict=True)
    ]
    made: dict[Column, Fragment] = {}
    for port, alias in aliases.items():
        made |= query.values(step.inputs[port], operation.values[port], alias)
    first, second = (
        f"{query.quote(step.inputs[port].name)} AS {alias}" for port, alias in aliases.items()
    )
    clause = f"{operation.how.upper()} JOIN {second}\n    ON {chain('AND', tests).text}"
    columns = query.names_for(operation.output.columns)
    items = [
        query.item(made[column], columns[column.lineage]) for column in operation.output.columns
    ]
    position, unsure = None, frozenset[str]()
    if step.keeps_position:
        terms = [position_of(query, step.inputs[port], alias) for port, alias in aliases.items()]
        items.append(query.item(numbered_by(terms), position := position_name(query, columns)))
        unsure = _unsure(step, operation)
    table = query.add(step.component.name, query.select(items, first, clause), drops_rows=True)
    return Cte(table, columns, (position,) if position else (), position, unsure)


def _unsure(step: FlowStep, operation: algebra.MergeJoin) -> frozenset[str]:
    """The rows come in the left input's order, and those of one left row in the right's."""
    if operation.how == "full":
        return frozenset({LOST})
    left, right = operation.keys
    within = step.inputs[right].unsure - {key.column.lineage for key in operation.keys[right]}
    of_left = carried(step.inputs[left].unsure, operation.values[left])
    return of_left | carried(within, operation.values[right])
