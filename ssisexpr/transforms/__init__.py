"""SSIS's data-flow transformations: frames in, frames out; no files, no XML."""

from typing import TYPE_CHECKING

from ..lazy import lazy_names

if TYPE_CHECKING:
    from .aggregate import Aggregate as Aggregate
    from .aggregate import Aggregation as Aggregation
    from .derive import CopyColumn as CopyColumn
    from .derive import DataConversion as DataConversion
    from .derive import DerivedColumn as DerivedColumn
    from .dimension import SlowlyChangingDimension as SlowlyChangingDimension
    from .keys import Comparison as Comparison
    from .keys import Key as Key
    from .lookup import Lookup as Lookup
    from .merge import Merge as Merge
    from .merge_join import MergeJoin as MergeJoin
    from .outputs import OutputFrames as OutputFrames
    from .pivot import Pivot as Pivot
    from .sort import Sort as Sort
    from .split import ConditionalSplit as ConditionalSplit
    from .union import union_all as union_all
    from .unpivot import Unpivot as Unpivot

_HOMES = {
    "Aggregate": "aggregate",
    "Aggregation": "aggregate",
    "Comparison": "keys",
    "ConditionalSplit": "split",
    "CopyColumn": "derive",
    "DataConversion": "derive",
    "DerivedColumn": "derive",
    "Key": "keys",
    "Lookup": "lookup",
    "Merge": "merge",
    "MergeJoin": "merge_join",
    "OutputFrames": "outputs",
    "Pivot": "pivot",
    "SlowlyChangingDimension": "dimension",
    "Sort": "sort",
    "Unpivot": "unpivot",
    "union_all": "union",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
