"""SSIS's data-flow transformations: frames in, frames out; no files, no XML."""

from .aggregate import Aggregate, Aggregation
from .derive import CopyColumn, DataConversion, DerivedColumn
from .keys import Comparison, Key
from .lookup import Lookup
from .merge import Merge, MergeJoin
from .outputs import Outputs
from .sort import Sort
from .split import ConditionalSplit
from .union import union_all

__all__ = [
    "Aggregate",
    "Aggregation",
    "Comparison",
    "ConditionalSplit",
    "CopyColumn",
    "DataConversion",
    "DerivedColumn",
    "Key",
    "Lookup",
    "Merge",
    "MergeJoin",
    "Outputs",
    "Sort",
    "union_all",
]
