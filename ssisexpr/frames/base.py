"""What a transformation needs of a table, whichever library holds it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..dtypes import SsisType
from ..dtypes.arrow import from_arrow
from ..errors import InputError, show
from .objects import to_array, type_of_values

Rows: TypeAlias = NDArray[np.int64]
Column: TypeAlias = pa.Array | pa.ChunkedArray

_NAMES_LISTED = 10


def name_hint(name: object, known: Sequence[str]) -> str:
    """What to try in place of a name that is not among the `known`."""
    by_letters = {found.lower(): found for found in known}
    if near := get_close_matches(str(name).lower(), by_letters, 1):
        return f"did you mean {show(by_letters[near[0]])}?"
    listed = ", ".join(map(show, known[:_NAMES_LISTED]))
    more = f" and {len(known) - _NAMES_LISTED:,} more" if len(known) > _NAMES_LISTED else ""
    return f"the names are {listed}{more}" if known else "there is nothing to name here"


class Frame(ABC):
    """A user's table, which is never changed.

    Rows are selected with the table's own library, so a column that nothing reads is never
    converted, and may hold what Arrow cannot.
    """

    native: Any
    names: list[str]

    def __len__(self) -> int:
        return len(self.native)

    @cached_property
    def _positions(self) -> dict[str, int | None]:
        """None for a name that is repeated."""
        found: dict[str, int | None] = {}
        for at, name in enumerate(self.names):
            found[name] = None if name in found else at
        return found

    def position(self, name: str) -> int:
        """Where the one column called `name` stands."""
        if name not in self._positions:
            message, hint = f"there is no column {show(name)}", name_hint(name, self.names)
            raise InputError(message, code="unknown-column", hint=hint)
        if (at := self._positions[name]) is None:
            raise InputError(f'more than one column is called "{name}"', code="duplicate-column")
        return at

    @abstractmethod
    def values(self, name: str) -> Column | list[Any]:
        """A column as Arrow holds it, or as a list where each value has a type of its own."""

    @abstractmethod
    def dtype(self, name: str) -> object:
        """A column's type in the table's own library."""

    @abstractmethod
    def take(self, rows: Rows) -> Self:
        """The given rows, in that order."""

    @abstractmethod
    def take_or_null(self, rows: Rows) -> Self:
        """New rows that copy the given ones. Row -1 is all NULL."""

    @abstractmethod
    def beside(self, other: Self) -> Self:
        """These columns, then those of a frame of the same length, which have other names."""

    @abstractmethod
    def select(self, columns: Mapping[str, str]) -> Self:
        """Only some columns, as a mapping of each one's new name to its present name."""

    @abstractmethod
    def with_columns(self, columns: Mapping[str, Column]) -> Self:
        """The table with each column put in place of its namesake, or else at the end."""

    @abstractmethod
    def like(self, table: pa.Table) -> Self:
        """`table` as a frame of this kind."""

    @abstractmethod
    def concat(self, others: Sequence[Self]) -> Self:
        """These rows, then the others'.

        Columns of one name must have one `dtype`. One that a frame lacks is NULL in its rows.
        """

    def column(self, name: str, *, exact: bool = False) -> Column:
        """A column as Arrow holds it. `exact` is as for `to_array`."""
        values = self.values(name)
        return to_array(values, name, exact=exact) if isinstance(values, list) else values

    def type(self, name: str) -> SsisType | None:
        """The SSIS type that a column is taken to have, if any."""
        try:
            values = self.values(name)
        except InputError as error:
            if error.code != "unsupported-type":
                raise
            return None
        return type_of_values(values) if isinstance(values, list) else from_arrow(values.type)

    def is_untyped(self, name: str) -> bool:
        """Whether a column has no type of its own, nor a value to take one from."""
        values = self.values(name)
        if isinstance(values, list):
            return all(value is None for value in values)
        return bool(pa.types.is_null(values.type))

    def types(self) -> dict[str, SsisType | None]:
        """The type of every column. A name that several have is given none."""
        counts = Counter(self.names)
        return {name: self.type(name) if n == 1 else None for name, n in counts.items()}

    def slice(self, start: int, stop: int) -> Self:
        """The rows from `start` up to `stop`."""
        return self.take(np.arange(start, stop))

    def expecting(self, names: Iterable[str]) -> Self:
        """The frame, told of columns that it has even if no row shows them."""
        return self

    def row(self, row: int, names: Iterable[str]) -> dict[str, Any]:
        """Some values of one row, for a message."""
        values = {name: self.values(name)[row] for name in names}
        return {name: v.as_py() if isinstance(v, pa.Scalar) else v for name, v in values.items()}

    def adopt(self, other: Frame) -> Self:
        """`other` as a frame of this kind."""
        if isinstance(other, type(self)):
            return other
        return self.like(pa.table({name: other.column(name) for name in other.names}))
