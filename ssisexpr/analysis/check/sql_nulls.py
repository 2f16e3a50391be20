"""The columns that a query's own text keeps from being NULL."""

from __future__ import annotations

from functools import lru_cache

from sqlglot import exp

from ..lineage.parsing import parse

_ALWAYS = (exp.Literal, exp.National, exp.Count, exp.RowNumber, exp.CurrentTimestamp)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.In, exp.Between)


@lru_cache(maxsize=16)
def never_null_in(query: str) -> frozenset[str]:
    """Their names, in lower case. Only one plain SELECT is looked into."""
    parsed = parse(query, ["tsql"])
    if not parsed or not isinstance(select := parsed[0], exp.Select):
        return frozenset()
    if select.find(exp.Rollup, exp.Cube, exp.GroupingSets):
        return frozenset()
    tested = _tested_by(select.args["where"].this) if select.args.get("where") else set()
    names = (each.output_name for each in select.expressions if _is_never_null(each, tested))
    return frozenset(name.casefold() for name in names)


def _tested_by(where: exp.Expr) -> set[str]:
    """The columns whose NULL fails a WHERE."""
    tests = where.flatten() if isinstance(where, exp.And) else [where.unnest()]
    tested = []
    for test in tests:
        if isinstance(test, exp.Not) and isinstance(test.this, exp.Is):
            tested += [test.this.this] if isinstance(test.this.expression, exp.Null) else []
        elif isinstance(test, _COMPARISONS):
            tested += [test.this, test.args.get("expression")]
    return {_spelling(each) for each in tested if isinstance(each, exp.Column)}


def _spelling(column: exp.Column) -> str:
    return f"{column.table}.{column.name}".casefold()


def _is_never_null(node: exp.Expr | None, tested: set[str], depth: int = 20) -> bool:
    def holds(inner: exp.Expr | None) -> bool:
        return depth > 0 and _is_never_null(inner, tested, depth - 1)

    match node:
        case exp.Column():
            return _spelling(node) in tested
        case exp.Coalesce():
            return any(map(holds, [node.this, *node.expressions]))
        case exp.Case():
            arms = [each.args.get("true") for each in node.args["ifs"]]
            return all(map(holds, [*arms, node.args.get("default")]))
        case exp.TryCast():
            return False
        case exp.Alias() | exp.Paren() | exp.Cast() | exp.Neg() | exp.Window():
            return holds(node.this)
    return isinstance(node, _ALWAYS)
