"""Cache Transform: fills a cache for later lookups, and passes its rows on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from ..datasets.held import Cache
from ..dtsx.flow_model import Port
from ..environment.environment import Environment
from .base.description import Description, Write
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .base.writing import Writing, named_write, plain_write


@dataclass(frozen=True)
class CacheTransform(ComponentKind):
    write: Write
    outputs: tuple[Port, ...]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        cache = Cache(saved.connection(), saved.flag("TreatDuplicateKeysAsError"))
        named = [
            (saved.arriving(saved.input, used), name)
            for used in saved.input.columns
            if (name := saved.setting("CacheColumnName", used))
        ]
        write = named_write(saved, cache, named) if named else plain_write(saved, cache)
        return cls(write, saved.outputs)

    def describe(self) -> Description:
        return Description(write=self.write, copies_rows=True)

    def start(self, environment: Environment) -> Operator:
        return Writing(self.write, environment, self.outputs)
