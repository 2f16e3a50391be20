"""BEGIN, SAVE, COMMIT and ROLLBACK, and what an error does to a transaction."""

from __future__ import annotations

from ...errors import SqlError, show
from ..problems import unsupported
from ..storage.store import Journal
from .state import SessionState

# These end the batch and its transaction, whatever XACT_ABORT is.
_ABORTING = frozenset({217, 235, 241, 244, 245, 248, 295, 530, 8114, 8169, 8672})
_RAISED = 50000  # by RAISERROR, which XACT_ABORT lets pass


def join(session: SessionState, journal: Journal | None, is_enlisted: bool) -> None:
    session.transaction, session.is_enlisted = journal, is_enlisted
    session.begun, session.is_doomed, session.savepoints = 1, False, []


def begin(session: SessionState, name: str) -> None:
    if session.journal:
        session.begun += 1
    else:
        join(session, Journal(session.server.store.new_id()), False)
        session.savepoints.append((name, None))


def save(session: SessionState, name: str) -> None:
    if not session.journal:
        raise SqlError(628, "Cannot issue SAVE TRANSACTION when there is no active transaction.")
    require_committable(session)
    session.savepoints.append((name, session.server.store.savepoint(session.journal)))


def commit(session: SessionState, name: str = "") -> None:
    if not session.journal:
        raise SqlError(3902, "COMMIT TRANSACTION has no corresponding BEGIN TRANSACTION.")
    require_committable(session)
    if session.begun > 1:
        session.begun -= 1
    elif session.is_enlisted:
        raise unsupported("a COMMIT of the transaction in which the connection is enlisted")
    else:
        session.server.store.commit(session.journal)


def rollback(session: SessionState, name: str = "") -> None:
    if not session.journal:
        raise SqlError(3903, "ROLLBACK TRANSACTION has no corresponding BEGIN TRANSACTION.")
    step = None
    if name:
        found = [at for at, (saved, _) in enumerate(session.savepoints) if saved == name]
        if not found:
            raise SqlError(6401, f"No transaction or savepoint has the name {show(name)}.")
        if (step := session.savepoints[found[-1]][1]) is not None:
            require_committable(session)
            del session.savepoints[found[-1] + 1 :]
    session.server.store.rollback(session.journal, step)


def require_committable(session: SessionState) -> None:
    if session.journal and session.is_doomed:
        raise SqlError(3930, "The current transaction cannot be committed. Roll it back.")


def after_error(session: SessionState, error: SqlError, is_caught: bool) -> None:
    aborts = session.options["XACT_ABORT"] == "ON" and (is_caught or error.number != _RAISED)
    if session.journal and (aborts or error.number in _ABORTING or session.is_doomed):
        session.is_doomed = True
        if not is_caught:
            rollback(session)
