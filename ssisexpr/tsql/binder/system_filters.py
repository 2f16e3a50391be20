"""Whether a query's conditions leave out the rows that SQL Server has of its own in a view."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...dataclass import dataclass
from ...sqltext.tokens import word_set
from ..schema import ObjectName, fold
from ..syntax import tree
from ..types import SqlType
from .context import Context
from .system_views import NUMBERS, find_view, is_system_name

# The rows that a new database is sure to have, with a margin for the server's version.
_LEAST_ROWS = {
    "objects": 90,
    "sysobjects": 90,
    "columns": 700,
    "syscolumns": 700,
    "all_objects": 2000,
    "all_columns": 7500,
    NUMBERS: 2500,
}
_KIND_COLUMNS = ("type", "xtype", "type_desc")
_KEY_COLUMNS = word_set("name object_id id parent_object_id parent_obj schema_id uid sysstat")
_OWN_KINDS = word_set("s it sq system_table internal_table service_queue")
_SHIPPED_KINDS = _OWN_KINDS | word_set("""
    v p x pc fn fs af if tf view sql_stored_procedure extended_stored_procedure clr_stored_procedure
    sql_scalar_function clr_scalar_function aggregate_function sql_inline_table_valued_function
    sql_table_valued_function
""")
# Names of the system's objects, which stand for them all when a pattern is tried.
_OWN_NAMES = ("sys", "sysrscols", "sysowners", "queue_messages_1", "sqlagent_jobs")
_OWN_COLUMNS = ("id", "name", "type", "status", "value", "class", "created", "modified")
_SHIPPED_NAMES = (*_OWN_NAMES, "sp_help", "xp_cmdshell", "fn_helpcollations", "dm_exec_sessions")


@dataclass(frozen=True, eq=False)
class SystemView:
    """One use of a view in which SQL Server has rows of its own."""

    node: tree.TableSource
    full_name: ObjectName
    columns: dict[str, SqlType]

    @property
    def name(self) -> str:
        return fold(self.full_name.name)

    @property
    def alias(self) -> str:
        return fold(self.node.alias) or self.name

    @property
    def least_rows(self) -> int:
        return _LEAST_ROWS[self.name]

    def column(self, node: tree.Node) -> str:
        """The view's column that `node` names, if it names one."""
        if not isinstance(node, tree.ColumnName):
            return ""
        *qualifier, name = map(fold, node.parts)
        is_own = qualifier[-1] == self.alias if qualifier else name in self.columns
        return name if is_own else ""

    def columns_in(self, root: object) -> set[str]:
        return set(filter(None, map(self.column, tree.walk(root, into_queries=False))))


def find_system_view(node: tree.Node, context: Context) -> SystemView | None:
    if not isinstance(node, tree.TableSource) or fold(node.name[-1]) not in _LEAST_ROWS:
        return None
    name = ObjectName.of(node.name, context.home.database)
    if not is_system_name(node.name) or fold(name.schema) == "information_schema":
        return None
    return SystemView(node, name, find_view(name)[0])


def conditions(node: tree.Select) -> Iterator[tuple[tree.Node, tree.Node | None]]:
    """Each condition that must hold, and the side of an outer join to which it is confined."""
    pending: list[tuple[tree.Node | None, tree.Node | None]] = [(node.where, None)]
    pending += [(source, None) for source in node.sources]
    while pending:
        match pending.pop():
            case tree.Join(kind, left, right, on), _:
                side = {"LEFT": right, "RIGHT": left, "FULL": tree.NULL}.get(kind)
                pending += [(left, None), (right, None), (on, side)]
            case tree.Logical("AND", operands), side:
                pending += [(each, side) for each in operands]
            case (
                tree.Comparison()
                | tree.Logical()
                | tree.Not()
                | tree.IsNull()
                | tree.InList()
                | tree.Quantified()
                | tree.Like()
                | tree.Exists() as test,
                side,
            ):
                yield test, side


def settled(views: Sequence[SystemView], node: tree.Select) -> list[SystemView]:
    """The views of which the query takes only rows that we have."""
    tests = list(conditions(node))
    found: list[SystemView] = []
    for _ in views:  # a join to a settled view settles another
        for view in [each for each in views if each not in found]:
            others = [each for each in views if each is not view and each not in found]
            own = [
                test
                for test, side in tests
                if side is None or any(each is view.node for each in tree.walk(side))
            ]
            if view.name == NUMBERS:
                is_settled = _takes_numbers(view, own, node)
            else:
                is_settled = any(_Filter(view, others).excludes(test) for test in own)
            found += [view] if is_settled else []
    return found


def _alternatives(test: tree.Node) -> list[tuple[tree.Node, Sequence[tree.Node]]]:
    """An equality as a value and those that it may equal, each way round."""
    match test:
        case tree.Comparison("=", left, right):
            return [(left, [right]), (right, [left])]
        case tree.InList(operand, items):
            return [(operand, items)]
        case tree.Quantified("=", "ANY", operand, query):
            return [(operand, [tree.Subquery(query)])]
    return []


def _written(node: tree.Node) -> str | None:
    return fold(node.text).rstrip(" ") if isinstance(node, tree.Constant) else None


