"""A value as SQL."""

import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..catalogue.forms import Forms
from ..dtypes.promotion import text_length
from ..dtypes.types import DECIMALS, FLOATS, INTEGERS, SsisType, T
from ..syntax.display import display
from .dialect import TEXTS
from .fragments import Fragment
from .nulls import MAYBE_NULL
from .templates import number
from .writer import NULL, Writer, exact_number

_TYPED = Forms("{type} '{text}'", tsql="CAST('{text}' AS {type})")
_DOUBLE = Forms("{}", postgres="CAST({} AS DOUBLE PRECISION)")
_BYTES = Forms("UNHEX('{}')", postgres="DECODE('{}', 'hex')", tsql="0x{}")
_DIGITS_OF_A_DOUBLE = 15


def literal(writer: Writer, value: Any, of: SsisType) -> Fragment:
    if value is None:
        part = writer.cast(NULL, of).of(of, 0, 0).but(nulls=MAYBE_NULL)
    elif of.id in INTEGERS | DECIMALS:
        part = _exact(writer, value, of)
    elif of.id in FLOATS:
        part = _float(writer, value, of)
    elif of.id in TEXTS:
        if "\0" in value:
            writer.refuse("text with a NUL character")
        part = writer.string(value).of(of, text_length(value), text_length(value))
    elif isinstance(value, bool):
        part = writer.truth(value)
    elif isinstance(value, bytes):
        part = writer.fill(_BYTES, value.hex().upper()).of(of, len(value), len(value))
    else:
        text = value.isoformat(" ") if isinstance(value, dt.datetime) else str(value)
        part = writer.fill(_TYPED, type=writer.type_name(of), text=text).of(of)
    return part.but(constant=value)


def _exact(writer: Writer, value: int | Decimal, of: SsisType) -> Fragment:
    exact = value if isinstance(value, int) else Fraction(value)
    bare = exact_number(exact, of.fraction_digits)
    is_small = -(2**31) < exact < 2**31
    if of.fraction_digits or (of.id is T.I4 and is_small):
        part = bare.of(of, exact, exact)
    else:
        part = writer.cast(bare, of).of(of, exact, exact)
    # A larger whole number is another type in each dialect, and in T-SQL not an integer.
    return part.but(loose=bare if is_small and not of.fraction_digits else None)


def _float(writer: Writer, value: float, of: SsisType) -> Fragment:
    if not math.isfinite(value):
        if writer.dialect.is_tsql:
            writer.refuse("a float that is not finite")
        word = "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        return writer.cast(writer.string(word), of).of(of).but(finite=False)
    text, size = display(value, of), abs(value) or math.inf
    if of.id is T.R4:  # read from text, so that it is rounded only once
        return writer.cast(Fragment(f"'{text}'"), of).of(of, size)
    text = text.removesuffix(".0")
    is_short = "e" not in text and len(text) <= _DIGITS_OF_A_DOUBLE and text != "-0"
    has_exponent = "e" in text or writer.dialect.name == "postgres"
    part = writer.fill(_DOUBLE, number(text if has_exponent else f"{text}e0")).of(of, size)
    return part.but(loose=number(text) if is_short else None)
