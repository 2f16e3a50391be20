"""The result of evaluating columns where rows may fail."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..checker.tree import Node
from ..errors import EvaluationError
from ..faults import Fault
from .failures import describe, fault_error, fault_of
from .needs import Need
from .program import Program
from .tables import Values, value_at

_FAILURE = np.dtype([("row", "<i8"), ("step", "<u4"), ("fault", "<u4")])


class Outcome:
    """The result of `Expression.try_evaluate`.

    `values` is a pyarrow array with one value for each row, which is NULL where the row failed.
    """

    def __init__(
        self,
        program: Program,
        nodes: list[Node],
        inputs: dict[str, Values],
        values: pa.Array,
        failures: bytes,
    ) -> None:
        self.values = values
        self._program = program
        self._nodes = nodes  # by the step of a failure
        self._inputs = inputs
        self._packed = failures

    def __repr__(self) -> str:
        return f"<Outcome of {len(self.values)} rows, {self.failed} failed>"

    @property
    def failed(self) -> int:
        """The number of rows that failed or were truncated."""
        return len(self._packed) // _FAILURE.itemsize

    @property
    def _failures(self) -> NDArray[np.void]:
        return np.frombuffer(self._packed, _FAILURE)

    @cached_property
    def errors(self) -> pa.Table:
        """A table with one row for each failure, in row order.

        `Row` is the input row's number, counted from 0. `ErrorCode` is SSIS's code for the cause,
        and `ErrorDescription` describes it. `Truncation` is true if the failure was a truncation.
        """
        failures = self._failures
        causes = failures["step"].astype(np.int64) << 8 | failures["fault"]
        distinct, index = np.unique(causes, return_inverse=True)
        faults = [(fault_of(cause & 0xFF), self._nodes[cause >> 8]) for cause in distinct.tolist()]
        per_cause = {
            "ErrorCode": (pa.int32(), [fault.row_code for fault, _ in faults]),
            "ErrorDescription": (pa.string(), [describe(*each) for each in faults]),
            "Truncation": (pa.bool_(), [fault is Fault.TRUNCATION for fault, _ in faults]),
        }
        columns = {name: pa.array(cells, of).take(index) for name, (of, cells) in per_cause.items()}
        return pa.table({"Row": np.ascontiguousarray(failures["row"]), **columns})

    def error(self, index: int) -> EvaluationError:
        """Returns the exception for the failure at position `index` in `errors`."""
        row, step, fault = self._failures[index].tolist()
        needs = self._program.needs
        return fault_error(
            self._program,
            fault_of(fault),
            self._nodes[step],
            row,
            lambda name: value_at(self._inputs[name], row, needs[name] != Need.NULLS),
        )
