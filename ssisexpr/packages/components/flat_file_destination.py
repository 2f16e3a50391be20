"""Flat File Destination: rows as text, laid out as a connection manager says."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from ..datasets.flat_file import TextFile
from ..environment.environment import Environment
from .base.description import Description, Write
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .base.writing import Writing, plain_write


@dataclass(frozen=True)
class FlatFileDestination(ComponentKind):
    write: Write
    overwrites: bool

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        file = TextFile.of(saved.connection(), saved.package.saved.is_old)
        file = replace(file, header=saved.value("Header"), locale=saved.locale)
        overwrites = saved.flag("Overwrite") or not saved.setting("Overwrite")
        return cls(plain_write(saved, file), overwrites)

    def describe(self) -> Description:
        settings = {"an existing file": "is replaced" if self.overwrites else "is added to"}
        return Description(write=self.write, settings=settings)

    def start(self, environment: Environment) -> Operator:
        return Writing(self.write, environment)
