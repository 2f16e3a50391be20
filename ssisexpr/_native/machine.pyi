from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any

KERNELS: list[tuple[str, int, tuple[int, ...], int]]
"""Operation, result kinds, argument kinds and traits, by kernel number."""
TYPES: dict[str, tuple[int, int]]
"""Each type's number and kind, by its name without DT_."""
FAULTS: list[str]
"""Names by fault number, from 1."""
CHEAP: int
MAY_FAIL: int
SLOW: int
SPARSE: int
VARIADIC: int
MOST_ARGUMENTS: int
MOST_BLOCK_ROWS: int
MOST_CIRCUIT_BITS: int
MOST_GATES: int
NOWHERE: int

class TooLarge(Exception):
    """The row in args[0] passes a limit."""

class Corrupt(Exception):
    """An Arrow array points outside itself, in the block that starts at row args[0]."""

class OutputFull(Exception):
    """The result needs 64-bit offsets."""

class ParameterFailed(Exception):
    """The program of a parameter met a fault or a limit."""

class Misfit(Exception):
    """A constant, or a column's Arrow type, does not fit the declared type."""

class Type:
    def __init__(
        self,
        name: str,
        scale: int,
        length: int | None,
        least: int,
        most: int,
        tables: tuple[array[int], ...] | None,
    ) -> None: ...

class Program:
    """Steps are (kernel, out, type, arguments, first type, second type, option, target, guard),
    constants (register, type, value), and results (register, type, first step, body, end). `keys`
    names the columns, and `needs` has the SxNeed of each. `clock` gives local and UTC ticks;
    `limits` are the bytes of a value and of a row."""

    def __init__(
        self,
        *,
        types: list[Type],
        constants: list[tuple[int, int, Any]],
        steps: list[tuple[int, int, int, list[int], int, int, int, int, int]],
        keys: tuple[str, ...],
        needs: list[int],
        results: list[tuple[int, int, int, int, int]],
        register_count: int,
        branch_depth: int,
        locale: tuple[str, ...],
        clock: Callable[[], tuple[int, int]] | None,
        limits: tuple[int, int],
        circuit: tuple[list[tuple[int, int, int]], int, int] | None,
    ) -> None: ...
    def with_parameters(
        self, parameters: Sequence[tuple[int, Program]], clock: tuple[int, int]
    ) -> Program:
        """A copy in which each numbered constant is the value of a program with no columns."""

class RowCall:
    """Runs a program on one row. A subclass gives `_error`."""

    def __init__(
        self,
        program: Program,
        refused: tuple[str, ...] = (),
        with_digit: Callable[..., Any] | None = None,
    ) -> None: ...
    def __call__(self, row: Mapping[str, Any] | None = None) -> Any: ...
    def _error(self, row: Any, problem: tuple[int, int] | Exception) -> Exception:
        """What to raise for (fault, step), or for an exception met on the way."""

    def _exact_value(self) -> Any:
        """The value of a program with no inputs, or NotImplemented if no object holds it all."""

    def _trace(self, row: Any, watched: list[tuple[int, int, int]]) -> tuple[bytearray, list[Any]]:
        """1 + the fault of each step that ran, and the value of each (step, register, type)."""

class Column:
    chunks: list[Any]

    @staticmethod
    def of_arrow(type: Type, chunks: list[Any], lends: bool) -> Column:
        """With `lends`, a result may share the buffers of its one chunk."""

    @staticmethod
    def of_objects(type: Type, items: tuple[Any, ...]) -> Column: ...

class Sink:
    """The buffers at the addresses `validity` and `values`, for one task's rows of one result.

    `grow(size, row)` gives the address and size of a larger buffer for text and bytes.
    A result of fixed width has None.
    """

    def __init__(
        self,
        validity: int,
        values: int,
        width: int,
        exact_times: bool,
        keep_truncated: bool,
        grow: Callable[[int, int], tuple[int, int]] | None,
    ) -> None: ...

class Task:
    """Rows `first` to `end`. There is a sink for each result, and `result` is its number."""

    cancelled: bool

    def __init__(
        self,
        program: Program,
        columns: list[Column],
        sinks: list[Sink],
        first: int,
        end: int,
        block_rows: int,
        stop_at_failure: bool,
        clock: tuple[int, int],
    ) -> None: ...
    def run(self) -> None:
        """Releases the GIL."""

    def null_count(self, result: int) -> int: ...
    def data_used(self, result: int) -> int: ...
    def failures(self, result: int) -> bytes:
        """A uint64 row, a uint32 step and a uint32 fault for each failed row."""

    def lender(self, result: int) -> int | None:
        """The column whose values the result has, if the task has written only its NULLs."""

    def stop_borrowing(self, result: int) -> None:
        """Writes the values that it left with the lender."""

    def move_data(self, result: int, joined: int, base: int, part: int, parts: int) -> None:
        """Does one part of copying the text to `joined + base`, and moving the offsets to match."""
