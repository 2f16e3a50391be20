"""An INPUT with `*` or `?`, which no shell expands on Windows, in quotes or after an option."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from ..dtypes.times import is_zoned, time_offsets
from ..errors import InputError, show
from ..frames.common_type import common_type, converted
from .address import Address
from .names import find_column
from .source import Source

_UNION_HINT = "`ssisexpr union` can combine inputs whose columns differ into one file"


def expand_wildcards(address: str | os.PathLike[str] | Address) -> list[Address]:
    """The files that an INPUT matches, in order of name, or the INPUT itself if it is no pattern.

    Only `*` and `?` are wildcards, as on Windows, and a file that has the very name comes first.
    """
    address = Address.parse(address)
    pattern = address.location
    if address.kind == "database" or not {"*", "?"} & set(pattern) or os.path.lexists(pattern):
        return [address]
    paths = [
        path
        for path in glob.glob(pattern.replace("[", "[[]"))
        # Excel keeps a lock file of that name beside an open workbook.
        if not os.path.isdir(path) and not os.path.basename(path).startswith("~$")
    ]
    if not paths:
        raise InputError(f"no file matches {address}", code="cannot-read")
    return [replace(address, location=path) for path in sorted(paths)]


def open_each(address: Address, open_one: Callable[[Address], Source]) -> Source:
    """All the files that an INPUT matches, as one input."""
    first, *others = found = expand_wildcards(address)
    return ChainedSource(str(address), found, open_one) if others else open_one(first)


class ChainedSource(Source):
    """Files with the same columns, in any order, as one input. One is open at a time."""

    def __init__(
        self, name: str, addresses: Sequence[Address], open_one: Callable[[Address], Source]
    ) -> None:
        self._addresses = addresses
        self._open_one = open_one
        self._done = 0
        self._first = self._current = open_one(addresses[0])
        super().__init__(name, self._first.options, self._first.notify)
        self.schema = pa.schema(field.with_nullable(True) for field in self._first.schema)
        self.is_invariant = self._first.is_invariant

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Each file has applied the options to its own rows."""
        for batch in self._batches():
            self.rows_read += batch.num_rows
            yield batch

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for done, address in enumerate(self._addresses):
            self._done = done
            if done:
                self._current.close()
                self._current = self._open_one(address)
            names = self._own_names()
            for batch in self._current.batches():
                columns = map(self._as_in_first, batch.select(names).columns, self.schema)
                yield pa.record_batch(list(columns), schema=self.schema)

    def _own_names(self) -> list[str]:
        """What the open file calls each column of the first."""
        own = dict.fromkeys(self._current.schema.names)
        found = {name: find_column(name, own) for name in self.schema.names}
        names = list(dict.fromkeys(name for name in found.values() if name is not None))
        if len(names) == len(found) == len(own):
            return names
        unmatched = [name for name, match in found.items() if match is None]
        unmatched += [name for name in own if name not in names] or found
        message = (
            f"only one of {self._first.name} and {self._current.name} has {show(unmatched[0])}"
        )
        raise InputError(message, code="missing-column", hint=_UNION_HINT)

    def _as_in_first(self, column: pa.Array, field: pa.Field) -> pa.Array:
        if column.null_count == len(column):
            return pa.nulls(len(column), field.type)
        what = f"column {show(field.name)}"
        try:
            common_type([field.type, column.type], what)  # refuses another kind of type
            values = converted(column, field.type, what)
            if is_zoned(field.type) and time_offsets(values) != time_offsets(column):
                raise InputError(f"{what} has different time zone offsets", code="type-mismatch")
            return values
        except InputError as error:
            context = f"{self._first.name} and {self._current.name} differ"
            changed = error.converted(InputError, hint=_UNION_HINT, level=error.level)
            raise changed.within(context) from None

    def place(self, row: int) -> str:
        return self._current.place(row)

    @property
    def fraction_read(self) -> float:
        return (self._done + (self._current.fraction_read or 0)) / len(self._addresses)

    def close(self) -> None:
        self._current.close()
