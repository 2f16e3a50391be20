"""A variable's value in its type: as saved, as the caller gave it, or as a task stores it."""

from __future__ import annotations

import datetime as dt
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ...checker.context import NullVariable
from ...dtypes import SsisType, Variable, type_of_value
from ...dtypes.types import FLOATS, INTEGERS, T
from ...errors import Error, InputError, UsageError, show
from ...expression import Expression, compile, evaluate, text_reader
from ..dtsx.document import is_true
from ..dtsx.model import DeclaredVariable

NULL_DATE = dt.datetime(1899, 12, 30)  # what NULL leaves in a DateTime variable


def as_property_text(held: Variable, locale: str | int) -> str:
    if held.value is None or isinstance(held.value, str):
        return held.value or ""
    return str(_cast(SsisType.parse(held.type), SsisType(T.WSTR), locale)({"value": held.value}))


def converted(value: Any, wanted: SsisType) -> Any:
    """A value that is not NULL, as a cast to a type gives it. A decimal keeps its digits."""
    found = type_of_value(value)
    if found.id is wanted.id and not isinstance(value, dt.datetime):
        return value
    scale = min(found.fraction_digits if found.id is T.NUMERIC else 15, 28)
    target = SsisType(T.DECIMAL, scale=scale) if wanted.id is T.DECIMAL else wanted
    return _cast(found, target, "en-US")({"value": value})


def stored_in(value: Any, variable: DeclaredVariable) -> Variable:
    wanted = variable.type
    assert wanted
    problem = f"{variable.name} is {wanted.id}, and cannot hold"
    if value is None and wanted.id is T.DATE:
        value = NULL_DATE
    if value is None:
        raise InputError(f"{problem} NULL", code="variable-value")
    try:
        value = converted(value, wanted)
    except Error as error:
        shown = "that value" if variable.sensitive else show(value)
        raise InputError(f"{problem} {shown}", code="variable-value", hint=error.hint) from None
    return typed(value, wanted)


@lru_cache(maxsize=256)
def _cast(before: SsisType, after: SsisType, locale: str | int) -> Expression:
    if after.id is T.WSTR:
        return compile("(DT_WSTR,4000)value", {"value": before}, None, locale)
    return compile("value", {"value": before}, None, locale, result_type=after)


_US_DATES = ("%m/%d/%Y %I:%M:%S %p", "%m/%d/%Y", "%m/%d/%Y %H:%M:%S", "%I:%M:%S %p")


def saved_value(variable: DeclaredVariable) -> Variable | None:
    """The value written in the file, which never follows a locale. None if it cannot be read."""
    assert variable.type
    type_id, text = variable.type.id, variable.saved.strip()
    if variable.is_null:
        return NullVariable(None, variable.type)
    if type_id is T.WSTR:
        return Variable(variable.saved, variable.type)
    if not text:
        return empty_value(variable.type)
    with suppress(ValueError, ArithmeticError, Error):
        if type_id is T.BOOL:
            return Variable(is_true(text), variable.type)
        if type_id is T.DATE:
            return Variable(_saved_date(text), variable.type)
        if type_id in INTEGERS:
            whole = ord(text) if len(text) == 1 and not text.isdigit() else int(text)
            least, most = variable.type.bounds
            return Variable(whole, variable.type) if least <= whole <= most else None
        text = text.replace(",", ".")
        return typed(float(text) if type_id in FLOATS else Decimal(text), variable.type)
    return None


def _saved_date(text: str) -> dt.datetime:
    for pattern in _US_DATES:
        with suppress(ValueError):
            read = dt.datetime.strptime(text, pattern)
            return read if "%Y" in pattern else dt.datetime.combine(NULL_DATE, read.time())
    return dt.datetime.fromisoformat(text).replace(tzinfo=None)


def empty_value(of: SsisType) -> Variable:
    """What a variable holds once NULL is stored in it."""
    empty = {T.WSTR: "", T.BOOL: False, T.DATE: NULL_DATE, T.R4: 0.0, T.R8: 0.0}
    return typed(empty.get(of.id, 0 if of.id in INTEGERS else Decimal(0)), of)


def typed(value: Any, of: SsisType) -> Variable:
    """A Decimal variable has no scale but its value's."""
    if of.id is T.DECIMAL:
        of = SsisType(T.DECIMAL, scale=min(type_of_value(value).fraction_digits, 28))
    return Variable(value, of)


def given_value(variable: DeclaredVariable, given: Any, locale: str | int | None) -> Variable:
    """The caller's value for a variable, in the variable's type. Text is read strictly."""
    wanted = variable.type
    if isinstance(given, Variable):
        if wanted is None:
            return given
        given = given.value
    if wanted is None:
        return Variable(given, type_of_value(given))
    if given is None or (given == "" and wanted.id is not T.WSTR):
        return empty_value(wanted)
    if wanted.id is T.WSTR and isinstance(given, str):
        return Variable(given, wanted)
    text = given.isoformat(" ") if isinstance(given, dt.datetime) else str(given)
    try:
        if wanted.id is T.DECIMAL:
            read = text_reader("value", SsisType(T.NUMERIC, None, 38, 18), locale)({"value": text})
            return typed(Decimal(f"{read:f}".rstrip("0")), wanted)
        if wanted.id is T.WSTR:
            return Variable(evaluate("(DT_WSTR,4000)value", {"value": given}), wanted)
        reader = text_reader("value", wanted, locale if isinstance(given, str) else "en-US")
        return Variable(reader({"value": text}), wanted)
    except Error as error:
        message = (
            f"{variable.name} is {wanted.id}, "
            "and the value given for it cannot be converted to that type"
        )
        raise UsageError(message, code="variable-value", hint=error.hint or error.message) from None
