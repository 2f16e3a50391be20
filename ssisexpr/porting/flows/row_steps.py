"""The operations that take one row at a time: reading, computing and routing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...catalogue.forms import Forms
from ...dialects.dialect import TEXTS
from ...dialects.fragments import Fragment, unknown
from ...dialects.templates import case, chain, fill, number
from ...dialects.writer import NULL
from ...dtypes import SsisType
from ...dtypes.promotion import MAX_WSTR_LENGTH, PLAIN
from ...dtypes.types import STRINGS, T
from ...errors import UnsupportedError
from ...faults import Fault
from ...packages.dataflow.components.base import algebra
from ...packages.dataflow.components.base.algebra import ColumnValue, Compute, Scan
from ...packages.dataflow.components.base.casts import TEXT, cast
from ...packages.dataflow.components.base.description import Description
from ...packages.dataflow.components.base.rows import type_of
from ...packages.dtsx.flow_model import Column, Component, Port
from .query import LOST, Cte, Query, UniqueNames, naming

# A row's place, as the database reads them.
POSITION = Forms(
    "ROW_NUMBER() OVER ()",
    spark="MONOTONICALLY_INCREASING_ID()",
    tsql="ROW_NUMBER() OVER (ORDER BY (SELECT NULL))",
)
NO_ROWS = "WHERE 1 = 0"
_WHOLE_ROW = number("0")  # as an ErrorColumn


class FlowStep(NamedTuple):
    """A component, and the one output of it that is wanted."""

    component: Component
    description: Description
    inputs: Mapping[Port, Cte]
    output: Port
    used: frozenset[str]  # the lineage ids of the columns that any component reads
    keeps_position: bool  # whether a later component depends on the order of its rows

    @property
    def rows(self) -> Cte:
        return next(iter(self.inputs.values()))

    @property
    def title(self) -> str:
        return f"{self.component.name}: {self.output.name}"


def typed(query: Query, name: str, of: SsisType) -> Fragment:
    """A column from outside, in the type that the package has for it."""
    column = Fragment(query.quote(name))
    is_kept = of.id in TEXTS or query.dialect.type_name(of) is None
    return unknown(column.text if is_kept else query.writer.cast(column, of).text, of, name)


def where_kept(error_codes: Iterable[Fragment | None]) -> list[str]:
    """The clause, if one is needed, that leaves out the rows that are redirected."""
    tests = [f"{code.text} IS NULL" for code in error_codes if code]
    return ["WHERE " + "\n    AND ".join(tests)] if tests else []


def scan(query: Query, step: FlowStep, operation: Scan) -> Cte:
    if step.output not in operation.outputs:
        raise UnsupportedError(
            "its error output is connected, and SQL cannot produce the rows that it fails to read"
        )
    name, names = operation.outputs[step.output], UniqueNames(query.dialect)
    columns, items, codes, read = {}, [], [], []
    is_file = query.relations[name].read.dataset.is_file
    for column in step.output.columns:
        outer = step.output.outside(column)
        conversion = operation.values.get(column)
        of = type_of(outer if conversion else column)
        # A project's source for a file holds its fields as a loader found them.
        is_raw = is_file and query.options.in_project
        conversion = conversion or _narrowing(column, outer, is_raw=is_raw)
        redirects = conversion and "redirect" in (conversion.on_error, conversion.on_truncation)
        if column.lineage not in step.used and not redirects:
            continue
        with naming(column.name):
            part = typed(query, outer.name, of)
            if is_raw and column in operation.when_empty:
                part = _unless_empty(query, part, column, operation.when_empty[column])
        if conversion:
            part, code = query.outcome(conversion, {outer: part}, column.name)
            codes.append(code)
        read.append(outer.name)
        if column.lineage in step.used:
            columns[column.lineage] = names.new(column.name)
            items.append(query.item(query.writer.as_value(part), columns[column.lineage]))
    if operation.when_empty and any(c.on_error == "redirect" for c in step.output.columns):
        query.assume(f'"{name}" redirects the lines that it cannot read, and the SQL expects none')
    position = names.new("row") if step.keeps_position else None
    if position and step.output.is_sorted:
        query.assume(f'"{name}" is marked as sorted; if it is not, SSIS may keep different rows')
    if position:
        items.append(query.item(query.writer.fill(POSITION), position))
    table = query.read(name, read, items, *where_kept(codes), in_order=bool(position))
    return Cte(table, columns, (position,) if position else (), position)


def _narrowing(column: Column, outer: Column, *, is_raw: bool) -> ColumnValue | None:
    """How a source cuts or redirects text that is longer than its own column."""
    of, length = type_of(column), outer.type and outer.type.length
    if column.on_truncation == "fail" or of.id not in STRINGS or not of.length:
        return None
    if of.length > MAX_WSTR_LENGTH or (not is_raw and length and length <= of.length):
        return None
    fitted = cast("value", TEXT, SsisType(T.WSTR, of.length), "en-US")
    return ColumnValue({"value": outer}, fitted, "fail", column.on_truncation)


def _unless_empty(query: Query, part: Fragment, column: Column, empty: str) -> Fragment:
    """Without RetainNulls, a column is NULL only where an error was ignored."""
    of = part.type
    if column.on_error == "ignore" and of.id not in TEXTS:
        return part
    value = cast("value", TEXT, of, "en-US")({"value": empty})
    return fill("COALESCE({}, {})", part, query.constant(value, of).plain).of(of)


def extended(
    query: Query,
    title: str,
    rows: Cte,
    made: Mapping[Column, Fragment],
    *clauses: str,
    alias: str = "",
    origins: Mapping[Column, str] | None = None,
) -> Cte:
    """The rows with some columns added or replaced. `clauses` may join others, or drop some."""
    names, columns = UniqueNames(query.dialect, rows.names), dict(rows.columns)
    prefix = f"{alias}." if alias else ""
    for column in made:
        if column.lineage not in rows.columns:
            columns[column.lineage] = names.new(column.name)
    own = {
        columns[c.lineage]: query.item(part, columns[c.lineage], (origins or {}).get(c, ""))
        for c, part in made.items()
    }
    replaced = {column.lineage for column in made} & rows.columns.keys()
    kept = {name: prefix + query.quote(name) for name in rows.names} if replaced else {}
    items = [*([] if replaced else [f"{prefix}*"]), *(kept | own).values()]
    source = query.quote(rows.name) + (f" AS {alias}" if alias else "")
    name = query.add(title, query.select(items, source, *clauses), drops_rows=bool(clauses))
    order = rows.order if replaced.isdisjoint(dict(rows.order)) else ()
    unsure = frozenset(LOST if each in replaced else each for each in rows.unsure)
    return replace(rows, name=name, columns=columns, order=order, unsure=unsure)


def error_columns(
    query: Query, output: Port, code: Fragment | Fault | None, failing: Fragment = _WHOLE_ROW
) -> dict[Column, Fragment]:
    """ErrorCode and ErrorColumn. `failing` is the number of the column at fault."""
    special = {"ErrorCode": 1, "ErrorColumn": 2}
    values = {1: number(str(code.row_code)) if isinstance(code, Fault) else code, 2: failing}
    return {
        column: values.get(column.special or special.get(column.name, 0))
        or query.constant(None, type_of(column))
        for column in output.columns
    }


def compute(query: Query, step: FlowStep, operation: Compute) -> Cte:
    rows = step.rows
    outcomes = {
        column: query.outcome(value, query.sources(rows, value), column.name, operation.error_codes)
        for column, value in operation.values.items()
    }
    codes = {column: each.error_code for column, each in outcomes.items() if each.error_code}
    if step.output.is_error:
        return _redirected(query, step, codes)
    made = {column: query.writer.as_value(each.value) for column, each in outcomes.items()}
    if not made:
        return rows
    origins = {column: origin.how for column, origin in step.description.origins.items()}
    kept = where_kept(codes.values())
    return extended(query, step.component.name, rows, made, *kept, origins=origins)


def _redirected(query: Query, step: FlowStep, codes: Mapping[Column, Fragment]) -> Cte:
    """The rows as they came in. The first column that fails gives the ErrorCode."""
    rows = step.rows
    if not codes:
        return extended(query, step.title, rows, error_columns(query, step.output, None), NO_ROWS)
    names = UniqueNames(query.dialect, rows.names)
    helpers = {column: names.new(f"{column.name} error") for column in codes}
    items = ["*", *(query.item(code, helpers[column]) for column, code in codes.items())]
    name = query.add(f"{step.component.name} tried", query.select(items, query.quote(rows.name)))
    tried = replace(rows, name=name, helpers=(*rows.helpers, *helpers.values()))
    found = {column: Fragment(query.quote(helper)) for column, helper in helpers.items()}
    causes = [(fill("{} IS NOT NULL", code), code, c.number) for c, code in found.items()]
    return extended(query, step.title, tried, *by_first_cause(query, step.output, causes))


def by_first_cause(
    query: Query, output: Port, causes: Sequence[tuple[Fragment, Fragment, int]]
) -> tuple[dict[Column, Fragment], str]:
    """An error output's columns and its WHERE, from conditions with their codes and columns."""
    code = case([(test, own) for test, own, _ in causes])
    failing = case([(test, number(str(column))) for test, _, column in causes])
    where = f"WHERE {chain('OR', [test for test, _, _ in causes]).text}"
    return error_columns(query, output, code, failing), where


