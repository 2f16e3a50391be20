"""Values and conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from ...errors import SqlError, show
from .. import types
from ..functions.collation import is_known
from ..physical import cast, failure, refusal, slot
from ..problems import unsupported
from ..schema import fold
from ..syntax import tree
from ..types import DEFAULT_COLLATION, Coercibility, Family
from . import arithmetic, comparing, sequences, values
from .builtins import AGGREGATES, SCALARS, WINDOWS, Function
from .builtins.dates import DATE_PARTS
from .casts import convert, unify
from .context import BindScope, BoundRelation, Grouping
from .conversion import NO_STYLE
from .system_views import OpenTally, unknown_rows
from .values import TypedSql, let

_PSEUDO_COLUMNS = ("$identity", "$rowguid", "$partition")
_PERCENTILES = ("PERCENTILE_CONT", "PERCENTILE_DISC")
_RANKINGS = (
    "ROW_NUMBER",
    "RANK",
    "DENSE_RANK",
    "NTILE",
    "PERCENT_RANK",
    "CUME_DIST",
    "LAG",
    "LEAD",
)


def value(node: tree.Node, scope: BindScope) -> TypedSql:
    grouping = scope.grouping
    may_be_group = grouping and type(node) in grouping.kinds and is_plain(node)
    if grouping and may_be_group and (found := grouping.groups.get(value(node, grouping.rows).sql)):
        return found
    result = _value(node, scope)
    if result.family is Family.TEXT and result.type.binding is Coercibility.DEFAULT:
        return _in_collation(result, scope.context.collation)
    return result


def _in_collation(text: TypedSql, collation: str) -> TypedSql:
    """Text that has no collation of its own takes the database's."""
    if text.type.collation == collation:
        return text
    target = replace(text.type, collation=collation)
    if isinstance(text.written, str) and not text.written.isascii():
        return convert(text, target)
    return replace(text, type=target)


def is_aggregate(node: tree.Node) -> bool:
    return isinstance(node, tree.Call) and not node.over and node.built_in_name in AGGREGATES


def is_plain(node: tree.Node) -> bool:
    """Whether it is free of aggregates, windows and subqueries."""
    return not any(
        isinstance(each, tree.Query | tree.Window | tree.NextValue)
        or is_aggregate(each)
        or _is_grouping(each)
        for each in tree.walk(node)
    )


def _is_grouping(node: tree.Node) -> bool:
    return isinstance(node, tree.Call) and node.built_in_name in ("GROUPING", "GROUPING_ID")


def _refuse_member(parts: tree.Name, scope: BindScope | None) -> None:
    """`Place.Lat` and `Place.STAsText()` are written like a column and a user's function."""
    if fold(parts[0]) in _PSEUDO_COLUMNS or fold(parts[-1]) in _PSEUDO_COLUMNS:
        raise unsupported(show(".".join(parts)))
    while scope:
        for at in range(1, len(parts)):
            columns = (each for source in scope.chosen(parts[: at - 1]) for each in source.columns)
            if any(
                v.family is Family.OPAQUE and fold(n) == fold(parts[at - 1]) for n, v in columns
            ):
                raise unsupported(f"the method or property {show(parts[at])}")
        scope = scope.outer


def _value(node: tree.Node, scope: BindScope) -> TypedSql:
    match node:
        case tree.ColumnName(parts):
            try:
                return scope.column(parts)
            except SqlError:
                _refuse_member(parts, scope)
                raise
        case tree.Constant():
            return values.constant(node)
        case tree.Variable(name):
            if name.startswith("@@"):
                return _call(tree.Call((name,)), scope)
            return scope.context.variable(name)
        case tree.Call():
            return _call(node, scope)
        case tree.Arithmetic(operator, left, right):
            return arithmetic.binary(operator, value(left, scope), value(right, scope))
        case tree.Unary(operator, operand):
            return arithmetic.unary(operator, value(operand, scope))
        case tree.Cast():
            return _cast(node, scope)
        case tree.Case():
            return _case(node, scope)
        case tree.Collate(operand, collation):
            return _collate(value(operand, scope), collation, scope)
        case tree.Subquery(query):
            return _subquery(query, scope)
        case tree.NextValue(name, order):
            return sequences.next_value(name, _ordered_by(order, scope), scope.context)
    what = {tree.Star: "*", tree.Default: "DEFAULT"}.get(type(node), "A condition")
    raise SqlError(102, f"{what} stands where a value is expected.", severity=15)


def _one_column(query: tree.Query, scope: BindScope) -> BoundRelation:
    relation = scope.context.query(query, scope)
    if isinstance(relation.partial, OpenTally):
        raise unknown_rows()
    if len(relation.columns) != 1:
        raise SqlError(116, "A subquery that is not introduced with EXISTS must have one column.")
    return relation


