"""Saying which value of a batch a column cannot hold."""

import pyarrow as pa
import pyarrow.compute as pc


class MisfitError(Exception):
    """The column cannot hold the value in `row` of a batch."""

    def __init__(self, row: int, cause: str, hint: str | None = None) -> None:
        self.row = row
        self.cause = cause
        self.hint = hint


def refuse(wrong: pa.Array, cause: str, hint: str | None = None) -> None:
    """Raise for the first row that is `wrong`, if any is."""
    if wrong.true_count:
        raise MisfitError(pc.index(wrong, True).as_py(), cause, hint)
