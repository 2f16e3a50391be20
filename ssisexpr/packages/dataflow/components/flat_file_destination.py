"""Flat File Destination: rows as text, laid out as a connection manager says."""

from dataclasses import replace
from typing import Self

from ....dataclass import dataclass
from ...resources.datasets.flat_file import TextFile, TextOutput
from .base.algebra import Store
from .base.description import Description
from .base.destinations import Destination, plain_write
from .base.saved import SavedComponent


@dataclass(frozen=True)
class FlatFileDestination(Destination):
    file: TextOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        file = TextFile.of(saved.connection(), saved.package.saved.is_old)
        write = plain_write(saved, file)
        overwrites = saved.flag("Overwrite") or not saved.setting("Overwrite")
        output = TextOutput(
            file.connection,
            file.path,
            file.is_old,
            {column.name: column.type for column in write.columns},
            saved.value("Header"),
            overwrites,
            saved.flag("EscapeQualifier"),
            saved.locale,
        )
        return cls(replace(write, dataset=output), output)

    def describe(self) -> Description:
        settings = {"an existing file": "is replaced" if self.file.overwrites else "is appended to"}
        if header := self.file.header.shown:
            settings["header"] = header
        return Description(write=self.write, settings=settings, operation=Store({}))
