"""Row Sampling: selects exactly so many rows, or all if there are fewer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from ....connectors.names import counted
from ....transforms.batches import Spool
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base.description import Description, origins_of
from .base.kind import ComponentKind, Operator
from .base.rows import Copy, Emitted, copied, held, key
from .base.sampling import Sample
from .base.saved import SavedComponent


@dataclass(frozen=True)
class RowSampling(ComponentKind):
    sample: Sample
    copies: Mapping[Port, tuple[Copy, ...]]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        copies = {
            port: saved.copies(port.columns, "InputColumnLineageID") for port in saved.outputs
        }
        return cls(Sample.read(saved), copies)

    @property
    def every_copy(self) -> list[Copy]:
        return [copy for copies in self.copies.values() for copy in copies]

    def describe(self) -> Description:
        settings = {"sample": counted(self.sample.size, "row"), "seed": str(self.sample.seed)}
        return Description(origins_of(self.every_copy), settings=settings)

    def start(self, environment: Environment) -> Operator:
        return _Sampling(self, environment)


class _Sampling(Operator):
    """The rows wait on disk until their number is known."""

    def __init__(self, kind: RowSampling, environment: Environment) -> None:
        self._kind, self._generator = kind, kind.sample.generator(environment)
        self._wanted = list(dict.fromkeys(key(copy.source) for copy in kind.every_copy))
        self._spool = Spool()
        self._count = 0

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._spool.write(held(self._wanted, rows))
        self._count += len(rows)
        return ()

    def finish(self) -> Emitted:
        sample, start = self._kind.sample, 0
        chosen = self._generator.choice(self._count, min(sample.size, self._count), replace=False)
        is_chosen = np.zeros(self._count, bool)
        is_chosen[chosen] = True
        for rows in self._spool:
            mask = is_chosen[start : start + len(rows)]
            start += len(rows)
            for output, kept in ((sample.selected, mask), (sample.unselected, ~mask)):
                yield output, copied(self._kind.copies[output], rows.filter(kept))

    def close(self) -> None:
        self._spool.close()
