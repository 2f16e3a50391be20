"""What a Python replacement is given, to do the work of the task or component that it replaces."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...connectors.oserrors import naming_os_errors
from ...dtypes.times import plainest
from ...errors import UnsupportedError, UsageError, show
from ...frames.kinds import as_frame
from ...sqltext.batches import batch_texts
from ...sqltext.names import name_parts
from ..resources.databases.sessions import (
    DatabaseSession,
    LoadOptions,
    SqlArgument,
    WritableSession,
)
from ..resources.environment import Environment
from ..resources.files.file_system import Access
from ..variables.store import TaskVariables

Parameters = Sequence[Any] | Mapping[str, Any]
"""A value for each `?`, or for each `@name`."""


class ReplacementContext:
    """The `context` argument of a Python replacement.

    - `name` is the name of the replaced task or component, and `place` is its path in the package.
    - `variables` maps names such as `User::Count` to the values that the task sees, and you can
      assign to it. In a child package, it also has the variables of the calling packages.
    """

    def __init__(self, name: str, place: str, environment: Environment) -> None:
        self.name, self.place, self._environment = name, place, environment
        self.variables: MutableMapping[str, Any]
        self.variables = TaskVariables(environment.variables, environment.task)

    def path(self, saved: str, write: bool = False) -> Path:
        """Return the local file for `saved`, a path as the package would name it.

        The run's rules for files apply. Give `write=True` for a file that you will write, which
        also creates its folder.
        """
        path = self._environment.path(saved, Access.WRITE if write else Access.READ)
        if write:
            with naming_os_errors("write", saved):
                path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def connection(self, name: str) -> ReplacementSession:
        """Return the database session of the connection manager called `name`."""
        environment = self._environment
        if (manager := environment.variables.connection(name)).saved is None:
            names = ", ".join(each.name for each in environment.package.saved.connections)
            message = f"the package has no connection called {show(name)}"
            raise UsageError(message, code="unknown-component", hint=names and f"it has {names}")
        for value in manager.computed.values():
            environment.use(value)
        return ReplacementSession(environment.session(manager))

    def log(self, text: object) -> None:
        """Add a message to the report and the log."""
        self._environment.listener.message(str(text))


class ReplacementSession:
    """A connection manager's database session. In a single data flow, it can only query.

    `parameters` is a list with a value for each `?`, or a mapping with a value for each `@name`.
    """

    def __init__(self, session: DatabaseSession) -> None:
        self._session = session

    def query(self, sql: str, parameters: Parameters = ()) -> pa.Table:
        """Run SQL, and return its first result set as a pyarrow table."""
        if isinstance(self._session, WritableSession):
            rows = self._run(sql, parameters)
        else:
            pairs = [(a.name or str(at), a.value) for at, a in enumerate(_arguments(parameters))]
            with self._session.query(sql, pairs) as source:
                rows = source.read_all()
        if rows is None:
            raise UsageError("the SQL ran, but gave no result", code="no-result")
        return pa.table(list(map(plainest, rows.columns)), names=rows.column_names)

    def execute(self, sql: str, parameters: Parameters = ()) -> None:
        """Run SQL, and discard any rows that it returns."""
        self._run(sql, parameters)

    def load(self, name: str, rows: Any) -> None:
        """Append a data frame to the table `name`, matching columns by name. A missing table is
        created.
        """
        frame, session = as_frame(rows, exact=True), self._writable()
        table = pa.table([frame.column(each, exact=True) for each in frame.names], frame.names)
        session.ensure_table(name_parts(name), table.schema)
        load = session.load(name_parts(name), table.schema, LoadOptions())
        for error in load.send(table, skip_refused=False).refused.values():
            raise error

    def _run(self, sql: str, parameters: Parameters) -> pa.Table | None:
        first = None
        for batch in batch_texts(sql):
            done = self._writable().execute(batch, _arguments(parameters))
            if done.later_error:
                raise done.later_error
            first = done.rows if first is None else first
        return first

    def _writable(self) -> WritableSession:
        if not isinstance(self._session, WritableSession):
            hint = "run the whole package, with exec"
            raise UnsupportedError(
                "its function changes a database, "
                "which is not allowed when a single data flow is run",
                hint=hint,
            )
        return self._session


def _arguments(parameters: Parameters) -> list[SqlArgument]:
    if isinstance(parameters, Mapping):
        return [SqlArgument("@" + name.lstrip("@"), value) for name, value in parameters.items()]
    if isinstance(parameters, str | bytes):
        raise UsageError("the parameters must be a list or a mapping", code="parameter")
    return [SqlArgument("", value) for value in parameters]
