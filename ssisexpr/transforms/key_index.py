"""Finding rows by key: among a reference's rows, and among the rows seen so far."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._native.keys import KeyTable
from ..dtypes.types import STRINGS
from ..errors import UsageError, show
from ..frames.arrow import ArrowFrame, decoded, large_type
from ..frames.base import Column, Frame, Rows
from ..frames.common_type import common_type, converted
from .batches import conformed, widened
from .keys import PIECE_ROWS, Comparison, Key, check_flags, first_rows, is_null, is_text, key_bytes

_SQL_SERVER_DEFAULT = Comparison.IGNORE_CASE | Comparison.IGNORE_KANA_TYPE | Comparison.IGNORE_WIDTH


class ReferenceIndex:
    """Finds the first reference row with each key. Threads may share it, and it pickles.

    `on` maps the input's key columns to the reference's. `by_server`, keys compare as SQL Server's
    do: NULL matches nothing, and neither trailing spaces nor, unless `flags` says so, case count.
    """

    def __init__(
        self, reference: Frame, on: Mapping[str, str], *, by_server: bool, flags: int | None
    ) -> None:
        if not on:
            raise UsageError("give one or more columns to look up by", code="bad-option")
        if flags is None:
            flags = _SQL_SERVER_DEFAULT if by_server else 0
        check_flags(flags)
        self._keys = [Key(name, flags=flags) for name in on]
        self._columns = [reference.column(name, exact=True) for name in on.values()]
        self._by_server = by_server
        has_text = any((of := reference.type(name)) and of.id in STRINGS for name in on.values())
        is_exact = has_text and not by_server
        self.no_match_hint = "case and trailing spaces matter in a key" if is_exact else None
        self._built: tuple[list[pa.DataType], KeyTable, Rows] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_built": None}

    @property
    def repeats(self) -> int:
        """How many reference rows have the key of an earlier one."""
        table, _ = self._index([column.type for column in self._columns])
        return len(self._columns[0]) - len(table)

    def find(self, frame: Frame) -> Rows:
        """For each row of `frame`, the first reference row with its key, or -1."""
        columns = [frame.column(key.column, exact=True) for key in self._keys]
        types = [
            common_type([ours.type, theirs.type], f"key {show(key.column)}", any_numbers=True)
            for key, ours, theirs in zip(self._keys, columns, self._columns, strict=True)
        ]
        table, firsts = self._index(types)
        found: Rows = firsts[_numbers(table, self._pieces(columns, types), adding=False)]
        if self._by_server:
            for column in columns:
                found[is_null(column)] = -1
        return found

    def _index(self, types: list[pa.DataType]) -> tuple[KeyTable, Rows]:
        """The keys in these types, and the first row of each, followed by -1."""
        built = self._built
        if built is None or built[0] != types:
            table = KeyTable()
            numbers = _numbers(table, self._pieces(self._columns, types), adding=True)
            built = self._built = types, table, np.append(first_rows(numbers), -1)
        return built[1:]

    def _pieces(self, columns: list[Column], types: list[pa.DataType]) -> Iterator[pa.Array]:
        for start in range(0, len(columns[0]) or 1, PIECE_ROWS):
            pieces = []
            for key, column, kind in zip(self._keys, columns, types, strict=True):
                piece = converted(
                    column[start : start + PIECE_ROWS], kind, f"key {show(key.column)}"
                )
                if self._by_server and is_text(kind):
                    piece = decoded(piece)
                    piece = pc.ascii_rtrim(piece.cast(large_type(piece.type)), " ")
                pieces.append(piece)
            yield key_bytes(pieces, self._keys)


class DistinctKeys:
    """Numbers the different keys of batches from 0, and holds each as it was first spelt."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self._keys = keys
        self._table = KeyTable()
        self._schema: pa.Schema | None = None
        self._firsts: list[pa.Table] = []
        self._first_bytes = 0

    def __len__(self) -> int:
        return len(self._table)

    @property
    def nbytes(self) -> int:
        return self._table.nbytes + self._first_bytes

    def numbers(self, batch: pa.Table, *, adding: bool = True) -> Rows:
        """The number of each row's key. A new key is added, or else is given -1."""
        rows = batch.select([key.column for key in self._keys])
        if (schema := widened(self._schema, rows.schema)) != self._schema:
            self._schema, self._table = schema, KeyTable()  # a wider type has other bytes
            self._firsts = [conformed(firsts, schema) for firsts in self._firsts]
            for firsts in self._firsts:
                self._table.numbers(key_bytes(firsts.columns, self._keys), adding=True)
        rows, known = conformed(rows, schema), len(self)
        numbers = self._table.numbers(key_bytes(rows.columns, self._keys), adding)
        if len(self) > known:
            self._firsts.append(ArrowFrame(rows).take(first_rows(numbers, known)).native)
            self._first_bytes += self._firsts[-1].nbytes
        return numbers

    def values(self) -> dict[str, Column]:
        """The columns of the keys, in the order of their numbers."""
        if self._schema is None:
            return {}
        table = pa.concat_tables([self._schema.empty_table(), *self._firsts])
        return dict(zip(table.column_names, table.columns, strict=True))


def _numbers(table: KeyTable, pieces: Iterator[pa.Array], *, adding: bool) -> Rows:
    return np.concatenate([table.numbers(keys, adding) for keys in pieces])
