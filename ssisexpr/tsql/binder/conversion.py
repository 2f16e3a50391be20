"""One conversion between two types: what its printers are told."""

from __future__ import annotations

from ...dataclass import dataclass
from ...errors import Error, SqlError
from ..physical import failure, quote, storage_type
from ..problems import unsupported
from ..types import SqlType

NO_STYLE = -1


@dataclass(frozen=True)
class Conversion:
    source: SqlType
    target: SqlType
    explicit: bool = False
    style: int = NO_STYLE
    forgiving: bool = False  # a value that cannot be converted gives NULL
    column: str = ""  # names the column that is being written, where nothing may be cut

    @property
    def target_name(self) -> str:
        """The target, as SQL text for a routine."""
        return quote(str(self.target))

    def fail(self, number: int, message: str) -> str:
        return "NULL" if self.forgiving else failure(number, message)

    def overflow(self) -> str:
        message = f"Arithmetic overflow error converting {self.source} to data type {self.target}."
        return self.fail(8115, message)

    def cast(self, sql: str) -> str:
        """DuckDB's own cast, whose failure is an overflow."""
        return f"{'TRY_' if self.forgiving else ''}CAST({sql} AS {storage_type(self.target)})"

    def forbidden(self) -> Error:
        if self.explicit:
            message = f"Explicit conversion from {self.source} to {self.target} is not allowed."
            return SqlError(529, message)
        return SqlError(
            206, f"Operand type clash: {self.source} is incompatible with {self.target}"
        )

    def require_explicit(self) -> None:
        if not self.explicit:
            message = f"Implicit conversion from {self.source} to {self.target} is not allowed."
            raise SqlError(257, f"{message} Use the CONVERT function.")

    def refusal(self) -> Error:
        style = f" with style {self.style}" if self.style > 0 else ""
        return unsupported(f"converting {self.source} to {self.target}{style}")