def _takes_numbers(view: SystemView, tests: Sequence[tree.Node], node: tree.Select) -> bool:
    """Whether it asks for the rows of type P, or for distinct numbers within their range."""
    bounds = {}
    for test in tests:
        for value, others in _alternatives(test):
            if view.column(value) == "type" and all(_written(each) == "p" for each in others):
                return True
        match test:
            case tree.Comparison(operator, value, tree.Constant("integer", digits)) if (
                view.column(value) == "number" and len(digits) < 5 and int(digits) < 2048
            ):
                bounds[operator] = digits
    is_within = bounds.keys() & {">", ">=", "="} and bounds.keys() & {"<", "<=", "="}
    own = list(tree.walk((node.items, node.group, node.having, *tests)))
    sees_rows = any(
        isinstance(each, tree.Star | tree.Window | tree.Call | tree.Query) for each in own
    )
    columns = set(filter(None, map(view.column, own)))
    return bool(node.distinct and is_within and columns == {"number"} and not sees_rows)


@dataclass(frozen=True)
class _Filter:
    view: SystemView
    unsettled: Sequence[SystemView]  # the query's other views, which still have the system's rows

    @property
    def _has_shipped(self) -> bool:
        return self.view.name.startswith("all_")

    def excludes(self, test: tree.Node) -> bool:
        view = self.view
        match test:
            case tree.Logical(operator, operands):
                return (any if operator == "AND" else all)(map(self.excludes, operands))
            case tree.Like(operand, pattern):
                return self._is_key(operand, [pattern]) and not self._matches_own(operand, pattern)
            case tree.Not(tree.InList(operand, items)) if view.column(operand) in _KIND_COLUMNS:
                return not self._has_shipped and len(_OWN_KINDS & set(map(_written, items))) >= 3
            case tree.Comparison("<>", left, right):
                return (view.column(left), _written(right)) == ("is_ms_shipped", "1")
            case tree.Exists(tree.Query(tree.Select() as inner)):
                correlated = (each for each, side in conditions(inner) if side is None)
                return any(self.excludes(each) for each in correlated if self._is_qualified(each))
        return any(self._picks(value, others) for value, others in _alternatives(test))

    def _is_qualified(self, test: tree.Node) -> bool:
        return all(e.parts[1:] for e in tree.walk(test) if isinstance(e, tree.ColumnName))

    def _is_key(self, value: tree.Node, others: Sequence[tree.Node]) -> bool:
        """Whether `value` tells objects apart, and `others` come from no rows of the system's."""
        if any(view.columns_in(tuple(others)) for view in (self.view, *self.unsettled)):
            return False
        return not self.view.columns_in(value).isdisjoint((*_KEY_COLUMNS, *_KIND_COLUMNS))

    def _picks(self, value: tree.Node, others: Sequence[tree.Node]) -> bool:
        column, written = self.view.column(value), set(map(_written, others))
        if column == "is_ms_shipped":
            return written <= {"0", "false"}
        if column in ("is_identity", "is_computed"):
            return written <= {"1", "true"}
        if not self._is_key(value, others):
            return False
        if column in _KIND_COLUMNS:
            return written.isdisjoint(_SHIPPED_KINDS if self._has_shipped else _OWN_KINDS)
        if isinstance(value, tree.Call) and value.built_in_name == "OBJECTPROPERTY":
            asks_shipped = _written(value.arguments[-1]) == "ismsshipped" if value.arguments else 0
            return written <= {"0" if asks_shipped else "1"}
        # No parent, the schema sys, or one of the system's names.
        own = {"parent_object_id": "0", "parent_obj": "0", "schema_id": "4", "uid": "4"}.get(column)
        texts = {_written(each) for each in tree.walk(tuple(others), into_queries=False)}
        if "columns" in self.view.name and column != "name":
            return not any(text.startswith("sys.") for text in filter(None, texts))
        return not (own and own in written) and not any(map(self._is_own_name, filter(None, texts)))

    @property
    def _own_names(self) -> tuple[str, ...]:
        if "columns" in self.view.name:
            return _OWN_COLUMNS
        return _SHIPPED_NAMES if self._has_shipped else _OWN_NAMES

    def _is_own_name(self, name: str) -> bool:
        return name.startswith("sys.") or name in self._own_names

    def _matches_own(self, operand: tree.Node, pattern: tree.Node) -> bool:
        written = _written(pattern)
        if written is None:
            return False
        samples = self._own_names
        if self.view.column(operand) in _KIND_COLUMNS:
            samples = tuple(_SHIPPED_KINDS if self._has_shipped else _OWN_KINDS)
        # A pattern is tried by its plain pieces, in their order.
        pieces = re.split(r"(?:\[[^\]]*\]|[%_])+", written)
        return any(_has_pieces(sample, pieces) for sample in samples)


def _has_pieces(sample: str, pieces: Sequence[str]) -> bool:
    at = 0
    for piece in pieces:
        if (at := sample.find(piece, at)) < 0:
            return False
        at += len(piece)
    return sample.startswith(pieces[0]) and sample.endswith(pieces[-1])
