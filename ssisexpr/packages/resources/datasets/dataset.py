"""What every place outside a data flow has in common."""

from __future__ import annotations

from pathlib import Path, PureWindowsPath
from typing import ClassVar

import pyarrow as pa

from ....connectors import Address, Sink, Source, open_input
from ....connectors.flatfile.written import WrittenFile
from ....dataclass import dataclass
from ....errors import UnsupportedError, UsageError
from ...dtsx.project import Project
from ...variables.analysis import UnknownValueError
from ...variables.store import ConnectionManager, PropertyValue
from ..databases.sessions import TableName, TableTypes
from ..environment import Environment
from ..files.file_system import Access


@dataclass(frozen=True)
class Dataset:
    """Rows outside the flow. This base is a place that only third-party code can reach.

    Making one has no effect, and needs none of its values to be known.
    """

    connection: ConnectionManager | None
    is_file: ClassVar[bool] = False  # or else its connection is to a server
    has_own_format: ClassVar[bool] = False  # whether `create_own` can write what SSIS would

    @property
    def table(self) -> TableName:
        """The table or sheet, if all of one is meant."""
        return ()

    @property
    def shown_table(self) -> str:
        return ""

    @property
    def shown_query(self) -> str:
        return ""

    @property
    def shown_file(self) -> str:
        return ""

    @property
    def values(self) -> tuple[PropertyValue, ...]:
        """The settings that say where it is."""
        return ()

    def found_beside(self, project: Project) -> Path | None:
        """The file beside the package that would be read for it."""
        return None

    def refusal(self) -> UnsupportedError | None:
        """Why it cannot be read as the package says, so that its rows must be given."""
        return None

    def open(self, environment: Environment, given: Address | None) -> Source:
        """Its rows, or those of an INPUT that the user gave in its place."""
        if given is None:
            raise UnsupportedError("its rows can be read only by third-party code")
        return open_input(given, environment.given_reading, environment.note)

    def create(self, environment: Environment, schema: pa.Schema) -> Sink:
        """A sink that writes as the package says."""
        raise UnsupportedError("its rows can be written only by third-party code")

    def column_types(self, environment: Environment, url: str | None = None) -> TableTypes | None:
        """Those of its table as that is now, in its own database or in the one at `url`."""
        return None

    def create_in(self, url: str, environment: Environment, schema: pa.Schema) -> Sink:
        """The same in a database that the user gave in place of its connection's."""
        raise UsageError("it names no table", code="no-table", hint="add #table after the URL")

    def create_at(self, address: Address, environment: Environment, schema: pa.Schema) -> Sink:
        """A sink for an OUTPUT that the user gave in its place."""
        return environment.outputs.open(address, schema)

    def own_file_name(self, environment: Environment) -> str:
        return ""

    def create_own(self, path: str, environment: Environment, schema: pa.Schema) -> Sink:
        """A sink that writes SSIS's own bytes to a file that the user chose."""
        raise NotImplementedError

    def written_file(self, address: Address, environment: Environment) -> WrittenFile | None:
        """A file that SSIS wrote here, if it has that format. It is open until the flow ends."""
        return None


@dataclass(frozen=True)
class File(Dataset):
    path: PropertyValue  # on its author's machine
    is_file = True

    @property
    def shown_file(self) -> str:
        return PureWindowsPath(self.path.shown).name

    @property
    def values(self) -> tuple[PropertyValue, ...]:
        return (self.path,)

    def found_beside(self, project: Project) -> Path | None:
        return project.data_file(self.path.text)

    def paths_to_read(self) -> list[PropertyValue]:
        """The files that it stands for. A last name may be a pattern."""
        return [self.path]

    def write_refusal(self) -> UnsupportedError | None:
        """Why it cannot be written as the package says."""
        return None

    def saved_path(self, environment: Environment) -> str:
        """Where SSIS would read. A flow run by itself may fall back on the last saved path."""
        problem, project = self.path.problem, environment.package.project
        may_guess = environment.guesses_paths and isinstance(problem, UnknownValueError)
        if may_guess and problem and (found := self.found_beside(project)):
            environment.note(
                f"{problem.message}; so the file at the last saved path, {found.name}, is read"
            )
            return self.path.text
        return str(environment.use(self.path))

    def local_path(self, environment: Environment) -> Path:
        return environment.path(self.saved_path(environment), Access.READ)

    def open(self, environment: Environment, given: Address | None) -> Source:
        address = given or Address(str(self.local_path(environment)))
        return open_input(address, environment.reading_of(given), environment.note)


def path_to_write(environment: Environment, saved: str) -> tuple[Path, bool]:
    """Where a file is written, and whether it exists. What an earlier run left in the output
    folder does not count."""
    exists = environment.files.kind_of(saved, Access.WRITE) == "file"
    return environment.path(saved, Access.WRITE), exists