def _subquery(query: tree.Query, scope: BindScope) -> TypedSql:
    """DuckDB computes it for every row, but too many values may fail only the rows that use it."""
    relation = _one_column(query, scope)
    column = relation.columns[0].value
    of = types.INT if column.is_null else column.type
    if relation.has_one_row:
        return TypedSql(f"({relation.sql})", of)
    too_many = failure(512, "A subquery returned more than one value.")
    sql = let(
        lambda found: f"CASE WHEN {found}['n'] > 1 THEN {too_many} ELSE {found}['v'] END",
        f"(SELECT {{'n': count(*), 'v': first({column.sql})}} FROM ({relation.sql}))",
    )
    return TypedSql(sql, of)


def _cast(node: tree.Cast, scope: BindScope) -> TypedSql:
    operand, target = value(node.operand, scope), scope.context.type_of(node.type, 30)
    style = value(node.style, scope).written if node.style else NO_STYLE
    if not isinstance(style, int):
        raise unsupported("a style of CONVERT that is not a constant")
    if operand.family is target.family is Family.TEXT:
        target = replace(target, collation=operand.type.collation, binding=operand.type.binding)
    cast = convert(operand, target, explicit=True, style=style, forgiving=node.forgiving)
    return TypedSql(cast.sql, target)


def _case(node: tree.Case, scope: BindScope) -> TypedSql:
    outcomes = [result for _, result in node.branches] + [node.otherwise or tree.NULL]
    arms = (replace(scope, guard=partial(_reaches, node, at, scope)) for at in range(len(outcomes)))
    *results, otherwise = unify(list(map(value, outcomes, arms)))
    if otherwise.is_null:
        raise SqlError(8133, "At least one result of a CASE must not be the NULL constant.")
    branches = " ".join(
        f"WHEN {condition(test, scope)} THEN {result.sql}"
        for (test, _), result in zip(node.branches, results, strict=True)
    )
    nullable = any(result.nullable for result in (*results, otherwise))
    return TypedSql(f"CASE {branches} ELSE {otherwise.sql} END", otherwise.type, nullable)


def _reaches(node: tree.Case, arm: int, scope: BindScope) -> str:
    """True at least where CASE takes `arm`. It repeats only the first tests that are plain."""
    tests = takewhile(_is_repeatable, (test for test, _ in node.branches[: arm + 1]))
    whens = [f"WHEN {condition(test, scope)} THEN {at == arm}" for at, test in enumerate(tests)]
    own = f"CASE {' '.join(whens)} ELSE {len(whens) <= arm} END" if whens else "true"
    return f"CASE WHEN {scope.guard()} THEN {own} END" if scope.guard else own


def _is_repeatable(node: tree.Node) -> bool:
    calls = (each.built_in_name for each in tree.walk(node) if isinstance(each, tree.Call))
    return is_plain(node) and not any(name in ("", "NEWID", "RAND") for name in calls)


def named_collation(name: str, database_default: str) -> str:
    if fold(name) in ("database_default", "catalog_default"):
        return database_default
    return DEFAULT_COLLATION if fold(name) == fold(DEFAULT_COLLATION) else name


def _collate(operand: TypedSql, name: str, scope: BindScope) -> TypedSql:
    if operand.is_null:
        return operand
    if operand.family is not Family.TEXT:
        raise SqlError(447, f"Expression type {operand.type} is invalid for COLLATE clause.")
    collation = named_collation(name, scope.context.collation)
    target = replace(operand.type, collation=collation, binding=Coercibility.EXPLICIT)
    if is_known(collation) and is_known(operand.type.collation):  # so the code page is the same
        return replace(operand, type=target, column=None)
    return convert(operand, target)


def condition(node: tree.Node, scope: BindScope) -> str:
    match node:
        case tree.Comparison(operator, left, right):
            test = comparing.compare(operator, value(left, scope), value(right, scope))
            return _under_ansi_nulls(test, operator, (left, right), scope)
        case tree.Logical(operator, operands):
            return f"({f' {operator} '.join([condition(each, scope) for each in operands])})"
        case tree.Not(operand):
            return f"(NOT {condition(operand, scope)})"
        case tree.IsNull(operand):
            return f"({value(operand, scope).sql} IS NULL)"
        case tree.InList(operand, items):
            test = _in_list(value(operand, scope), [value(item, scope) for item in items])
            return _under_ansi_nulls(test, "=", (operand, *items), scope)
        case tree.Like(operand, pattern, escape):
            escape_text = value(escape, scope) if escape else None
            return comparing.like(value(operand, scope), value(pattern, scope), escape_text)
        case tree.Quantified():
            return _quantified(node, scope)
        case tree.Updated(name):
            return _updated(name, scope)
        case tree.Exists(query):
            return f"EXISTS ({scope.context.query(_without_stars(query), scope).sql})"
    raise SqlError(4145, "A value stands where a condition is expected.", severity=15)


