"""Sorting what does not fit in memory. Importing this module loads DuckDB.

DuckDB orders the rows by keys of our own making. It gets the other columns as plain bits, since
it would change or refuse some of Arrow's types. It merges a fixed number of rows at a time, which
no setting changes, so rows too wide for that go to `merge_sort` instead.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from .. import limits
from ..errors import LimitError, ResourceError
from ..frames.arrow import decoded, large_type, whole
from .batches import using_temporary_files
from .merge_sort import merge_sorted

_INTEGERS = {1: pa.int8(), 2: pa.int16(), 4: pa.int32(), 8: pa.int64()}
_MERGED_ROWS = 122_880  # DuckDB merges so many at a time, in memory
_LOCKED_DOWN = {
    "allow_community_extensions": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "threads": 1,  # more would each want memory, and read the batches from other threads
}


class Sizes(NamedTuple):
    batch_rows: int
    key_bytes: int  # this and the next are means
    row_bytes: int


def sorted_on_disk(
    keyed: Iterable[tuple[pa.Array, pa.Table]],
    key_type: pa.DataType,
    schema: pa.Schema,
    sizes: Sizes,
) -> Iterator[tuple[pa.Array, pa.Table]]:
    """Batches of keys, which are bytes or integers, with their rows, in order. It is stable."""
    source = _Source(keyed, key_type, schema)
    is_wide = 2 * _MERGED_ROWS * (sizes.key_bytes + sizes.row_bytes) > limits.DUCKDB_SORT_BYTES
    try:
        with closing((_by_merging if is_wide else _by_duckdb)(source, sizes)) as batches:
            for batch in batches:
                pairs = zip(batch.columns[2:], schema.types, strict=True)
                rows = pa.table([_restored(bits, kind) for bits, kind in pairs], schema=schema)
                yield batch["key"], rows
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise source.failure or _explained(error) from None


def _by_merging(source: _Source, sizes: Sizes) -> Generator[pa.RecordBatch, None, None]:
    for rows in merge_sorted(source.batches(), limits.DUCKDB_SORT_BYTES):
        yield from rows.to_batches(sizes.batch_rows)


def _by_duckdb(source: _Source, sizes: Sizes) -> Generator[pa.RecordBatch, None, None]:
    with using_temporary_files():
        folder = TemporaryDirectory(prefix="ssisexpr-")  # which only its owner can open
    with folder, closing(_connect(folder.name)) as connection:
        yield from connection.from_arrow(source).order("key, place").arrow(sizes.batch_rows)


def _connect(folder: str) -> duckdb.DuckDBPyConnection:
    """A database that reaches no file outside `folder`, no extension and no network."""
    memory = limits.DUCKDB_SORT_BYTES
    connection = duckdb.connect(
        config={**_LOCKED_DOWN, "temp_directory": folder, "memory_limit": f"{memory}B"}
    )
    connection.execute(
        "SET arrow_large_buffer_size = true; SET enable_progress_bar = false;"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    return connection


class _Source:
    """The keys and rows as an Arrow stream. DuckDB would reword a `failure` in making them."""

    def __init__(
        self, keyed: Iterable[tuple[pa.Array, pa.Table]], key_type: pa.DataType, schema: pa.Schema
    ) -> None:
        self._keyed = keyed
        types = [_bits(pa.nulls(0, kind)).type for kind in schema.types]
        fields = {f"column{at}": kind for at, kind in enumerate(types)}
        self._schema = pa.schema({"key": key_type, "place": pa.int64(), **fields})
        self.failure: BaseException | None = None

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = pa.RecordBatchReader.from_batches(self._schema, self.batches())
        return reader.__arrow_c_stream__(requested_schema)

    def batches(self) -> Iterator[pa.RecordBatch]:
        done = 0
        try:
            for keys, rows in self._keyed:
                places = np.arange(done, done + len(rows))
                done += len(rows)
                bits = [_bits(column) for column in rows.columns]
                yield pa.record_batch([keys, places, *bits], schema=self._schema)
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            self.failure = error
            raise


def _bits(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column as Booleans, integers or bytes. DuckDB is trusted with what is nested."""
    column = decoded(column)
    values = whole(column.cast(large_type(column.type)))
    kind = values.type
    if isinstance(values, pa.ExtensionArray):
        return _bits(values.storage)
    if pa.types.is_null(kind):
        return values.cast(pa.bool_())
    if pa.types.is_boolean(kind) or pa.types.is_nested(kind):
        return values
    if kind in (pa.large_string(), pa.large_binary()):
        return values.view(pa.large_binary())
    if kind.byte_width in _INTEGERS:
        return values.view(_INTEGERS[kind.byte_width])
    return values.view(pa.binary(kind.byte_width)).cast(pa.large_binary())


def _restored(bits: pa.Array, kind: pa.DataType) -> pa.Array:
    """The column of type `kind` whose `_bits` these are."""
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, _restored(bits, kind.storage_type))
    if pa.types.is_dictionary(kind):
        return _restored(bits, large_type(kind.value_type)).dictionary_encode().cast(kind)
    if pa.types.is_null(kind):
        return pa.nulls(len(bits))
    if pa.types.is_boolean(kind) or pa.types.is_nested(kind):
        return bits.cast(kind)
    if large_type(kind) in (pa.large_string(), pa.large_binary()):
        return bits.view(large_type(kind)).cast(kind)
    is_integer = pa.types.is_integer(bits.type)
    return (bits if is_integer else bits.cast(pa.binary(kind.byte_width))).view(kind)


def _explained(error: Exception) -> Exception:
    cause = str(error).partition("\n")[0]
    if "Out of Memory" in cause:  # Arrow's stream passes on only the text of DuckDB's error
        message = f"the rows' keys are too large to sort on disk: {cause}"
        return LimitError(message, code="too-large", hint="sort by shorter values")
    hint = "check that TMPDIR is a folder with room for the rows"
    return ResourceError(f"cannot sort the rows on disk: {cause}", code="cannot-write", hint=hint)
