"""OLE DB Command: a statement for each row, which then goes on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Self

import pyarrow as pa

from ....connectors.names import listed
from ....dataclass import dataclass
from ....errors import UnsupportedError, ValidationError
from ....frames.kinds import as_frame
from ....options import Option
from ....sqltext.names import name_at
from ....sqltext.tokens import scan, word_at
from ...dtsx.flow_model import Column, Port
from ...resources.databases.sessions import SqlArgument, WritableSession
from ...resources.datasets.database import RowCommand
from ...resources.environment import Environment
from .base.casts import read_strictly
from .base.description import Description, Origin, Write
from .base.destinations import (
    DestinationOperator,
    WaitingRows,
    named_write,
    plain_write,
    refused_row,
)
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, ErrorOutput, key, tracing, type_of
from .base.saved import SavedComponent

_OUTPUT_PARAMETER = 2  # a bit of DBParamInfoFlags
_REFUSED_ROW = 0xC0209075  # its ErrorCode


@dataclass(frozen=True)
class OleDbCommand(ComponentKind):
    write: Write  # its columns are the parameters, in the order of their markers
    overwritten: tuple[Column, ...]  # by output parameters
    outputs: tuple[Port, ...]
    command: RowCommand
    parameters: tuple[tuple[Column, SqlArgument], ...]  # each with its type and its direction
    on_error: str
    errors: ErrorOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        port = saved.input
        fed = {used.external: saved.arriving(port, used) for used in port.columns}
        parameters = [(fed[id], outer) for id, outer in port.externals.items() if id in fed]
        command = RowCommand(saved.connection(), saved.value("SqlCommand"))
        parameters = _in_marker_order(parameters, command.sql.text)
        named = [(column, outer.name) for column, outer in parameters]
        write = named_write(saved, command, named) if named else plain_write(saved, command)
        arguments = tuple(
            (column, SqlArgument(outer.name, None, outer.type, _is_output(saved, outer)))
            for column, outer in parameters
        )
        overwritten = tuple(column for column, argument in arguments if argument.is_output)
        errors = saved.errors()
        return cls(write, overwritten, saved.outputs, command, arguments, port.on_error, errors)

    def describe(self) -> Description:
        origin = Origin(how="an output parameter", is_known=False)
        origins = dict.fromkeys(self.overwritten, origin)
        markers = tuple(self.write.component.inputs[0].externals.values())
        return Description(origins, write=self.write, copies_rows=True, ordered=markers)

    def start(self, environment: Environment) -> Operator:
        if environment.overrides is None:
            return _Commanding(self, environment)
        flow = environment.task.flow
        assert flow
        if self.overwritten and any(map(flow.is_joined, self.outputs)):
            names = listed([column.name for column in self.overwritten])
            hint = f"run the whole package, or replace it with {Option('scripts')}"
            raise UnsupportedError(
                f"its statement is not sent, so it cannot set {names}", hint=hint
            )
        return DestinationOperator(self.write, environment, self.outputs)


def _is_output(saved: SavedComponent, parameter: Column) -> bool:
    return bool(saved.number("DBParamInfoFlags", parameter) & _OUTPUT_PARAMETER)


def _in_marker_order(
    parameters: list[tuple[Column, Column]], sql: str
) -> list[tuple[Column, Column]]:
    """A parameter that is added to a call such as `EXEC p @a = ?, @b = ?` is saved last."""
    tokens = list(scan(sql, "mssql"))
    markers = [at for at, token in enumerate(tokens) if token.word == "?"]
    names = [tokens[at - 2].text.casefold() for at in markers if word_at(tokens, at - 1) == "="]
    saved = {outer.name.casefold(): (column, outer) for column, outer in parameters}
    is_named = len(names) == len(markers) == len(parameters) and sorted(names) == sorted(saved)
    return [saved[name] for name in names] if is_named else parameters


def _by_name(sql: str, arguments: Sequence[SqlArgument]) -> str:
    """A procedure's parameters are saved under their names, and not always in their order."""
    tokens = list(scan(sql, "mssql"))
    _, first, after = name_at(tokens, 1 if word_at(tokens, 0) in ("EXEC", "EXECUTE") else 0)
    rest = [token.word for token in tokens[after:] if token.word not in (",", ";", "OUT", "OUTPUT")]
    is_plain_call = rest and rest == ["?"] * len(arguments) and tokens[first].is_identifier
    if not (is_plain_call and all(re.fullmatch(r"@\w+", each.name) for each in arguments)):
        return sql
    named = (f"{each.name} = ?{' OUTPUT' if each.is_output else ''}" for each in arguments)
    return f"EXEC {sql[tokens[first].start : tokens[after - 1].end]} {', '.join(named)}"


class _Commanding(Operator):
    """A row's statement has run before the row goes on."""

    def __init__(self, kind: OleDbCommand, environment: Environment) -> None:
        if kind.command.connection is None:
            raise ValidationError("it has no connection", code="no-connection")
        session = environment.session(kind.command.connection)
        assert isinstance(session, WritableSession)
        self._kind, self._session = kind, session
        self._arguments = [argument for _, argument in kind.parameters]
        self._sql = _by_name(str(environment.use(kind.command.sql)), self._arguments)
        self._waiting = WaitingRows()
        self._has_run = False

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        return self.finish() if self._waiting.add(rows.column_names, rows) else ()

    def finish(self) -> Emitted:
        if (rows := self._waiting.take()) is None:
            return
        kind = self._kind
        values = rows.select([key(column) for column, _ in kind.parameters])
        sent = self._session.execute_each(
            self._sql, values, self._arguments, skip_refused=kind.on_error != "fail"
        )
        self._has_run = True
        if sent.refused and kind.on_error == "fail":
            named = values.rename_columns([column.name for column, _ in kind.parameters])
            raise refused_row(rows, sent.refused, named)
        if sent.refused and kind.on_error == "redirect":
            yield from kind.errors.refused(rows.take(list(sent.refused)), _REFUSED_ROW)
        else:
            self.ignored += len(sent.refused)
        for at, returned in sent.outputs.items():
            rows = _overwritten(rows, kind.parameters[at][0], returned)
        if sent.refused and kind.on_error == "redirect":
            rows = rows.filter([row not in sent.refused for row in range(len(rows))])
        yield from ((output, rows) for output in kind.outputs)

    @property
    def has_committed(self) -> bool:
        return self._has_run


def _overwritten(rows: pa.Table, column: Column, returned: Sequence[Any]) -> pa.Table:
    values = as_frame({"value": list(returned)}, exact=True).column("value", exact=True)
    with tracing(rows):
        stored = read_strictly(values, type_of(column), None)
    return rows.set_column(rows.column_names.index(key(column)), key(column), stored)
