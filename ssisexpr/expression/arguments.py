"""What a caller passes, checked and typed."""

from __future__ import annotations

import datetime as dt
from collections.abc import Collection, Container, Iterable, Mapping
from numbers import Integral
from typing import Any

from ..dtypes import SsisType, type_of_value
from ..errors import InputError, UsageError, show
from ..options import Option

VARIABLES_WANTED = "variables must be a mapping of names to values"


def check_arguments(source: object, variables: object, locale: object, now: object) -> None:
    require(isinstance(source, str), "an expression must be text", source)
    require(variables is None or isinstance(variables, Mapping), VARIABLES_WANTED, variables)
    require(isinstance(locale, str | Integral), "locale must be a name or an LCID", locale)
    is_moment = isinstance(now, dt.datetime) and now == now  # pandas' NaT is unequal to itself
    require(now is None or is_moment, "now must be a datetime", now)


def require(holds: bool, rule: str, given: object) -> None:
    if not holds:
        raise UsageError(f"{rule}, not {type(given).__name__}", code="bad-option")


def type_or_none(value: Any) -> SsisType | None:
    try:
        return type_of_value(value)
    except InputError:
        return None


def column_types(columns: Any) -> dict[str, SsisType | None]:
    if columns is None:
        return {}
    if isinstance(columns, Mapping) and all(
        of is None or isinstance(of, str | SsisType) for of in columns.values()
    ):
        return {name: None if of is None else SsisType.parse(of) for name, of in columns.items()}
    from ..engine import tables

    return tables.column_types(columns)


def variable_keys(variables: Iterable[str], columns: Container[str]) -> tuple[str, ...]:
    """The keys under which a caller might put these variables in a row, and that no column has."""
    keys: dict[str, None] = {}
    for name in variables:
        short = name.rpartition("::")[2]
        qualified = name if "::" in name else f"User::{name}"
        keys |= dict.fromkeys((name, qualified, f"@[{qualified}]", f"@{qualified}", f"@{short}"))
    return tuple(key for key in keys if key not in columns)


def refuse_variables_among(names: Container[str], keys: Collection[str]) -> None:
    """`names` are those of a row or a table, and `keys` come from `variable_keys`."""
    for key in keys:
        if key in names:
            raise UsageError(
                f"{show(key)} is a variable, and a value for it among the columns has no effect",
                code="variable-in-row",
                hint=f"give it in {Option('variables')}, or for a compiled expression call bind()",
            )
