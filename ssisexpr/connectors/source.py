"""What every input is: a schema, a stream of batches, and the place of each row."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..dataclass import dataclass
from ..frames.arrow import take
from .formatting import as_text, is_number, is_text

_TOTALS = re.compile(r"\s*(grand )?totals?:?\s*", re.IGNORECASE)

Notify = Callable[[str], None]
"""Takes a remark on how an input was read, such as its encoding or a title that was skipped."""


def ignore(remark: str) -> None:
    """The `Notify` of a caller that shows no remarks."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read an input. What is None is worked out from the input."""

    delimiter: str | None = None  # any text; a word such as "tab"; or "none" for one column
    quote: str = '"'  # one character, or "none" where quotes are ordinary text
    encoding: str | int | None = None  # a codec's name or a Windows code page
    skip_rows: int | None = None  # lines, or sheet rows, above the header
    header: bool = True
    nulls: tuple[str, ...] = ()  # texts that stand for NULL
    query: str | None = None  # for a database; its transaction is rolled back
    parameters: tuple[object, ...] = ()  # the values for the query's question marks
    read_only: bool | None = None  # told to the server; if None, only where no rollback undoes DDL
    excel_mixed: str = "error"  # or "null": what an Excel Source makes of text among numbers
    decimal_point: str = "."  # for the numbers in a column of mixed types, which is text

    @property
    def finds_header(self) -> bool:
        """Whether it is left to the reader to tell the header from a title."""
        return self.header and self.skip_rows is None


class Source(ABC):
    """An open input. `name` is fit to show: it holds no password."""

    name: str
    schema: pa.Schema
    is_invariant = False  # whether its format spells numbers and dates one way in every locale

    def __init__(self, name: str, options: ReadOptions, notify: Notify) -> None:
        self.name = name
        self.options = options
        self.notify = notify
        self.rows_read = 0

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows in order, once. No batch is empty."""
        totals: str | None = None  # the place of the last row, if it looks like one of totals
        for batch in self._batches():
            if batch.num_rows:
                self.rows_read += batch.num_rows
                yield _with_nulls(batch, self.options.nulls) if self.options.nulls else batch
                totals = self.place(batch.num_rows - 1) if self._ends_with_totals(batch) else None
        if totals:
            self.notify(f"{totals} looks like a row of totals; it is read like any other row")

    @staticmethod
    def _ends_with_totals(batch: pa.RecordBatch) -> bool:
        if not batch.num_columns or batch.column(0).type != pa.string():
            return False
        return bool(_TOTALS.fullmatch(batch.column(0)[-1].as_py() or ""))

    def read_all(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.schema)

    @abstractmethod
    def _batches(self) -> Iterator[pa.RecordBatch]: ...

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a row of the latest batch stands, such as `orders.csv, line 12`."""

    @property
    @abstractmethod
    def fraction_read(self) -> float | None:
        """How much of the input has been read, or None where its size is unknown."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _with_nulls(batch: pa.RecordBatch, nulls: tuple[str, ...]) -> pa.RecordBatch:
    """NULL in place of each text or number that is spelt as one of `nulls`."""
    for at, (field, column) in enumerate(zip(batch.schema, batch.columns, strict=True)):
        if is_text(field.type) or is_number(field.type):
            is_null = pc.is_in(as_text(column), pa.array(nulls))
            if is_null.true_count:
                kept = take(column, pc.if_else(is_null, None, np.arange(len(column))))
                batch = batch.set_column(at, field, kept)
    return batch
