"""A task's text, which is typed in, or held by a variable or a file."""

from __future__ import annotations

from dataclasses import dataclass

from .....connectors import read_text
from ....resources.environment import Environment
from ....resources.files.file_system import Access
from ....variables.store import ConnectionManager, PropertyValue
from .description import FileUse
from .saved import SavedTask


@dataclass(frozen=True)
class SourcedText:
    value: PropertyValue  # the text, or the path of its file
    uses: tuple[str, ...] = ()
    connections: tuple[ConnectionManager, ...] = ()  # of its file

    @classmethod
    def read(cls, saved: SavedTask, source: str, value: PropertyValue) -> SourcedText:
        """`value` is the text, or the name of the `source` that holds it."""
        saved.need(value)
        if source == "Variable":
            name = saved.variable_name(value.text)
            return cls(saved.variable(name), uses=(name,))
        if source == "FileConnection" and (file := saved.connection(value.text, "file")):
            return cls(saved.path_of(file), connections=(file,))
        return cls(value)

    @property
    def files(self) -> tuple[FileUse, ...]:
        return (FileUse(self.value, Access.READ),) if self.connections else ()

    @property
    def shown(self) -> str:
        return f"the text of {self.value.shown}" if self.connections else self.value.shown

    def text(self, environment: Environment) -> str:
        if not self.connections:
            return self.value.text
        return read_text(environment.path(self.value.text, Access.READ))