def _updated(name: str, scope: BindScope) -> str:
    if not (inserted := scope.context.names.own_table(("inserted",))):
        raise SqlError(140, "UPDATE() can be used only within a trigger.", severity=15)
    if not (column := inserted.column(name)):
        raise SqlError(207, f"Invalid column name {show(name)}.")
    return slot(f"updated {column.id}")


def _under_ansi_nulls(
    test: str, operator: str, operands: Sequence[tree.Node], scope: BindScope
) -> str:
    """OFF changes only a comparison with NULL or a variable, so that is refused at a NULL."""
    if operator not in ("=", "<>") or scope.context.options["ANSI_NULLS"] == "ON":
        return test
    what = "comparing with NULL under ANSI_NULLS OFF, which a script or a database project sets,"
    if tree.NULL in operands:
        raise unsupported(what)
    variables = [value(each, scope).sql for each in operands if isinstance(each, tree.Variable)]
    if not variables:
        return test
    is_null = " OR ".join(
        f"({each}) IS NULL" for each in (variables if operator == "=" else [test])
    )
    return f"(CASE WHEN {is_null} THEN {refusal(f'{what} is not supported')} ELSE {test} END)"


def _in_list(operand: TypedSql, items: list[TypedSql]) -> str:
    """Each item is compared in the type that it and the operand have in common."""
    lists: dict[str, list[str]] = {}
    for item in items:
        left, right = comparing.comparable([operand, item])
        lists.setdefault(left, []).append(right)
    tests = (f"{left} IN ({', '.join(rights)})" for left, rights in lists.items())
    return f"({' OR '.join(tests)})"


def _quantified(node: tree.Quantified, scope: BindScope) -> str:
    relation, alias = _one_column(node.query, scope), scope.context.alias()
    column = relation.columns[0].value
    operands = value(node.operand, scope), TypedSql(f"{alias}.{column.sql}", column.type)
    left, right = comparing.comparable(operands, node.operator not in ("=", "<>"))
    return (
        f"({left} {node.operator} {node.quantifier} (SELECT {right} FROM ({relation.sql}) {alias}))"
    )


def _without_stars(query: tree.Query) -> tree.Query:
    """EXISTS reads no column, and needs none to be grouped."""
    body = query.body
    if not isinstance(body, tree.Select) or query.order or query.xml:
        return query
    one = tree.Item(tree.Constant("integer", "1"))
    items = tuple(one if item.value == tree.Star() else item for item in body.items)
    return replace(query, body=replace(body, items=items))


def orderings(pairs: Sequence[tuple[TypedSql, bool]]) -> str:
    keys = (comparing.key(by, True) + (" DESC" if descending else "") for by, descending in pairs)
    return f"ORDER BY {', '.join(keys)}" if pairs else ""


def _ordered_by(order: Sequence[tree.Ordering], scope: BindScope) -> str:
    if any(isinstance(each.value, tree.Constant) for each in order):
        raise SqlError(5308, "A window or an aggregate cannot be ordered by a constant.")
    return orderings([(value(each.value, scope), each.descending) for each in order])


def find_function(node: tree.Call) -> Function:
    """The declaration of a built-in function, if the call has the shape that it asks for."""
    name = node.built_in_name
    found = SCALARS.get(name) or AGGREGATES.get(name) or WINDOWS.get(name)
    if found is None:
        raise unsupported(f"the function {show(node.name[-1])}")
    is_misused = {
        "needs an OVER clause": name in WINDOWS and not node.over,
        "needs an ORDER BY": name in WINDOWS
        and not (node.within_group or (node.over and node.over.order)),
        "takes no OVER clause": node.over and (name in SCALARS or name == "STRING_AGG"),
        "takes no window frame": node.over and node.over.frame and name in _RANKINGS,
        "takes no DISTINCT here": node.distinct and (node.over or name not in AGGREGATES),
        "takes no WITHIN GROUP": node.within_group and name not in ("STRING_AGG", *_PERCENTILES),
    }
    if reason := next((reason for reason, holds in is_misused.items() if holds), None):
        raise SqlError(4113, f"The function {name} {reason}.", severity=15)
    found.check_count(len(node.arguments))
    return found


