"""All that the components of a running data flow can reach."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import field
from pathlib import Path
from typing import Any, ClassVar, Protocol

from ...connectors import Address, Outputs, ReadOptions, Sink
from ...dataclass import dataclass
from ...dtypes import SsisType
from ..dtsx.flow_model import Component
from ..dtsx.model import Task
from ..variables.loaded_package import LoadedPackage
from ..variables.store import ConnectionManager, PropertyValue, Variables
from .databases.servers import Databases
from .databases.sessions import DatabaseSession, TableTypes
from .events import Listener
from .files.file_system import Access, Files


class DestinationRouter(Protocol):
    """Where the user sends each destination's rows, in place of where the package does."""

    def open(
        self, component: Component, types: Mapping[str, SsisType], environment: Environment
    ) -> Sink:
        """`types` are those of the columns that are written."""

    def names(self, component: Component) -> bool:
        """Whether the user has said what becomes of this very destination's rows."""

    def column_types(self, component: Component, environment: Environment) -> TableTypes | None:
        """Those of the table that the rows go to, if they go to one that exists."""


@dataclass(frozen=True)
class Environment:
    """Running one flow and running a whole package differ in this, and not in their components."""

    task: Task
    variables: Variables
    files: Files
    databases: Databases
    find_replacement: Callable[[str], Callable[..., Any] | None]  # by a path in the package
    listener: Listener
    reading: ReadOptions  # for the files that the package itself names
    outputs: Outputs  # these commit together when the flow ends
    cleanup: ExitStack  # this closes when the flow ends
    # Rows that the user gave in place of a source's or a reference table's: a frame or an INPUT.
    sources: Mapping[str, Any] = field(default_factory=dict)
    given_reading: ReadOptions = field(default_factory=ReadOptions)  # for the user's INPUTs
    # If given, it takes the rows of every destination, which so writes nothing of its own.
    overrides: DestinationRouter | None = None
    # What one flow hands to a later one, such as a cache. It lasts for the run.
    held: dict[object, Any] = field(default_factory=dict)
    # Whether a file whose path cannot be computed is taken to be the one last saved
    guesses_paths: ClassVar[bool] = True

    @property
    def package(self) -> LoadedPackage:
        return self.variables.package

    def use(self, value: PropertyValue) -> Any:
        """A value that the run depends on, or the error that says why there is none."""
        return self.variables.use(value)

    def reading_of(self, given: Address | None) -> ReadOptions:
        """How to read the INPUT that the user gave, or if none was, the package's own file."""
        return self.given_reading if given else self.reading

    def path(self, saved: str, access: Access) -> Path:
        """The only way to a file."""
        return self.files.path(saved, access)

    def session(self, connection: ConnectionManager) -> DatabaseSession:
        """The only way to a database."""
        return self.databases.session(connection)

    def note(self, remark: str) -> None:
        self.listener.note(remark)
