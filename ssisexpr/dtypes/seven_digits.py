"""Python's times with the seventh digit of a second that SSIS keeps.

The digit is in `nanosecond`, as pandas has it. The machine reads it back and `str` shows it; to all
else, comparing included, the value is the one with six digits.
"""

import datetime as dt
from typing import Any, SupportsIndex, TypeVar

Moment = TypeVar("Moment", dt.datetime, dt.time)


class _SevenDigits:
    nanosecond = 0

    def __str__(self) -> str:
        plain: Any = self
        text: str = plain.isoformat(timespec="microseconds").replace("T", " ")
        end = text.index(".") + 7
        return f"{text[:end]}{self.nanosecond // 100}{text[end:]}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return *super().__reduce_ex__(protocol), vars(self)


class SevenDigitDatetime(_SevenDigits, dt.datetime):
    pass


class SevenDigitTime(_SevenDigits, dt.time):
    pass


def with_seventh_digit(value: Moment, digit: int) -> Moment:
    """`value`, and unless it is 0 that digit after its microseconds."""
    if not digit:
        return value
    kept: Any
    if isinstance(value, dt.datetime):
        kept = SevenDigitDatetime.combine(value, value.timetz())
    else:
        kept = SevenDigitTime(value.hour, value.minute, value.second, value.microsecond)
    kept.nanosecond = 100 * digit
    return kept  # type: ignore[no-any-return]
