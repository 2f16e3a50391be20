"""A third-party destination. Its rows go where the user says, in the flow's own types."""

from dataclasses import replace
from typing import Self

from .base.algebra import Store
from .base.description import Description
from .base.destinations import Destination, plain_write
from .base.saved import SavedComponent
from .base.saved_datasets import saved_dataset


class ThirdPartyDestination(Destination):
    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls(replace(plain_write(saved, saved_dataset(saved)), is_third_party=True))

    def describe(self) -> Description:
        return Description(write=self.write, operation=Store({}))
