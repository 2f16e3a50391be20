"""Whatever holds the user's texts, as pieces of Arrow columns."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa

from ..errors import InputError, UsageError
from ..frames.kinds import as_frame, is_instance
from ._column import LAYOUTS, Column, pack

PIECE_BYTES = 1 << 19  # long enough to be worth a thread's waking, short enough to share out evenly

# An iterable of str or None; an Arrow, Polars or pandas column; an iterable of pyarrow arrays; or
# a table or stream of one column.
Texts = Any


class Piece(NamedTuple):
    """Rows `start` to `stop` of a column whose row 0 is `first_row` of the whole input."""

    column: Column
    start: int
    stop: int
    first_row: int


def is_text(arrow_type: pa.DataType) -> bool:
    if pa.types.is_dictionary(arrow_type):
        arrow_type = arrow_type.value_type
    return arrow_type in LAYOUTS


def pieces(texts: Texts, first_row: int = 0) -> Iterator[Piece]:
    """Reads no further ahead than one of the input's own batches."""
    for array in _arrays(texts, "texts", first_row):
        column, start = Column(array), 0
        while start < column.length:
            stop = column.cut(start, PIECE_BYTES)
            yield Piece(column, start, stop, first_row)
            start = stop
        first_row += column.length


def arrays(texts: Texts) -> list[pa.Array]:
    """All the texts, in a form that can be read again."""
    return list(_arrays(texts, "texts", 0))


def read_terms(terms: Texts, name: str) -> list[str]:
    """A list of terms, without outer blanks or empty ones. A table gives its `Term` column."""
    found = []
    for array in _arrays(terms, name, 0, preferred="Term"):
        try:
            array.validate(full=True)
        except pa.ArrowException as error:
            raise InputError(f"{name} is corrupt: {error}", code="corrupt-column") from error
        found += [term for text in array.to_pylist() if text and (term := text.strip())]
    return found


def _arrays(texts: Texts, name: str, first_row: int, preferred: str = "") -> Iterator[pa.Array]:
    for column in _columns(texts, name, first_row, preferred):
        for array in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
            if not isinstance(array, pa.Array):
                kind = type(array).__name__
                raise InputError(f"{name} mixes Arrow arrays with {kind}", code="not-text")
            if is_text(array.type):
                yield array
            elif array.null_count == len(array):
                yield pa.nulls(len(array), pa.string())
            else:
                raise InputError(f"{name} is a column of {array.type}, not text", code="not-text")


def _columns(texts: Texts, name: str, first_row: int, preferred: str) -> Iterator[Any]:
    kind = type(texts)
    is_arrow = hasattr(kind, "__arrow_c_stream__")
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        yield texts
    elif is_instance(texts, "pandas", "DataFrame") or is_instance(texts, "polars", "DataFrame"):
        frame = as_frame(texts)  # which converts neither the index nor the other columns
        values = frame.values(frame.names[_only_column(frame.names, name, preferred)])
        yield from _columns(values, name, first_row, preferred)
    elif is_arrow and (hasattr(kind, "columns") or hasattr(kind, "schema")):
        is_reader = isinstance(texts, pa.RecordBatchReader)
        reader = texts if is_reader else pa.RecordBatchReader.from_stream(texts)
        position = _only_column(reader.schema.names, name, preferred)
        yield from (batch.column(position) for batch in reader)
    elif is_arrow and (column := _exported(texts)) is not None:
        yield column
    elif hasattr(kind, "__arrow_c_array__"):
        yield pa.array(texts)
    else:
        yield from _packed(texts, name, first_row)


def _exported(series: Any) -> pa.ChunkedArray | None:
    """A library's column as Arrow holds it, or None if its values must be read one by one."""
    if str(getattr(series, "dtype", "")).lower() == "object":
        return None
    try:
        return pa.chunked_array(series)
    except (pa.ArrowException, UnicodeError):
        return None


def _packed(texts: Texts, name: str, first_row: int) -> Iterator[Any]:
    is_single = isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) == 0
    if is_single or isinstance(texts, Mapping) or not isinstance(texts, Iterable):
        hint = "put a single text in a list" if isinstance(texts, str) else None
        if isinstance(texts, Mapping):
            hint = "pass its keys, its values or one of its columns"
        message = f"{name} must be a list or a column of texts, not {type(texts).__name__}"
        raise UsageError(message, code="not-text", hint=hint)
    values = iter(texts)
    first = list(islice(values, 1))
    values = chain(first, values)
    if first and isinstance(first[0], pa.Array | pa.ChunkedArray):
        yield from values
    while array := pack(values, PIECE_BYTES, first_row):
        yield array
        first_row += len(array)


def _only_column(names: list[str], name: str, preferred: str) -> int:
    if preferred and preferred in names:
        return names.index(preferred)
    if len(names) != 1:
        raise UsageError(
            f"{name} is a table with the columns {', '.join(names)}",
            code="ambiguous-column",
            hint="pass the one column that holds the text",
        )
    return 0
