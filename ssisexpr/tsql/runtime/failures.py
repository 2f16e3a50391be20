"""What an error ends: its statement, its scope, its batch, or its batch and the transaction.

The numbers are SQL Server's. docs/reference/tsql-errors.md says which rules are documented, which
were observed in transcripts, and which are inferred.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum

from ...errors import SqlError
from ..syntax import definitions as ddl
from ..syntax import statements as s
from ..syntax import tree
from . import transactions
from .frame import Frame
from .state import Call, SessionState


class Reach(IntEnum):
    STATEMENT = 0
    SCOPE = 1
    BATCH = 2
    TRANSACTION = 3


_CONVERSIONS = {235, 241, 244, 245, 248, 293, 295, 8114, 8169}
_DEFINITIONS = {
    *(219, 1505, 1750, 1765, 1767, 1768, 1776, 1778, 1779, 1781, 1785, 1902, 1911, 1919, 2714),
    *(3725, 3727, 3728, 3729, 4708, 4712, 4901, 4917, 4920, 8111, 10610, *range(11700, 11709)),
}
_ROLLING_BACK = frozenset(
    {217, 530, 556, 628, 911, 1946, 3609, 3616, 3915, 3916, 3930, 8106, 8107, 8672}
    | _CONVERSIONS
    | _DEFINITIONS
)
OF_TRIGGERS = frozenset({217, 3609, 3616})  # raised for the statement that fired one
_SPARED_BY_XACT_ABORT = frozenset({266, 2787, 3701})
_SYNTAX_SEVERITY = 15
# We find these as a statement is planned, but SQL Server only as it runs.
FOUND_IN_RUNNING = frozenset({217, 506, 544, 545, 8114, 9809, 9810, 9828})


class Caught(Exception):
    """An error on its way to a CATCH. No TRY of the frame that failed to compile can take it."""

    def __init__(self, error: SqlError, passes: Frame | None) -> None:
        self.error, self.passes = error, passes


class ScopeEnded(Exception):
    pass


class BatchEnded(Exception):
    pass


def _reach(
    session: SessionState, error: SqlError, node: tree.Node | None, compiling: bool
) -> Reach:
    is_spared = error.number in _SPARED_BY_XACT_ABORT or error.severity == _SYNTAX_SEVERITY
    if isinstance(node, s.RaiseError) and error.number == 50000:
        return Reach.STATEMENT
    if session.options["XACT_ABORT"] == "ON" and not is_spared:
        return Reach.TRANSACTION
    if compiling:
        return Reach.SCOPE
    if isinstance(node, s.Throw):
        return Reach.BATCH
    breaks_definition = error.number == 547 and isinstance(node, ddl.AddToTable | ddl.Enable)
    return (
        Reach.TRANSACTION if breaks_definition or error.number in _ROLLING_BACK else Reach.STATEMENT
    )


def handle(
    frame: Frame, error: SqlError, node: tree.Node | None = None, compiling: bool = False
) -> None:
    """Deals with the error of a statement. It returns if the next statement is to run."""
    if frame.is_function:  # whose error is that of the statement that called it
        raise error
    session, call = frame.session, frame.session.call
    session.error_number, session.row_count = error.number, 0
    frame.worst_severity = max(frame.worst_severity, error.severity)
    reach = _reach(session, error, node, compiling)
    if call.open_tries > (frame.open_tries if compiling else 0):
        if reach is Reach.TRANSACTION or session.options["XACT_ABORT"] == "ON":
            session.is_doomed = True
        raise Caught(error, frame if compiling else None)
    record(session, error)
    if reach is Reach.TRANSACTION and session.journal:
        transactions.abort(session)
    if reach is not Reach.STATEMENT:
        raise ScopeEnded if reach is Reach.SCOPE else BatchEnded


def record(session: SessionState, error: SqlError) -> None:
    session.error_number = error.number
    if session.call.error is None:
        session.call.error, error.results_before = error, len(session.call.results)


@contextmanager
def calling(session: SessionState) -> Iterator[Call]:
    """One call of a session. Once it has gone as far as it would, it raises its first error."""
    outer, session.call = session.call, Call()
    try:
        with suppress(ScopeEnded, BatchEnded):
            yield session.call
        if session.call.error:
            raise session.call.error
    finally:
        session.call = outer
