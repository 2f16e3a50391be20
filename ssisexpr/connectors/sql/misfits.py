"""Saying which value of a batch a column cannot hold."""

import pyarrow as pa
import pyarrow.compute as pc

from ...dtypes.types import SsisType
from ...expression import text_reader
from ...options import Option


class MisfitError(Exception):
    """The column cannot hold the value in `row` of a batch.

    If it `is_unsupported`, SQL Server's column could, and so no disposition may drop the row.
    """

    def __init__(
        self, row: int, cause: str, hint: str | None = None, *, is_unsupported: bool = False
    ) -> None:
        self.is_unsupported = is_unsupported
        self.row = row
        self.cause = cause
        self.hint = hint


def refuse(wrong: pa.Array, cause: str, hint: str | None = None) -> None:
    """Raise for the first row that is `wrong`, if any is."""
    if wrong.true_count:
        raise MisfitError(pc.index(wrong, True).as_py(), cause, hint)


def read_strictly(text: pa.Array, target: SsisType, locale: str | int | None) -> pa.Array:
    outcome = text_reader("value", target, locale, exact=True).try_evaluate({"value": text})
    if outcome.errors.num_rows:
        error = outcome.error(0)
        hint = (
            f"give the locale, as in {Option('locale', 'de-DE')}"
            if error.code == "needs-locale"
            else None
        )
        raise MisfitError(outcome.errors["Row"][0].as_py(), error.message, hint)
    return outcome.values
