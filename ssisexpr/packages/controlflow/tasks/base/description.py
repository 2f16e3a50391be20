"""What a task or a container does, as far as can be said without running it.

Dry runs, refusals, checks, lineage and pictures read only this.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any, NamedTuple

from .....dataclass import dataclass
from .....dtypes import SsisType
from ....dataflow.plan import Plan
from ....dtsx.model import ExpressionLocation
from ....resources.databases.servers import Servers
from ....resources.databases.sessions import TableName
from ....resources.datasets.dataset import Dataset
from ....resources.files.file_system import Access
from ....scripting.saved_script import SavedScript
from ....variables.store import ConnectionManager, PropertyValue


@dataclass(frozen=True)
class SqlStatement:
    """SQL that a task sends. It may hold several batches."""

    connection: ConnectionManager | None
    sql: PropertyValue  # a procedure's bare name is made into a call
    is_in_file: bool = False  # if so, `sql` is the path of that file
    # Each marker, as `?0` or `@name`, with its variable and whether it is an output
    parameters: tuple[tuple[str, str, bool], ...] = ()
    results: tuple[tuple[str, str], ...] = ()  # a column's name or position, and its variable


@dataclass(frozen=True)
class FileUse:
    """A file or a folder that a task touches, other than as rows."""

    path: PropertyValue
    access: Access
    is_folder: bool = False
    pattern: PropertyValue | None = None  # of the files that a loop lists
    recurses: bool = False  # whether it lists subfolders too


@dataclass(frozen=True)
class PackageCall:
    """A child package."""

    name: PropertyValue  # of a file of the project, or else a path
    in_project: bool
    parameters: Mapping[str, str]  # each of the child's, with the variable that gives its value


class ProgramCall(NamedTuple):
    """What an Execute Process Task starts."""

    executable: PropertyValue
    arguments: PropertyValue
    folder: PropertyValue


@dataclass(frozen=True)
class SavedTable:
    """The columns that a package saved for a table."""

    connection: ConnectionManager
    name: TableName  # empty for the result of a query
    columns: Mapping[str, SsisType]
    is_whole: bool  # or else the table has further columns
    query: str = ""


@dataclass(frozen=True)
class ScriptCode:
    """The file of a script that its author wrote."""

    language: str
    source: str  # with its secrets masked; empty if the package holds only compiled code


@dataclass(frozen=True)
class TaskDescription:
    """Variables go by their full names, or by what was saved for one that does not exist."""

    settings: Mapping[str, str] = field(default_factory=dict)  # in users' words, secrets masked
    connections: tuple[ConnectionManager, ...] = ()
    statements: tuple[SqlStatement, ...] = ()
    reads: tuple[Dataset, ...] = ()
    writes: tuple[Dataset, ...] = ()
    saved_tables: tuple[SavedTable, ...] = ()
    files: tuple[FileUse, ...] = ()
    call: PackageCall | None = None
    plan: Plan | None = None  # a data flow's; it has the details of `reads` and `writes`
    # Those that it evaluates, other than property expressions
    expressions: tuple[ExpressionLocation, ...] = ()
    uses: tuple[str, ...] = ()  # the variables that its settings name and that it reads
    assigns: tuple[str, ...] = ()
    code: ScriptCode | None = None
    needs_replacement: bool = False  # unless the user allows its `script`, or maps its `program`
    script: SavedScript | None = field(default=None, repr=False)
    program: ProgramCall | None = None
    sends_mail: bool = False
    # Variables, each with a function that raises if the task would refuse that variable's value
    value_checks: tuple[tuple[str, Callable[[Any], None]], ...] = field(default=(), compare=False)
    # It raises if the task cannot run on the database that stands for its connection.
    check_servers: Callable[[Servers], None] | None = field(default=None, compare=False)
