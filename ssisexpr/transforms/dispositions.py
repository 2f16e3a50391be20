"""What becomes of a row that fails: SSIS's dispositions, and the columns of an error row."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import EvaluationError, Span
from ..faults import Fault
from ..frames.base import Frame, Rows
from .arguments import one_of, reject_unknown_names

# "fail", "ignore" or "redirect", for every expression or by name. A name left out fails.
Dispositions: TypeAlias = str | Mapping[str, str]

ERROR_COLUMNS = pa.schema(
    {"ErrorCode": pa.int32(), "ErrorColumn": pa.int32(), "ErrorDescription": pa.string()}
)


def dispositions_by_name(
    option: str, given: Dispositions, names: Collection[str]
) -> dict[str, str]:
    """Each name's disposition."""
    choices = ("fail", "ignore", "redirect")
    if not isinstance(given, Mapping):
        return dict.fromkeys(names, one_of(option, given, choices))
    reject_unknown_names(option, given, names)
    return {name: one_of(option, given.get(name, "fail"), choices) for name in names}


class Failures(NamedTuple):
    """Rows that failed in one column or condition, in row order."""

    rows: Rows
    codes: NDArray[np.int32]
    descriptions: pa.Array | pa.ChunkedArray
    error: Callable[[int], EvaluationError]  # the exception for the i-th of them

    @classmethod
    def alike(
        cls, rows: Rows, code: int, description: str, error: Callable[[int], EvaluationError]
    ) -> Failures:
        """Failures with one cause."""
        codes = np.full(len(rows), code, np.int32)
        return cls(rows, codes, pa.repeat(description, len(rows)), error)

    @classmethod
    def of_rows(
        cls, frame: Frame, rows: Rows, fault: Fault, shown: Iterable[str], hint: str | None
    ) -> Failures:
        """Failures of whole rows, whose message gives the columns that are `shown`."""

        def error(i: int) -> EvaluationError:
            return EvaluationError(
                fault.wording,
                code=fault.code,
                source="",
                span=Span(0, 0),
                row=int(rows[i]),
                ssis_code=fault.ssis_code,
                values=frame.row(int(rows[i]), shown),
                hint=hint,
            )

        return cls.alike(rows, fault.row_code, fault.wording, error)


class Rejects:
    """The rows of one batch that go no further.

    SSIS finishes a row before it starts the next, and a row's first failure decides its fate.
    Here one expression runs over all rows before the next, so failures are added in expression
    order and the earliest fatal row is known only at the end.
    """

    def __init__(self, rows: int) -> None:
        self.mask = np.zeros(rows, bool)
        self._redirected: list[pa.Table] = []
        self._fatal: EvaluationError | None = None

    def add(
        self,
        failures: Failures,
        disposition: str,
        name: str,
        lineage_id: int,
        among: NDArray[np.bool_] | bool = True,
    ) -> None:
        """Apply a disposition to the failures, or to those that `among` marks."""
        chosen = np.flatnonzero(among & ~self.mask[failures.rows])
        if disposition == "ignore" or not len(chosen):
            return
        rows = failures.rows[chosen]
        self.mask[rows] = True
        if disposition == "redirect":
            causes = failures.descriptions.take(chosen).cast(pa.string())
            described = pc.binary_join_element_wise(name, causes, ": ") if name else causes
            columns = [failures.codes[chosen], np.full(len(rows), lineage_id, np.int32), described]
            table = pa.table(columns, schema=ERROR_COLUMNS)
            self._redirected.append(table.append_column("Row", [rows]))
        elif self._fatal is None or rows[0] < self._fatal.row:
            self._fatal = failures.error(int(chosen[0]))
            self._fatal.row, self._fatal.target = int(rows[0]), name or None

    def raise_fatal(self) -> None:
        """Raise the error of the first row whose disposition is to fail, if there is one."""
        if self._fatal is not None:
            raise self._fatal

    def error_columns(self, taken: Collection[str]) -> dict[str, pa.ChunkedArray]:
        """The error columns of the redirected rows, in row order, under names not yet `taken`."""
        table = ERROR_COLUMNS.empty_table()
        if self._redirected:
            table = pa.concat_tables(self._redirected).sort_by("Row")
        return {_free_name(name, taken): table[name] for name in ERROR_COLUMNS.names}


def _free_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(free for free in numbered if free not in taken)
