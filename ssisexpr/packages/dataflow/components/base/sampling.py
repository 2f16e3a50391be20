"""What Percentage Sampling and Row Sampling share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .....errors import UnsupportedError
from ....dtsx.flow_model import Port
from ....resources.environment import Environment
from .saved import SavedComponent


@dataclass(frozen=True)
class Sample:
    name: str
    size: int  # a percentage or a number of rows
    seed: int
    selected: Port
    unselected: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Sample:
        outputs = {saved.flag("Selected", output): output for output in saved.outputs}
        if len(outputs) != 2:
            raise UnsupportedError("it does not have one selected and one unselected output")
        if (size := saved.number("SamplingValue", default=-1)) < 0:
            saved.refuse(f"it has SamplingValue {saved.setting('SamplingValue')}")
        return cls(saved.name, size, saved.number("SamplingSeed"), outputs[True], outputs[False])

    def generator(self, environment: Environment) -> np.random.Generator:
        """A seed of 0 is the clock to SSIS. Here it is a seed like any other, so runs repeat."""
        environment.note(f'"{self.name}" takes the same sample on every run; SSIS takes other rows')
        return np.random.default_rng(abs(self.seed))