class _Arm(NamedTuple):
    test: Fragment
    label: Fragment
    error_code: Fragment = NULL
    origin: str = ""


def conditional_split(query: Query, step: FlowStep, operation: algebra.ConditionalSplit) -> Cte:
    rows, labels = step.rows, UniqueNames(query.dialect)
    label = {port: query.writer.string(labels.new(port.name)) for port in step.component.outputs}
    arms = list(_arms(query, step, operation, label))
    made = {}
    if step.output.is_error:
        code = case([(arm.test, arm.error_code) for arm in arms])
        if all(arm.error_code is NULL for arm in arms):
            made = error_columns(query, step.output, None)
            return extended(query, step.title, rows, made, NO_ROWS)
        made = error_columns(query, step.output, code)
    if not arms:
        return rows
    lines = ["CASE"]
    for arm in arms:
        when = f"WHEN {arm.test.text} THEN {arm.label.text}"
        lines += [f"    {line}" for line in (*query.origin(arm.origin), when)]
    chosen = Fragment("\n    ".join([*lines, f"    ELSE {label[operation.default].text}", "END"]))
    helper = UniqueNames(query.dialect, rows.names).new("output")
    select = query.select(["*", query.item(chosen, helper)], query.quote(rows.name))
    routed = replace(
        rows, name=query.add(step.component.name, select), helpers=(*rows.helpers, helper)
    )
    where = f"WHERE {query.quote(helper)} = {label[step.output].text}"
    return extended(query, step.title, routed, made, where)


