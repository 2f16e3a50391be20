"""INT96, in which Spark, Hive and Data Factory store times: any year, to the nanosecond.

pyarrow gives nanoseconds, which wrap outside 1677 to 2262, or microseconds, which drop a seventh
digit. So such a column is read both ways, and gets the type that keeps all of its values.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...dtypes.times import from_ticks, is_exact, time_key, to_exact
from ...errors import RefusalError
from .batching import leaf_arrays


def leaves_by_column(file: pq.ParquetFile) -> dict[int, list[int]]:
    """For the position of each column that holds INT96 times, those of its leaves."""
    kinds = [leaf.physical_type for leaf in file.schema]
    if "INT96" not in kinds:
        return {}
    numbers = iter(range(len(kinds)))
    leaves = [[next(numbers) for _ in leaf_arrays(pa.nulls(0, t))] for t in file.schema_arrow.types]
    return {at: own for at, own in enumerate(leaves) if any(kinds[n] == "INT96" for n in own)}


def type_for(name: str, pairs: Iterable[tuple[pa.Array, pa.Array]]) -> pa.DataType | None:
    """For a column in nanoseconds and in microseconds; None if the first loses nothing."""
    wraps = has_ticks = has_nanoseconds = False
    for fine, coarse in pairs:
        for counts, rest in _remainders(fine, coarse):
            wraps |= bool((abs(counts) >= 2**63 // 1000).any())
            has_ticks |= bool(rest.any())
            has_nanoseconds |= bool((rest % 100).any())
    if not wraps:
        return None
    if not has_ticks:
        return coarse.type
    if has_nanoseconds or pa.types.is_nested(coarse.type):
        message = f"{name} has times outside 1677 to 2262, and also times finer than a microsecond"
        raise RefusalError(
            message, code="misfit", hint="save the file with its times in microseconds"
        )
    return to_exact(coarse[:0]).type


def restored(fine: pa.Array, coarse: pa.Array, kind: pa.DataType) -> pa.Array:
    """The column in the type that `type_for` gave."""
    if not is_exact(kind):
        return coarse
    [(_, rest)] = _remainders(fine, coarse)
    return from_ticks(pc.add(time_key(coarse), pa.array(rest // 100)), kind.ssis_type)


def _remainders(fine: pa.Array, coarse: pa.Array) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Microseconds, and the nanoseconds past them. Both sides of the difference wrap alike."""
    for leaves in zip(leaf_arrays(fine), leaf_arrays(coarse), strict=True):
        if leaves[0].type != leaves[1].type:
            nano, micro = (each.view(pa.int64()).fill_null(0).to_numpy() for each in leaves)
            yield micro, nano - micro * 1000
