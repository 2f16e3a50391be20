"""Percentage Sampling: each row is selected with one chance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base.description import Description
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted
from .base.sampling import Sample
from .base.saved import SavedComponent


@dataclass(frozen=True)
class PercentageSampling(ComponentKind):
    sample: Sample

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls(Sample.read(saved))

    def describe(self) -> Description:
        return Description(
            settings={"sample": f"{self.sample.size}%", "seed": str(self.sample.seed)}
        )

    def start(self, environment: Environment) -> Operator:
        return _Sampling(self.sample, environment)


class _Sampling(Operator):
    def __init__(self, sample: Sample, environment: Environment) -> None:
        self._sample, self._generator = sample, sample.generator(environment)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        is_selected = 100 * self._generator.random(len(rows)) < self._sample.size
        yield self._sample.selected, rows.filter(is_selected)
        yield self._sample.unselected, rows.filter(~is_selected)
