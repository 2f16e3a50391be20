"""A database's times that Python's own would change, on their way into a column."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ...dtypes.arrow import exact_arrow
from ...dtypes.types import SsisType, T
from ...expression import text_reader
from ..cell_types import ColumnProfile

_TYPES = {
    "clock": SsisType(T.DBTIME2, scale=7),
    "local": SsisType(T.DBTIMESTAMP2, scale=7),
    "zoned": SsisType(T.DBTIMESTAMPOFFSET, scale=7),
}


class ExactText(str):
    """A time with a seventh digit or an offset from UTC, spelt as in a CSV file."""


def moment_of(text: str) -> dt.datetime | ExactText:
    """The date and time that ISO 8601 text stands for."""
    value = dt.datetime.fromisoformat(text)
    return as_stored(value, text) if _seventh_digit(text) or value.utcoffset() else value


def time_of(text: str) -> dt.time | ExactText:
    value = dt.time.fromisoformat(text)
    return as_stored(value, text) if _seventh_digit(text) else value


def _seventh_digit(text: str) -> str:
    fraction = text.partition(".")[2][:7]
    return fraction[6:].strip("0") if fraction.isdigit() else ""


def as_stored(value: dt.datetime | dt.time, text: str) -> ExactText:
    """A time as we spell it in a table. `text` is any spelling that has its seventh digit."""
    spelt = value.isoformat(timespec="microseconds").replace("T", " ")
    seconds, _, rest = spelt.partition(".")
    fraction = f".{rest[:6]}{_seventh_digit(text)}".rstrip("0").rstrip(".")
    return ExactText(seconds + fraction + rest[6:])


def _kind(value: Any) -> str:
    if type(value) is ExactText:
        return "clock" if value[2] == ":" else "zoned" if value[-6] in "+-" else "local"
    if isinstance(value, dt.datetime):
        return "zoned" if value.tzinfo else "local"
    return "clock" if isinstance(value, dt.time) else "other"


class ExactProfile(ColumnProfile):
    """A column of times is of an exact type if one of them needs that."""

    def __init__(self, declared: pa.DataType | None) -> None:
        super().__init__(declared)
        self._time_kinds: set[str] = set()
        self._has_exact = False

    def observe(self, values: Sequence[Any]) -> None:
        super().observe(values)
        self._has_exact |= ExactText in map(type, values)
        if "other" not in self._time_kinds:
            self._time_kinds.update(_kind(value) for value in values if value is not None)

    @property
    def exact_type(self) -> SsisType | None:
        is_alike = self._has_exact and len(self._time_kinds) == 1
        return _TYPES[next(iter(self._time_kinds))] if is_alike else None

    def arrow_type(self) -> pa.DataType:
        return exact_arrow(self.exact_type) if self.exact_type else super().arrow_type()


def exact_array(values: Sequence[Any], ssis_type: SsisType) -> pa.Array:
    texts = pa.array([None if value is None else str(value) for value in values], pa.string())
    return text_reader("value", ssis_type, None, exact=True).evaluate({"value": texts})
