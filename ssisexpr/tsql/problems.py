"""Refusals, and giving an error its place in the user's text."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import Error, LimitError, SqlError, UnsupportedError
from ..sqltext.batches import UnsupportedSqlError

_STACK_FRAMES = 8_000  # sqlglot takes about 25 for each level of MAX_SQL_NESTING


def unsupported(construct: str, hint: str | None = None) -> UnsupportedError:
    return UnsupportedError(f"{construct} is not supported", code="unsupported-sql", hint=hint)


def placed(error: Error, line: int, procedure: str | None = None) -> Error:
    """`error` with its place, unless it has one already."""
    if isinstance(error, SqlError) and error.line is None:
        return SqlError(
            error.number,
            error.reason,
            severity=error.severity,
            state=error.state,
            line=line,
            procedure=procedure,
        )
    if type(error) is UnsupportedError:
        return UnsupportedSqlError(error.message, line, procedure, code=error.code, hint=error.hint)
    return error


@contextmanager
def placing(line: int) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise placed(error, line) from None


def within(error: Error, owner: str) -> Error:
    """An error that arose in a stored text, with that text's name in its place."""
    if isinstance(error, SqlError) and not error.procedure:
        return placed(
            SqlError(error.number, error.reason, severity=error.severity), error.line or 1, owner
        )
    if isinstance(error, UnsupportedSqlError) and not error.procedure:
        return UnsupportedSqlError(
            error.reason, error.line, owner, code=error.code, hint=error.hint
        )
    return placed(error, 1, owner) if isinstance(error, UnsupportedError) else error


def too_complex(what: str) -> LimitError:
    return LimitError(f"the SQL is too complex: {what}", code="sql-too-complex")


class _RaisedRecursionLimit:
    """The limit belongs to the process, so the first user raises it and the last puts it back."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._users = self._before = 0

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if (limit := sys.getrecursionlimit()) < _STACK_FRAMES:
                self._before = limit
                sys.setrecursionlimit(_STACK_FRAMES)

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                before, self._before = self._before, 0
                # A limit that the program has set in the meantime stays.
                if before and sys.getrecursionlimit() == _STACK_FRAMES:
                    sys.setrecursionlimit(before)


_RAISED_LIMIT = _RaisedRecursionLimit()


@contextmanager
def deep_stack() -> Iterator[None]:
    """Room for the recursion that the limits allow. Any more is a LimitError."""
    try:
        with _RAISED_LIMIT:
            yield
    except RecursionError:
        raise too_complex("it nests too deeply") from None
