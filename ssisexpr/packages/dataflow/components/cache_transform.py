"""Cache Transform: fills a cache for later lookups, and passes its rows on."""

from typing import Self

import numpy as np
import pyarrow as pa

from ....connectors.names import counted
from ....dataclass import dataclass
from ....errors import InputError
from ....frames.arrow import ArrowFrame
from ....transforms.key_index import ReferenceIndex
from ...dtsx.flow_model import Port
from ...resources.datasets.held import Cache
from ...resources.environment import Environment
from .base.algebra import Store
from .base.description import Description, Write
from .base.destinations import DestinationOperator, named_write, plain_write
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted
from .base.saved import SavedComponent


@dataclass(frozen=True)
class CacheTransform(ComponentKind):
    write: Write
    index: tuple[str, ...]  # the cache's key; empty if that is not known
    refuses_duplicates: bool
    outputs: tuple[Port, ...]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        cache = Cache(saved.connection())
        named = [
            (saved.arriving(saved.input, used), name)
            for used in saved.input.columns
            if (name := saved.setting("CacheColumnName", used))
        ]
        write = named_write(saved, cache, named) if named else plain_write(saved, cache)
        is_mapped = set(cache.index) <= {column.name for column in write.columns}
        index = tuple(cache.index) if is_mapped else ()
        return cls(write, index, saved.flag("TreatDuplicateKeysAsError"), saved.outputs)

    def describe(self) -> Description:
        return Description(write=self.write, copies_rows=True, operation=Store({}, self.index))

    def start(self, environment: Environment) -> Operator:
        return _CacheOperator(self, environment)


class _CacheOperator(DestinationOperator):
    """The cache gets the first row of each key, and the output every row."""

    def __init__(self, kind: CacheTransform, environment: Environment) -> None:
        super().__init__(kind.write, environment)
        self._kind, self._held = kind, [self.schema.empty_table()]

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._held.append(self.mapped(rows))
        return [(output, rows) for output in self._kind.outputs]

    def finish(self) -> Emitted:
        rows = pa.concat_tables(self._held)
        if keys := {name: name for name in self._kind.index}:
            index = ReferenceIndex(frame := ArrowFrame(rows), keys, by_server=False, flags=0)
            if index.repeats and self._kind.refuses_duplicates:
                message = f"a duplicate key was found in {counted(index.repeats, 'row')}"
                hint = "it has TreatDuplicateKeysAsError"
                raise InputError(message, code="duplicate-key", hint=hint)
            rows = rows.filter(index.find(frame) == np.arange(len(rows)))
        self.sink.write(rows)
        return ()
