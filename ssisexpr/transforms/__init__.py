"""SSIS's data-flow transformations: frames in, frames out; no files, no XML."""

from .aggregate import Aggregate, Aggregation
from .derive import CopyColumn, DataConversion, DerivedColumn
from .dimension import SlowlyChangingDimension
from .keys import Comparison, Key
from .lookup import Lookup
from .merge import Merge
from .merge_join import MergeJoin
from .outputs import OutputFrames
from .pivot import Pivot
from .sort import Sort
from .split import ConditionalSplit
from .union import union_all
from .unpivot import Unpivot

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
    "OutputFrames",
    "Pivot",
    "SlowlyChangingDimension",
    "Sort",
    "Unpivot",
    "union_all",
]
