"""From text to a compiled expression, or straight to a value."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from .. import engine
from ..checker import Checked, Scope, check
from ..dtypes import SsisType
from ..dtypes.locales import find_locale
from ..errors import UsageError
from .arguments import (
    check_arguments,
    column_types,
    refuse_variables_among,
    type_or_none,
    variable_keys,
)
from .compiled import Expression
from .variables import Variables


def compile(
    source: str,
    columns: Any = None,
    variables: Mapping[str, Any] | None = None,
    locale: str | int = "en-US",
    now: dt.datetime | None = None,
    *,
    result_type: SsisType | str | None = None,
    optimise: bool = True,
    exact: bool = False,
    data_flow: bool = False,
    _nulls: frozenset[str] = frozenset(),  # untyped columns that hold only NULL
) -> Expression:
    """Checks the expression `source` and returns it as a compiled `Expression`.

    - `columns` maps column names to SSIS types, written as in a cast, such as `"DT_WSTR,50"`. It
      can also be an Arrow schema or a data frame.
    - `variables` maps names such as `"User::Limit"` to values or to `Variable` objects.
    - `locale` is a Windows locale name or LCID, which casts use for numbers and dates as text.
    - `now` sets the time that `GETDATE()` and `GETUTCDATE()` return. Without it, the clock is read
      once for each call.
    - `result_type` converts the result as storing it in a column of that type would.
    - `optimise=False` turns off the optimiser, which does not change any result.
    - `exact` makes results keep the seventh fractional digit of a time and each row's offset.
    - `data_flow` implies `exact`, and adds a rule of a package's data flow: a cast of text that
      reads no column truncates without failing. `Expression.cuts` lists those casts.

    Raises `CompileError` if the expression is invalid, and `UsageError` if an argument is.
    """
    check_arguments(source, variables, locale, now)
    types, given = column_types(columns), dict(variables or {})
    scope = Scope(types, Variables(given), find_locale(locale), str(locale), _nulls, data_flow)
    wanted = SsisType.parse(result_type) if result_type else None
    checked, program = _translated(source, scope, now, wanted, optimise, exact or data_flow)
    # A column that is named like a variable stays declared, so that a row may hold it.
    kept = [
        *checked.columns,
        *(key for key in variable_keys(checked.variables, ()) if key in types),
    ]
    recipe = partial(
        compile,
        source,
        {name: types[name] for name in kept},
        variables=given,
        locale=locale,
        now=now,
        result_type=result_type,
        optimise=optimise,
        exact=exact,
        data_flow=data_flow,
        _nulls=_nulls,
    )
    return Expression(checked, program, recipe, variable_keys(checked.variables, types))


def evaluate(
    source: str,
    row: Mapping[str, Any] | None = None,
    variables: Mapping[str, Any] | None = None,
    locale: str | int = "en-US",
    now: dt.datetime | None = None,
) -> Any:
    """Compiles the expression `source` and returns its value on one row.

    `row` maps column names to values, and each column takes its type from its value. None is a NULL
    of whatever type the expression needs. `variables`, `locale` and `now` are as for `compile`.

    Raises `CompileError` if the expression is invalid, and `EvaluationError` if the row fails.
    """
    check_arguments(source, variables, locale, now)
    if row is not None and not hasattr(row, "keys"):
        raise UsageError("a row is a mapping of column names to values", code="not-a-row")
    values = {} if row is None else dict(row)
    types = tuple((name, type_or_none(value)) for name, value in values.items())
    nulls = frozenset(name for name, value in values.items() if value is None)
    build = _row_program if variables or now else _remembered_row_program
    return build(source, types, nulls, variables or None, locale, now)(values)


def _row_program(
    source: str,
    types: tuple[tuple[str, SsisType | None], ...],
    nulls: frozenset[str],
    variables: Mapping[str, Any] | None,
    locale: str | int,
    now: dt.datetime | None,
) -> engine.RowProgram:
    scope = Scope(dict(types), Variables(variables or {}), find_locale(locale), str(locale), nulls)
    checked, program = _translated(source, scope, now)
    # Every key of the row is a column here, so only those that are spelt as variables can be told.
    keys = variable_keys(checked.variables, checked.columns)
    refuse_variables_among(scope.columns, [key for key in keys if "::" in key or key[0] == "@"])
    return engine.RowProgram(program)


_remembered_row_program = lru_cache(maxsize=64)(_row_program)


def _translated(
    source: str,
    scope: Scope,
    now: dt.datetime | None,
    result_type: SsisType | None = None,
    optimise: bool = True,
    exact: bool = False,
) -> tuple[Checked, engine.Program]:
    settings = engine.Settings(scope.locale, now)
    fold = partial(engine.evaluate_static, settings=settings, source=source)
    checked = check(source, scope, fold, result_type)
    tree = engine.optimise(checked.tree, settings) if optimise else checked.tree
    return checked, engine.Program(tree, settings, source, share=optimise, exact=exact)
