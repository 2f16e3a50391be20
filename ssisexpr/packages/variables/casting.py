"""Values converted for a variable or a property, as a cast converts them."""

from __future__ import annotations

import datetime as dt
from functools import lru_cache
from typing import Any

from ...dtypes import SsisType, Variable, type_of_value
from ...dtypes.types import T
from ...errors import Error, InputError, show
from ...expression import Expression, compile
from ..dtsx.model import DeclaredVariable
from .scopes import typed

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
