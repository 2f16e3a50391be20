"""Raw File Source and Destination, which hand rows from one flow to a later one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from ...resources.datasets.raw_file import WRITE_OPTIONS, RawFile
from ...resources.environment import Environment
from ...variables.store import PropertyValue
from .base.description import Description, Write
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .base.writing import Writing, plain_write
from .table_source import TableSource


class RawFileSource(TableSource):
    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls.of(saved, RawFile(None, _path(saved)))


@dataclass(frozen=True)
class RawFileDestination(ComponentKind):
    write: Write
    write_option: str

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        option = saved.choice("WriteOption", WRITE_OPTIONS)
        return cls(plain_write(saved, RawFile(None, _path(saved), option)), option)

    def describe(self) -> Description:
        return Description(write=self.write, settings={"write option": self.write_option})

    def start(self, environment: Environment) -> Operator:
        return Writing(self.write, environment)


def _path(saved: SavedComponent) -> PropertyValue:
    if saved.number("AccessMode") == 1:
        return saved.variable(saved.setting("FileNameVariable"))
    return saved.value("FileName")