def _call(node: tree.Call, scope: BindScope) -> TypedSql:
    name, arguments = node.built_in_name, node.arguments
    if not name:
        _refuse_member(node.name, scope)
        given = [None if each == tree.Default() else value(each, scope) for each in arguments]
        return scope.context.inline(node, given, scope)
    if name == "GROUPING" and scope.grouping and len(arguments) == 1:
        return _grouping(arguments, scope.grouping, types.TINYINT)
    if name == "GROUPING_ID" and scope.grouping and arguments:
        return _grouping(arguments, scope.grouping, types.INT)
    function = find_function(node)
    if name == "CHECKSUM" and any(isinstance(each, tree.Star) for each in arguments):
        raise unsupported("CHECKSUM(*)")
    if name in _PERCENTILES:
        node = _with_ordered_value(node)
    if name not in SCALARS:
        return _aggregate(function, node, scope)
    if not function.takes_date_part:
        return function((), [value(each, scope) for each in arguments])
    part = fold(arguments[0].parts[-1]) if isinstance(arguments[0], tree.ColumnName) else ""
    if part not in DATE_PARTS:
        raise SqlError(155, f"The first argument of {name} is not a datepart.", severity=15)
    return function((DATE_PARTS[part],), [value(each, scope) for each in arguments[1:]])


def _with_ordered_value(node: tree.Call) -> tree.Call:
    """A percentile, with what WITHIN GROUP orders by as its second argument."""
    match node.within_group:
        case (tree.Ordering(by, descending=False),) if node.over and not node.over.order:
            return replace(node, arguments=(node.arguments[0], by), within_group=())
    raise unsupported(f"{node.built_in_name} other than within one ascending order")


def _grouping(nodes: Sequence[tree.Node], grouping: Grouping, of: types.SqlType) -> TypedSql:
    keys = [grouping.keys.get(value(node, grouping.rows).sql, "") for node in nodes]
    if not all(keys):
        raise SqlError(8161, "The argument of GROUPING is not in the GROUP BY clause.")
    return TypedSql(grouping.add(cast(f"grouping({', '.join(keys)})", of)), of)


class _Over:
    def __init__(self, node: tree.Call, scope: BindScope, within: BindScope) -> None:
        self.distinct = node.distinct
        self._grouping = None if node.over else scope.grouping
        self._order = _ordered_by(node.within_group, within)
        self._window = ""
        if window := node.over:
            keys = [comparing.key(value(each, within)) for each in window.partition]
            partition = f"PARTITION BY {', '.join(keys)}" if keys else ""
            self._window = f" OVER ({partition} {_ordered_by(window.order, within)} {window.frame})"

    def __call__(self, name: str, *arguments: str) -> str:
        distinct = "DISTINCT " if self.distinct and not name.startswith("arg_") else ""
        sql = f"{name}({distinct}{', '.join(arguments)} {self._order}){self._window}"
        return self._grouping.add(sql) if self._grouping else sql


def columns_in(root: object) -> list[tree.Name]:
    """The columns that it names. A date part is written like one, and is none."""
    nodes = list(tree.walk(root, into_queries=False))
    parts = {
        id(each.arguments[0])
        for each in nodes
        if isinstance(each, tree.Call) and has_date_part(each)
    }
    return [n.parts for n in nodes if isinstance(n, tree.ColumnName) and id(n) not in parts]


def has_date_part(call: tree.Call) -> bool:
    function = SCALARS.get(call.built_in_name)
    return bool(function and function.takes_date_part and call.arguments)


def _aggregate(function: Function, node: tree.Call, scope: BindScope) -> TypedSql:
    columns = columns_in(node.arguments)
    if node.over:
        if not scope.takes_windows:
            raise SqlError(4108, "A window function can be only in a select list or an ORDER BY.")
        within = replace(scope, takes_windows=False)
    elif scope.grouping:
        if not all(map(is_plain, node.arguments)):
            raise SqlError(130, "An aggregate cannot hold an aggregate or a subquery.", severity=15)
        within = replace(scope.grouping.rows, named=[])
    elif scope.outer and columns and not any(map(scope.has, columns)):
        return _aggregate(function, node, scope.outer)  # as in HAVING EXISTS (... WHERE a > MIN(b))
    elif scope.takes_windows:  # the select list of a query that only its subquery aggregates
        raise unsupported("an aggregate of an outer query's columns")
    else:
        raise SqlError(147, f"The aggregate {function.name} is not allowed here.", severity=15)
    is_count = function.name in ("COUNT", "COUNT_BIG")
    if is_count and node.arguments == (tree.Star(),) and not node.distinct:
        arguments = []
    elif is_count and not node.arguments:
        raise SqlError(174, "The COUNT function requires 1 argument.", severity=15)
    else:
        arguments = [value(each, within) for each in node.arguments]
    if not node.over and not all(map(within.has, columns)):
        if within.named:
            raise SqlError(8124, "An aggregate cannot mix an outer query's column with others.")
        raise unsupported("an aggregate of an outer query's columns")
    return function((_Over(node, scope, within),), arguments)
