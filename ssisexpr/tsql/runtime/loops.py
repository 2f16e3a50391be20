"""A WHILE that inserts a row of its variables on each pass, as calendars are filled.

Where nothing in the loop could tell, the variables are noted on each pass, and many rows are
inserted by one statement.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ...errors import Error, LimitError
from ..binder.values import TypedSql
from ..physical import cast
from ..syntax import statements as s
from ..syntax import tree
from . import many
from .frame import Frame

_MOST_WAITING = 2048
# These read nothing but variables, or else say so in their expressions.
_STEERING = (s.Nothing, s.Block, s.If, s.While, s.Jump, s.Assign, s.Print)


def _within(statement: s.Statement) -> Iterator[s.Statement]:
    yield statement
    for inner in s.inner_statements(statement.action):
        yield from _within(inner)


def _is_private(node: tree.Node) -> bool:
    """Whether it gives no result, and sees and changes only the batch's own variables."""
    for each in tree.walk(node):
        name = getattr(each, "target", None) or (isinstance(each, tree.TableSource) and each.name)
        if (name and not name[-1].startswith("@")) or many.reads_session(each):
            return False
        if isinstance(each, s.Output | s.Execute | s.ExecuteText | tree.FunctionSource):
            return False
    if isinstance(node, s.Data) and isinstance(query := node.body, tree.Query):
        return isinstance(query.body, tree.Select) and bool(query.body.items[0].variable)
    return isinstance(node, (*_STEERING, s.Data))


class _Waiting:
    """The passes for which an INSERT has yet to run."""

    def __init__(
        self, frame: Frame, statement: s.Statement, run: Callable[[s.Statement], None]
    ) -> None:
        self._frame, self._statement, self._run = frame, statement, run
        named = (n.name for n in tree.walk(statement.action) if isinstance(n, tree.Variable))
        self._names = [name for name in dict.fromkeys(named) if name in frame.types]
        self._passes: list[list[Any]] = []

    def defers(self, statement: s.Statement) -> bool:
        if statement is not self._statement:
            return False
        self._passes.append([self._frame.values[name] for name in self._names])
        if len(self._passes) >= _MOST_WAITING:
            self.insert()
        return True

    def insert(self) -> None:
        passes, self._passes = self._passes, []
        if passes:
            self._insert(passes)

    def _insert(self, passes: list[list[Any]]) -> None:
        if len(passes) == 1:
            self._insert_one(passes[0])
        elif not self._insert_all(passes):
            self._insert(passes[: len(passes) // 2])
            self._insert(passes[len(passes) // 2 :])

    def _insert_one(self, values: list[Any]) -> None:
        frame = self._frame
        before = frame.values, frame.defers
        frame.values, frame.defers = (
            frame.values | dict(zip(self._names, values, strict=True)),
            None,
        )
        try:
            self._run(self._statement)
        finally:
            frame.values, frame.defers = before

    def _insert_all(self, passes: list[list[Any]]) -> bool:
        frame, bound, columns = self._frame, {}, {"place": pa.nulls(len(passes), pa.int8())}
        for at, (name, values) in enumerate(
            zip(self._names, zip(*passes, strict=True), strict=True)
        ):
            of = frame.types[name]
            is_huge = of.name == "datetimeoffset"
            columns[f"i{at}"] = pa.array([v and str(v) for v in values] if is_huge else values)
            bound[name] = TypedSql(cast(f"i{at}", of), of)
        data = self._statement.action
        assert isinstance(data, s.Data)
        assert isinstance(data.body, s.Insert)
        try:
            attempt = many.inserting(frame, replace(frame.context(), bound=bound), data.body)
            if attempt:
                attempt(pa.table(columns))
        except Error:
            return False
        return attempt is not None


@contextmanager
def deferring(frame: Frame, loop: s.While, run: Callable[[s.Statement], None]) -> Iterator[None]:
    """A row that fails does so later than it would have, which only a CATCH could see."""
    others = [each for each in _within(s.Statement(loop, 0)) if not _is_private(each.action)]
    is_safe = len(others) == 1 and not frame.session.open_tries and not frame.defers
    if not is_safe or not many.inserted_row(others[0].action):
        yield
        return
    waiting = _Waiting(frame, others[0], run)
    frame.defers = waiting.defers
    try:
        yield
    except LimitError:  # the deadline, which leaves no time
        raise
    except Error:
        waiting.insert()
        raise
    else:
        waiting.insert()
        frame.session.row_count = 0
    finally:
        frame.defers = None
