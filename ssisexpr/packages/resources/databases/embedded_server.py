"""The embedded server as a package finds it: with the user's scripts, tables and saved columns."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import field
from functools import cached_property, partial
from pathlib import Path

from .... import tsql
from ....connectors import Notify
from ....dataclass import dataclass
from ....dtypes import SsisType
from ....errors import Error, UnsupportedError, UsageError
from ....options import INPUT, SQL_FILE, Option
from ....tsql import Field, ObjectName, SqlType, Use
from ....tsql.deployment.sqlcmd import Script, read_sqlcmd
from ....tsql.external import ExternalAccess
from ....tsql.types import is_opaque
from .sessions import TableTypes

Key = tuple[str, ...]


@dataclass
class _Saved:
    """What the packages of a run saved of one table."""

    columns: dict[str, Field] = field(default_factory=dict)  # by lower-case name
    is_whole: bool = False


class EmbeddedServer:
    """It is opened when it is first needed."""

    def __init__(
        self,
        given: tsql.Database | Path | None,
        note: Notify,
        *,
        now: dt.datetime | None,
        best_fit: bool,
        read_only: bool,
        is_trial: bool,  # if so, the run works on a copy
    ) -> None:
        self._given, self._note, self._is_trial = given, note, is_trial
        self._provisional: tsql.Transaction | None = None
        self.is_prepared = False  # whether the first task may have begun
        self._now, self._best_fit = now, best_fit
        self.is_new = given is None or (isinstance(given, Path) and not given.exists())
        self.is_open, self._is_read_only = False, read_only
        self._saved: dict[Key, _Saved] = {}
        self._results: dict[Key, dict[str, Field]] = {}  # of the queries that read each table
        self._seen: set[Key] = set()  # tables that have existed, and so are not assumed again
        self._unavailable: dict[Key, str] = {}  # why the schema could not create each
        self._inspections: dict[tuple[str, str], tsql.Inspection] = {}

    @property
    def is_kept(self) -> bool:
        """Whether its tables outlast the run."""
        return self._given is not None

    @property
    def file(self) -> Path | None:
        """Where its tables are kept as they change."""
        if self._is_trial:
            return None
        return self._given.path if isinstance(self._given, tsql.Database) else self._given

    @cached_property
    def database(self) -> tsql.Database:
        database = self._own_database()
        self.is_open = True
        if not (self.is_prepared or self.is_new or self._is_trial or self._is_read_only):
            self._provisional = database.provisionally()
        return database

    def _open(self, file: Path | None) -> tsql.Database:
        return tsql.Database(
            file, now=self._now, best_fit=self._best_fit, read_only=self._is_read_only
        )

    def _own_database(self) -> tsql.Database:
        given = self._given
        if isinstance(given, tsql.Database):
            return given.copy() if self._is_trial else given
        if not self._is_trial or self.is_new:
            return self._open(None if self._is_trial else given)
        with tsql.Database(
            given, now=self._now, best_fit=self._best_fit, read_only=True
        ) as original:
            return original.copy()

    def keep_preparation(self) -> None:
        """Until this, closing undoes what the user's scripts and rows have done."""
        if self._provisional:
            self._provisional.commit()
        self.is_prepared, self._provisional = True, None

    @cached_property
    def own_session(self) -> tsql.Session:
        """For our own work, which is not the package's."""
        session = self.database.session()
        session.ignore_reads()
        return session

    def close(self) -> None:
        """The caller's own database stays open. A file that no task came to use is deleted."""
        if not self.is_open:
            return
        if self._provisional:
            self._provisional.rollback()
        if self.database is not self._given:
            self.database.close()
            if self.is_new and not self.is_prepared and self.file:
                self.file.unlink(missing_ok=True)

    def session(self, database: str) -> tsql.Session:
        self.database.create_database(database)
        session = self.database.session(database)
        session.on_missing = partial(self._supply, session)
        return session

    def run_script(
        self,
        file: Path,
        database: str,
        is_named: Callable[[str], bool],
        access: ExternalAccess | None,
    ) -> None:
        """Run one of the user's. `is_named` says whether the package names a database."""

        def supply(name: ObjectName, use: Use) -> None:
            if not name.schema and is_named(name.database):
                self.database.create_database(name.database)

        script = read_sqlcmd(file, database)
        for note in script.notes:
            self._note(note)
        self.database.create_database(database)
        session = self.database.session(database)
        session.on_missing = supply
        session.allow(access)
        try:
            session.run(script.text)
        except Error as error:
            raise script.placed(error) from None
        finally:
            session.close()

    def apply_schema(
        self,
        scripts: Sequence[Script],
        access: ExternalAccess | None = None,
        *,
        accepts: bool = False,
        seconds: float | None = None,
    ) -> None:
        """Make the databases hold what the scripts define. What is passed over gets a note."""
        with closing(self.database.session()) as session, self.database.deadline(seconds):
            session.allow(access)
            notes, self._unavailable = session.deploy(scripts, accepts=accepts, seconds=seconds)
        for note in notes:
            self._note(note)

    # What exists, and what could be made

    @property
    def is_empty(self) -> bool:
        return self.is_new and not self.is_open

    def holds(self, name: ObjectName) -> bool:
        """Whether a table, a view or a procedure of that name exists."""
        return not self.is_empty and self.own_session.exists(name)

    def inspect(self, sql: str, database: str) -> tsql.Inspection:
        """What a text would do, with the procedures and views that exist when it is first asked."""
        if (key := (sql, database)) not in self._inspections:
            if len(self._inspections) > 1000:  # a loop can compute any number of texts
                self._inspections.clear()
            if self.is_empty or database.lower() not in map(str.lower, self.database.databases()):
                self._inspections[key] = tsql.inspect(sql, database)
            else:
                session = self.database.session(database)
                self._inspections[key] = session.inspect(sql)
                session.close()
        return self._inspections[key]

    def preview(self) -> tsql.Preview:
        """The caller closes it."""
        if not self.is_empty:
            return self.own_session.preview()
        with tsql.Database(now=self._now, best_fit=self._best_fit) as empty:
            return empty.session().preview()

    def learn(self, name: ObjectName, columns: Mapping[str, SsisType], *, is_whole: bool) -> None:
        """Remember a table's saved columns. Those of the whole table come first."""
        saved = self._saved.setdefault(name.key, _Saved())
        if is_whole and not saved.is_whole:
            saved.columns, saved.is_whole = _fields(columns), True
        elif is_whole == saved.is_whole and not saved.columns.keys() >= set(
            map(str.lower, columns)
        ):
            saved.columns |= _fields(columns) | saved.columns

    def learn_result(self, name: ObjectName, columns: Mapping[str, SsisType]) -> None:
        """Remember the columns of a query that reads a table, which may be the table's own."""
        self._results[name.key] = _fields(columns) | self._results.get(name.key, {})

    def saved_columns(self, name: ObjectName) -> list[Field]:
        """All of a table's columns, or none."""
        saved = self._saved.get(name.key)
        return list(saved.columns.values()) if saved and saved.is_whole else []

    def saved_type(self, name: ObjectName, column: str) -> SqlType | None:
        known = self._results.get(name.key, {}) | self._saved.get(name.key, _Saved()).columns
        return found.type if (found := known.get(column.lower())) else None

    def lacks(self, name: ObjectName, use: Use) -> Error | None:
        """Why an object that does not exist cannot be used so, if it cannot."""
        if use in (Use.CREATE, Use.DROP, Use.DATABASE) or not name.name:
            return None
        if why := self._unavailable.get(name.key):
            return UnsupportedError(f"{name} cannot be used: {why}", code="unsupported-sql")
        script, init = (Option(each, {name.database: SQL_FILE}) for each in ("schema", "init"))
        if name.database.lower() != "master" and self.holds(name._replace(database="master")):
            message = f"{name} does not exist, but the master database has an object of that name"
            hint = f"a script with no USE statement runs in master; give {script} or {init}"
            return UsageError(message, code="missing-table", hint=hint)
        if use is Use.CALL:
            message = f"nothing defines the procedure or function {name}"
            hint = f"give {script}, or {Option('init')} for a script that must run every time"
            return UsageError(message, code="missing-procedure", hint=hint)
        if use in (Use.INSERT, Use.EMPTY) and self.saved_columns(name):
            return None
        if use is Use.READ:
            message = f"the table {name} is read, but nothing has created it"
            hint = f"give {Option('tables', {name: INPUT})}, or {script}"
        else:
            message, hint = f"nothing defines the table {name}", f"give {script}"
        return UsageError(message, code="missing-table", hint=hint)

    def remember_tables(self) -> None:
        self._seen.update(name.key for name in self.database.tables())

    def _supply(self, session: tsql.Session, name: ObjectName, use: Use) -> None:
        """Make what the package takes to exist, or refuse. What it has dropped stays missing."""
        if not name.name:
            session.create_schema(name)
        elif name.key in self._seen:
            return
        elif error := self.lacks(name, use):
            raise error
        elif use is Use.DROP:
            self._note(f"{name} is assumed to have existed before it was dropped")
            session.assume_table(name, [Field("unknown", SqlType.parse("int"))])
        else:
            session.assume_table(name, self.saved_columns(name))
        self._seen.add(name.key)


def table_types(fields: list[Field] | None) -> TableTypes | None:
    if fields is None:
        return None
    known = (each for each in fields if not is_opaque(each.type.name))
    return TableTypes({each.name: each.type.to_ssis() for each in known}, is_embedded=True)


def _fields(columns: Mapping[str, SsisType]) -> dict[str, Field]:
    return {name.lower(): Field(name, SqlType.from_ssis(of)) for name, of in columns.items()}
