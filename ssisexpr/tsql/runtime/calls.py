"""A caller's script: its parameters, its batches and what comes back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from typing import Any, NamedTuple

import pyarrow as pa

from ...dataclass import dataclass
from ...dtypes.python_times import is_read_from_datetime, python_values
from ...errors import SqlError, UsageError
from ...options import Option
from ..problems import unsupported
from ..storage import arrow
from ..syntax import statements as s
from ..syntax.texts import parse_script
from ..types import SqlType
from . import (
    constant_rows,
    failures,
    incoming,
    loading,
    many,
    planning,
    scopes,
    transactions,
    variables,
    writing,
)
from .frame import Frame
from .interpreter import run_body
from .refusals import Refusal
from .state import Held, Result, SessionState

Parameters = Sequence[Any] | Mapping[str, Any]

_DATETIME = SqlType.parse("datetime")


class Parameter(NamedTuple):
    """A value, with the type to send it as. That of an `output` is read back afterwards."""

    value: Any = None
    type: SqlType | None = None
    output: bool = False


@dataclass
class Outcome:
    """Everything that a script produced.

    - `results` has its result sets, in order.
    - `outputs` has the values of the output parameters, by position for `?` and otherwise by name.
    - `messages` has the text of `PRINT` and other informational messages.
    - `row_count` is `@@ROWCOUNT` at the end.
    - `affected` is the total of the rows that its changes reported, as ADO.NET adds them up.
    """

    results: list[Result]
    outputs: dict[int | str, Any]
    messages: list[str]
    row_count: int
    affected: int


@dataclass
class ManyOutcome:
    """The result of `Session.run_many`.

    `refused` lists the rows that failed. `outputs` maps each output parameter's position to its
    value for every row, which is None for a row that failed.
    """

    refused: list[Refusal] = field(default_factory=list)
    outputs: dict[int, list[Any]] = field(default_factory=dict)


def bind(frame: Frame, parameters: Parameters) -> dict[int | str, str]:
    """Makes variables of the parameters, and gives the name of each output's variable."""
    if isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence | Mapping):
        raise UsageError(f"{Option('parameters')} takes a list or a mapping", code="parameter")
    pairs = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters)
    held, outputs = {}, dict[int | str, str]()
    for key, given in pairs:
        name = f"?{key}" if isinstance(key, int) else "@" + key.lower().removeprefix("@")
        parameter = given if isinstance(given, Parameter) else Parameter(given)
        held[name] = Held(*arrow.stored_value(parameter.value))
        is_datetime = isinstance(key, int) and is_read_from_datetime(parameter.value)
        frame.types[name] = parameter.type or (_DATETIME if is_datetime else held[name].type)
        if parameter.output:
            outputs[key] = name
    variables.put(frame, list(held), list(held.values()))
    frame.outputs = frozenset(outputs.values())
    return outputs


def run_script(session: SessionState, script: str, parameters: Parameters) -> Outcome:
    """Each batch gets all the parameters. Outputs are as the last that takes any leaves them."""
    last = first = Frame(session)
    outputs = bind(first, parameters)
    _check_text(script, 0 if isinstance(parameters, Mapping) else len(parameters))
    with failures.calling(session) as call:
        for batches in _parsed(first, script):
            for _ in range(batches[0].repeats):
                if not call.error:
                    frame = _run_batches(first, batches)
                    last = frame if batches[0].undeclared else last
            if call.error:
                break
        values = {
            key: arrow.python_value(last.values[name], last.types[name])
            for key, name in outputs.items()
        }
        outcome = Outcome(
            _public(call.results), values, call.messages, session.row_count, call.affected
        )
        if call.error:
            call.error.results, call.error.outputs = outcome.results, values
            call.error.messages = call.messages
    return outcome


def _parsed(frame: Frame, script: str) -> Iterator[list[s.Batch]]:
    try:
        yield from constant_rows.runs_of_batches(parse_script(script))
    except SqlError as error:
        with suppress(failures.ScopeEnded, failures.BatchEnded):
            failures.handle(frame, error, compiling=True)


def _check_text(script: str, markers: int) -> None:
    try:
        script.encode()
    except UnicodeEncodeError:
        raise unsupported("SQL with half of a surrogate pair") from None
    last = f"?{markers - 1}"
    if markers and not any(last in batch.undeclared for batch in parse_script(script)):
        raise SqlError(8144, f"The SQL has fewer ? markers than the {markers} parameters given.")


def _run_batches(first: Frame, batches: list[s.Batch]) -> Frame:
    """One batch, or several that only insert constants. Those are halved if they fail."""
    session, frame = first.session, Frame(first.session)
    frame.values, frame.types, frame.outputs = dict(first.values), dict(first.types), first.outputs
    frame.scope_identity, is_done = session.scope_identity, True
    try:
        frame.start_statement()
        if len(batches) > 1:
            is_done = constant_rows.insert(frame, tuple(x for b in batches for x in b.statements))
        else:
            with suppress(failures.ScopeEnded, failures.BatchEnded):
                run_body(frame, batches[0])
    finally:
        session.scope_identity = frame.scope_identity
        scopes.leave(frame)
    if session.journal and session.is_doomed:
        transactions.abort(session)
        message = "An uncommittable transaction is rolled back at the batch's end."
        failures.record(session, SqlError(3998, message))
    for half in () if is_done else (batches[: len(batches) // 2], batches[len(batches) // 2 :]):
        if not session.call.error:
            _run_batches(first, half)
    return frame


def some_rows(frame: Frame, query: str, rows: range) -> Result:
    """Those of a query's rows that stand at some positions."""
    [statement] = (each for batch in parse_script(query) for each in batch.statements)
    relation = planning.plan(frame, statement).relation
    part = f"FROM ({relation.sql}) LIMIT {len(rows)} OFFSET {rows.start}"
    return _public([writing.fetch(frame, replace(relation, sql=part))])[0]


def _public(results: Sequence[Result]) -> list[Result]:
    return [Result(arrow.public_table(table, columns), columns) for table, columns in results]


def run_many(
    frame: Frame,
    script: str,
    rows: pa.Table,
    types: Sequence[SqlType | None],
    outputs: Sequence[int],
    skip_refused: bool,
) -> ManyOutcome:
    outcome = ManyOutcome(outputs={at: [None] * rows.num_rows for at in outputs})
    stored, values = incoming.stored_rows(rows, types)
    batch, *more = parse_script(script)
    takes_all = values and list(batch.undeclared) == [f"?{at}" for at in range(len(values))]
    at_once = many.batched(frame, batch, values) if takes_all and not (more or outputs) else None

    def attempt(start: int, end: int) -> None:
        if at_once and end - start > 1:
            at_once(stored.slice(start, end - start))
            return
        given = [
            Parameter(python_values(column.slice(start, 1))[0], value.type, at in outputs)
            for at, (column, value) in enumerate(zip(rows.columns, values, strict=True))
        ]
        for at, value in run_script(frame.session, script, given).outputs.items():
            outcome.outputs[int(at)][start] = value

    for refusal in loading.in_parts(rows.num_rows, attempt, at_once=at_once is not None):
        if not skip_refused:
            refusal.error.row = refusal.row
            raise refusal.error
        outcome.refused.append(refusal)
    return outcome