def _arms(
    query: Query,
    step: FlowStep,
    operation: algebra.ConditionalSplit,
    label: Mapping[Port, Fragment],
) -> Iterator[_Arm]:
    """A NULL condition is an error, and counts as FALSE only where errors are ignored."""
    rows, errors = step.rows, next((port for port in label if port.is_error), None)
    shown = {formula.part: formula.shown for formula in step.description.formulas}
    present: set[Column] = set()  # known not to be NULL
    for port, condition in operation.conditions.items():
        read = condition.columns
        test, code = query.outcome(condition, query.sources(rows, condition), port.name)
        if code and not errors:
            raise UnsupportedError("it redirects rows, but has no error output")
        if code and errors:
            yield _Arm(fill("{} IS NOT NULL", code), label[errors], code)
        yield _Arm(query.writer.as_test(test), label[port], origin=shown[port])
        causes = sorted(name for name in test.nulls.causes if read.get(name) not in present)
        if not causes or condition.on_error == "ignore":
            continue
        if test.nulls.null_if.issuperset(causes):
            nulls = [query.column(rows, read[name]) for name in causes]
        else:
            nulls = [query.writer.as_value(test)]
        is_null = chain("OR", [fill("{} IS NULL", each) for each in nulls])
        if condition.on_error == "redirect" and errors:
            yield _Arm(is_null, label[errors], number(str(Fault.NULL_CONDITION.row_code)))
        else:
            problem, name = Fault.NULL_CONDITION.wording, step.component.name
            yield _Arm(is_null, query.failure("fail_null_condition", problem, name, PLAIN[T.WSTR]))
        present.update(read[name] for name in test.nulls.null_if)
