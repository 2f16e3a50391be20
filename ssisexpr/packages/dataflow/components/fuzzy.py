"""Fuzzy Lookup and Fuzzy Grouping, whose scores are not public and so cannot be given."""

from typing import Self

from ....options import Option
from ...dtsx.kinds import title_of
from .base.saved import SavedComponent
from .python_replacement import PythonReplacement


class FuzzyMatching(PythonReplacement):
    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        saved.refuse(
            f"it is a {title_of(saved.component.kind)}, and SSIS's scoring algorithm is not public",
            f"a Python function in {Option('scripts')} can replace it",
        )
        return super().read(saved)
