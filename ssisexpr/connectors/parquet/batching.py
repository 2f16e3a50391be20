"""Batches of a Parquet file, sized by their decoded bytes.

A dictionary or a shared prefix stores repeated text once, so a tiny file can hold gigabytes. It is
read in steps that are safe even if every value is the longest, and small steps are coalesced.
"""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...limits import MIB
from ..formatting import is_bytes, is_text

_BATCH_ROWS = 32_768
_BATCH_BYTES = 8 * MIB
_STEP_ROWS = 4096
_STEP_BYTES = 32 * MIB
_LARGE_GROUP_BYTES = 128 * MIB
_FIXED_BYTES = 16  # at most, for a number or a text's offset
_LONG_PREFIXED_TEXT = 64 * 1024  # its true length cannot be known without reading it


def safe_steps(open_file: Callable[..., pq.ParquetFile]) -> Iterator[tuple[int, int]]:
    """Each row group, with a number of its rows that can be decoded at once."""
    metadata = open_file().metadata
    leaves = [metadata.schema.column(at) for at in range(metadata.num_columns)]
    texts = [at for at, leaf in enumerate(leaves) if leaf.physical_type == "BYTE_ARRAY"]
    encoded = open_file(read_dictionary=texts, arrow_extensions_enabled=False)
    for at in range(metadata.num_row_groups):
        group = metadata.row_group(at)
        size = 1
        for number, leaf in enumerate(leaves):
            chunk = group.column(number)
            longest = max(leaf.length, 0)
            if number in texts and "DELTA_BYTE_ARRAY" in chunk.encodings:
                longest = min(chunk.total_uncompressed_size, _LONG_PREFIXED_TEXT)
            elif number in texts and any("DICTIONARY" in each for each in chunk.encodings):
                longest = _longest_entry(encoded, at, number, chunk)
            size += chunk.total_uncompressed_size + chunk.num_values * (longest + _FIXED_BYTES)
        # A large group's bytes may all lie in a few of its rows.
        most = _STEP_ROWS if group.total_byte_size > _LARGE_GROUP_BYTES else _BATCH_ROWS
        yield at, max(1, min(most, _STEP_BYTES * group.num_rows // size))


def _longest_entry(
    encoded: pq.ParquetFile, group: int, leaf: int, chunk: pq.ColumnChunkMetaData
) -> int:
    """The whole dictionary comes with the first value that is not NULL."""
    for batch in encoded.reader.iter_batches(_STEP_ROWS, [group], [leaf], use_threads=False):
        for values in leaf_arrays(batch.column(0)):
            if not pa.types.is_dictionary(values.type):  # such as a decimal
                return min(int(chunk.total_uncompressed_size), _LONG_PREFIXED_TEXT)
            if len(values.dictionary):
                return int(pc.max(pc.binary_length(values.dictionary)).as_py())
    return 0


def leaf_arrays(column: pa.Array) -> list[pa.Array]:
    """The column itself, or the arrays inside its lists, maps and structs."""
    if isinstance(column.type, pa.BaseExtensionType):
        return leaf_arrays(column.storage)
    if pa.types.is_struct(column.type):
        return [leaf for child in column.flatten() for leaf in leaf_arrays(child)]
    return leaf_arrays(column.values) if pa.types.is_nested(column.type) else [column]


def coalesced(steps: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The steps through one row group, which share their dictionaries, as fewer batches."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for step in steps:
        waiting.append(step)
        rows += step.num_rows
        size += sum(map(_decoded_bytes, step.columns))
        if rows >= _BATCH_ROWS or size >= max(_BATCH_BYTES, step.num_columns * 16 * 1024):
            yield _joined(waiting)
            waiting, rows, size = [], 0, 0
    if waiting:
        yield _joined(waiting)


def _joined(steps: list[pa.RecordBatch]) -> pa.RecordBatch:
    return steps[0] if len(steps) == 1 else pa.concat_batches(steps)


def _decoded_bytes(column: pa.Array) -> int:
    """A dictionary counts as its values, which is what most outputs make of it."""
    size: int = column.get_total_buffer_size()
    for leaf in leaf_arrays(column):
        if pa.types.is_dictionary(leaf.type) and (
            is_text(leaf.type) or is_bytes(leaf.type.value_type)
        ):
            size += pc.sum(pc.binary_length(leaf.dictionary).take(leaf.indices)).as_py() or 0
    return size
