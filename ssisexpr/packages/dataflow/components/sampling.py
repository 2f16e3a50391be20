"""Percentage Sampling and Row Sampling, which divide rows between two outputs at random."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Self

import numpy as np
import pyarrow as pa

from ....connectors.names import counted
from ....dataclass import dataclass
from ....errors import UnsupportedError
from ....transforms.batches import Spool
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base.description import Description, origins_of
from .base.kind import ComponentKind, Operator
from .base.rows import ColumnCopy, Emitted, copied, held, key
from .base.saved import SavedComponent


@dataclass(frozen=True)
class _Sampling(ComponentKind):
    name: str
    size: int  # a percentage or a number of rows
    seed: int
    selected: Port
    unselected: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        outputs = {saved.flag("Selected", output): output for output in saved.outputs}
        if len(outputs) != 2:
            raise UnsupportedError("it does not have one selected and one unselected output")
        if (size := saved.number("SamplingValue", default=-1)) < 0:
            saved.reject(f"it has SamplingValue {saved.setting('SamplingValue')}")
        return cls(saved.name, size, saved.number("SamplingSeed"), outputs[True], outputs[False])

    def generator(self, environment: Environment) -> np.random.Generator:
        """A seed of 0 is the clock to SSIS. Here it is a seed like any other, so runs repeat."""
        environment.note(
            f'"{self.name}" takes the same sample on every run; SSIS would choose different rows'
        )
        return np.random.default_rng(abs(self.seed))


class PercentageSampling(_Sampling):
    """Each row is selected with the same chance."""

    def describe(self) -> Description:
        return Description(settings={"sample": f"{self.size}%", "seed": str(self.seed)})

    def start(self, environment: Environment) -> Operator:
        return _PercentageSamplingOperator(self, environment)


class _PercentageSamplingOperator(Operator):
    def __init__(self, kind: PercentageSampling, environment: Environment) -> None:
        self._kind, self._generator = kind, kind.generator(environment)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        is_selected = 100 * self._generator.random(len(rows)) < self._kind.size
        yield self._kind.selected, rows.filter(is_selected)
        yield self._kind.unselected, rows.filter(~is_selected)


@dataclass(frozen=True)
class RowSampling(_Sampling):
    """Selects exactly so many rows, or all if there are fewer."""

    copies: Mapping[Port, tuple[ColumnCopy, ...]] = field(default_factory=dict)

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        copies = {
            port: saved.copies(port.columns, "InputColumnLineageID") for port in saved.outputs
        }
        return replace(super().read(saved), copies=copies)

    @property
    def every_copy(self) -> list[ColumnCopy]:
        return [copy for copies in self.copies.values() for copy in copies]

    def describe(self) -> Description:
        settings = {"sample": counted(self.size, "row"), "seed": str(self.seed)}
        return Description(origins_of(self.every_copy), settings=settings)

    def start(self, environment: Environment) -> Operator:
        return _RowSamplingOperator(self, environment)


class _RowSamplingOperator(Operator):
    """The rows wait on disk until their number is known."""

    def __init__(self, kind: RowSampling, environment: Environment) -> None:
        self._kind, self._generator = kind, kind.generator(environment)
        self._wanted = list(dict.fromkeys(key(copy.source) for copy in kind.every_copy))
        self._spool = Spool()
        self._count = 0

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._spool.write(held(self._wanted, rows))
        self._count += len(rows)
        return ()

    def finish(self) -> Emitted:
        kind, start = self._kind, 0
        chosen = self._generator.choice(self._count, min(kind.size, self._count), replace=False)
        is_chosen = np.zeros(self._count, bool)
        is_chosen[chosen] = True
        for rows in self._spool:
            mask = is_chosen[start : start + len(rows)]
            start += len(rows)
            for output, kept in ((kind.selected, mask), (kind.unselected, ~mask)):
                yield output, copied(kind.copies[output], rows.filter(kept))

    def close(self) -> None:
        self._spool.close()
