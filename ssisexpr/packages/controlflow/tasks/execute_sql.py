"""Execute SQL Task: sends batches of SQL with parameters, and binds a result to variables."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Self

import pyarrow as pa

from ....connectors import find_column
from ....connectors.names import counted, numbering_repeats
from ....dataclass import dataclass
from ....dtypes import type_of_value
from ....dtypes.python_times import python_values
from ....errors import InputError, LimitError, SqlError, clip, show
from ....sqltext.batches import batch_texts
from ...dtsx.document import number
from ...resources.databases.sessions import BatchResult, SqlArgument, WritableSession
from ...resources.datasets.ado_data_set import keep_data_set
from ...resources.datasets.workbook import is_workbook, workbook_path
from ...resources.files.file_system import Access
from ...variables.store import ConnectionManager, PropertyValue
from ...variables.values import NULL_DATE
from .base.description import FileUse, SqlStatement, TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask, SourcedText
from .sheet_sql import change_sheets, read_sheet_changes
from .sql_bindings import Binding, described_bindings, read_bindings

_SOURCES = {1: "DirectInput", 2: "FileConnection", 3: "Variable"}
_RESULTS = {1: "None", 2: "SingleRow", 3: "Rowset", 4: "XML"}
_CALLS = (["EXEC"], ["EXECUTE"])
_RESULT_WORDS = {"SingleRow": "the first row", "Rowset": "all rows", "XML": "XML"}


@dataclass(frozen=True)
class ExecuteSql(TaskKind):
    connection: ConnectionManager | None
    source: SourcedText
    is_procedure: bool  # the text is a procedure's bare name
    parameters: tuple[Binding, ...]
    result: str
    results: tuple[tuple[str, str], ...]  # a column's name or position, and its variable
    converts: bool
    seconds: int  # 0 for no limit
    workbook: PropertyValue | None  # its path, if the connection is to one

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        connection = saved.connection(saved.setting("Connection"))
        kind = saved.choice("SqlStatementSourceType", "SqlStmtSourceType", _SOURCES)
        source = SourcedText.read(saved, kind, saved.value("SqlStatementSource"))
        if not source.value.is_computed and not source.value.text.strip() and not source.files:
            saved.reject("it has no statement", code="empty-setting")
        result = saved.choice("ResultSetType", "ResultType", _RESULTS)
        if result == "XML":
            saved.refuse("its result is XML")
        bound = saved.elements("ResultBinding") if result != "None" else []
        workbook = None
        if connection and is_workbook(connection):
            workbook = saved.need(workbook_path(connection))
            if not source.files:
                read_sheet_changes(source.value.text)
        saved.value("CodePage")  # it changes no result
        return cls(
            connection,
            source,
            saved.flag("IsStoredProcedure", "IsStoredProc"),
            read_bindings(saved, connection),
            result,
            tuple(
                (each.get("ResultName", ""), saved.variable_name(each.get("DtsVariableName", "")))
                for each in bound
            ),
            saved.choice("TypeConversionMode", None, {1: "Allowed", 0: "None"}) == "Allowed",
            saved.number("TimeOut"),
            workbook,
        )

    def describe(self) -> TaskDescription:
        settings = {"connection": self.connection.name} if self.connection else {}
        if self.source.uses or self.source.files:
            settings["SQL from"] = self.source.uses[0] if self.source.uses else self.source.shown
        settings |= described_bindings(self.parameters)
        if self.result != "None":
            settings["result"] = _RESULT_WORDS[self.result]
        settings |= numbering_repeats((f"result {name}", f"to {to}") for name, to in self.results)
        if self.seconds:
            settings["time limit"] = counted(self.seconds, "second")
        sql = self.source.value
        sql = replace(sql, value=self._as_sent(sql.text), shown=self._as_sent(sql.shown))
        outputs = (each.variable for each in self.parameters if each.is_output)
        markers = tuple(
            (each.sql_name or f"?{at}", each.variable, each.is_output)
            for at, each in enumerate(self.parameters)
        )
        written = [FileUse(self.workbook, Access.WRITE)] if self.workbook else []
        if self.workbook:
            settings["SQL"] = sql.shown
        statement = SqlStatement(
            self.connection, sql, bool(self.source.files), markers, self.results
        )
        return TaskDescription(
            settings,
            connections=(*filter(None, [self.connection]), *self.source.connections),
            statements=() if self.workbook else (statement,),
            files=(*self.source.files, *written),
            uses=(*self.source.uses, *(p.variable for p in self.parameters if not p.is_output)),
            assigns=(*outputs, *(variable for _, variable in self.results)),
            value_checks=tuple(
                (each.variable, each.check_size) for each in self.parameters if not each.is_output
            ),
        )

    def _as_sent(self, text: str) -> str:
        """A procedure's bare name as a call with its parameters."""
        if not self.is_procedure or self.source.files or text.upper().split()[:1] in _CALLS:
            return text
        status, arguments = "", []
        for each in self.parameters:
            marker = each.sql_name or "?"
            if each.direction == "ReturnValue":
                status = f"{marker} = "
            else:
                given = f"{marker} = {marker}" if each.is_named else marker
                arguments.append(f"{given} OUTPUT" if each.is_output else given)
        return f"EXEC {status}{text.strip()} {', '.join(arguments)}".rstrip()

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        text = self._as_sent(self.source.text(environment))
        if not text.strip():
            raise InputError("its statement is empty", code="no-statement")
        if self.workbook:
            change_sheets(text, self.workbook.text, environment)
            return TaskOutcome()
        session = environment.session(self.connection)
        arguments = [binding.argument(environment) for binding in self.parameters]
        provider = self.connection.kind if self.connection else ""
        rows = None
        for batch in batch_texts(text):
            executed = self._send(session, batch, arguments, environment)
            if executed.rows is not None:
                rows = executed.rows
                if self.result == "Rowset" and provider == "ADO.NET":
                    keep_data_set(rows, executed.later_rows, environment.held)
            for at, value in executed.outputs.items():
                self._assign(environment, self.parameters[at].variable, value)
        if self.results:
            self._bind(rows, environment)
        return TaskOutcome()

    def _send(
        self,
        session: WritableSession,
        batch: str,
        arguments: Sequence[SqlArgument],
        environment: TaskEnvironment,
    ) -> BatchResult:
        try:
            with session.deadline(self.seconds) if self.seconds > 0 else nullcontext():
                executed = session.execute(batch, arguments)
            if error := executed.later_error:
                if self.connection and self.connection.kind in ("ADO.NET", "ODBC"):
                    raise error
                name = environment.task.name
                environment.note(
                    f'"{name}" succeeded, as OLE DB ignores an error after the first result: '
                    + error.message
                )
        except LimitError as error:
            if error.code != "timeout" or environment.is_late():
                raise
            message = f"it exceeded its TimeOut of {counted(self.seconds, 'second')}"
            raise InputError(message, code="query-timeout") from None
        except InputError as error:
            raise _with_statement(error, batch, self.source, environment) from None
        return executed

    def _bind(self, rows: pa.Table | None, environment: TaskEnvironment) -> None:
        if rows is None or (self.result == "SingleRow" and not len(rows)):
            gave = "none" if rows is None else "no row"
            raise InputError(f"it binds a result, but its query gave {gave}", code="no-result")
        for name, variable in self.results:
            if self.result == "Rowset":
                if environment.variables.find(variable, environment.task).type:
                    message = (
                        f"{variable} is not an Object variable, so it cannot hold a full result set"
                    )
                    raise InputError(message, code="variable-value")
                self._assign(environment, variable, rows)
                continue
            found = find_column(name, rows.column_names)
            at = number(name, -1) if found is None else rows.column_names.index(found)
            if not 0 <= at < rows.num_columns:
                raise InputError(f"its result has no column {show(name)}", code="unknown-column")
            self._assign(environment, variable, python_values(rows.column(at).slice(0, 1))[0])

    def _assign(self, environment: TaskEnvironment, name: str, value: object) -> None:
        variable = environment.variables.find(name, environment.task)
        is_strict = not self.converts and variable.type and value is not None
        if is_strict and not isinstance(value, type(environment.variables.get(variable))):
            message = (
                f"{name} cannot hold a {type_of_value(value).id} under TypeConversionMode None"
            )
            raise InputError(message, code="variable-value")
        environment.variables.write(variable, value)
        if value is None and variable.type:
            environment.note(
                f'"{environment.task.name}" got NULL for {name}, which is {NULL_DATE:%F}'
            )


def _with_statement(
    error: InputError, batch: str, source: SourcedText, environment: TaskEnvironment
) -> InputError:
    """The error with the line at fault, or else the first, unless a secret may stand in it."""
    if source.value.is_masked and not source.files:
        return error
    lines = environment.package.masker.text(batch).splitlines()
    at = error.line if isinstance(error, SqlError) and error.line and not error.procedure else 1
    line = next((line.strip() for line in lines[at - 1 :] if line.strip()), "")
    return error.amended(message=f"{error.message}\n    {clip(line, 100)}")
