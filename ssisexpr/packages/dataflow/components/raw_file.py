"""Raw File Source and Destination, which hand rows from one flow to a later one."""

from typing import Self

from ....dataclass import dataclass
from ...resources.datasets.raw_file import WRITE_OPTIONS, RawFile
from ...variables.store import PropertyValue
from .base.algebra import Store
from .base.description import Description
from .base.destinations import Destination, plain_write
from .base.saved import SavedComponent
from .table_source import TableSource


class RawFileSource(TableSource):
    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls.of(saved, RawFile(None, _path(saved)))


@dataclass(frozen=True)
class RawFileDestination(Destination):
    write_option: str

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        option = saved.choice("WriteOption", WRITE_OPTIONS)
        return cls(plain_write(saved, RawFile(None, _path(saved), option)), option)

    def describe(self) -> Description:
        settings = {"write option": self.write_option}
        return Description(write=self.write, settings=settings, operation=Store({}))


def _path(saved: SavedComponent) -> PropertyValue:
    if saved.number("AccessMode") == 1:
        return saved.variable(saved.setting("FileNameVariable"))
    return saved.value("FileName")
