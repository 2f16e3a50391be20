"""Columns and variables."""

import datetime as dt
from collections.abc import Iterable
from decimal import Decimal
from string import digits
from typing import Any
from uuid import UUID

from ..catalogue import FUNCTIONS
from ..dtypes import SsisType, Variable
from ..dtypes.promotion import text_length, wstr
from ..dtypes.types import BLOBS, DATES, DECIMALS, FLOATS, INTEGERS, STRINGS, TIMES, T
from ..errors import Diagnostic, UsageError, clip
from ..syntax import Syntax
from ..syntax.lexer import reference
from ..syntax.literals import quote
from ..syntax.mistakes import Mistake
from .advice import closest, listed
from .context import Context, NullVariable, widened
from .tree import Node

_NO_COLUMNS_HERE = 0xC00470A4
_NO_LINEAGE_IDS_HERE = 0xC00470A5
_UNKNOWN_DOTTED_COLUMN = 0xC00470DC
_CLOCK_WORDS = ("CURRENT_TIMESTAMP", "SYSDATE", "DATETIME.NOW")
_DAY_ZERO = dt.datetime(1899, 12, 30)
_LEFT_BY_NULL: dict[T, Any] = {
    **dict.fromkeys(STRINGS, ""),
    **dict.fromkeys(INTEGERS, 0),
    **dict.fromkeys(FLOATS, 0.0),
    **dict.fromkeys(DECIMALS, Decimal(0)),
    **dict.fromkeys(DATES, _DAY_ZERO),
    **dict.fromkeys(TIMES, dt.time()),
    T.DBDATE: _DAY_ZERO.date(),
    T.DBTIMESTAMPOFFSET: _DAY_ZERO.replace(tzinfo=dt.UTC),
    T.BOOL: False,
    T.BYTES: b"",
    T.GUID: UUID(int=0),
}


def is_bare_null(syntax: Syntax) -> bool:
    return syntax.kind == "column" and syntax.text.upper() == "NULL"


def column(context: Context, syntax: Syntax, _: object) -> Node | None:
    name = syntax.value
    if is_bare_null(syntax):
        hint = "give it one, as in NULL(DT_I4), or test for it with ISNULL(value)"
        context.report(Mistake.BARE_NULL.at(syntax.span, "NULL needs a type", hint))
    elif name not in context.scope.columns:
        context.report(_unknown_column(context, syntax))
    elif (column_type := context.scope.columns[name]) is None:
        message = f"SSIS has no type for what the column {clip(name)} holds"
        hint = "convert it to text, a number, a date or bytes first"
        context.report(Mistake.COLUMN_TYPE.at(syntax.span, message, hint))
    else:
        context.columns[name] = None
        return widened(Node("column", column_type, syntax.span, name=name))
    return None


def _unknown_column(context: Context, syntax: Syntax) -> Diagnostic:
    name, span, columns = syntax.value, syntax.span, context.scope.columns
    if syntax.text.startswith("#"):
        message = f"no column has the lineage ID {clip(name)}"
        ssis_code = None if columns else _NO_LINEAGE_IDS_HERE
        return Mistake.UNKNOWN_LINEAGE_ID.at(span, message, ssis_code=ssis_code)
    names = [known for known in map(str, columns) if not known.startswith("#{")]
    qualified = [known for known in names if known.endswith(f".{name}")]
    if len(qualified) > 1:
        message = f"{clip(name)} could be {listed(qualified, 'or')}"
        return Mistake.AMBIGUOUS_COLUMN.at(
            span, message, "qualify it with its source component", f"[{qualified[0]}]"
        )
    numbered = [known for known in names if known.rstrip(digits).lower() == f"{name.lower()}_"]
    edit = None
    if name in context.variables_by_short_name or name in context.scope.variables:
        hint, edit = "a variable starts with @", f"@[{name}]"
    elif name.endswith(".Length") and name.removesuffix(".Length") in columns:
        hint, edit = "in SSIS that is", f"LEN({reference(name.removesuffix('.Length'))})"
    elif len(numbered) > 1:  # as a repeated header name is, so neither is the likelier
        hint = f"name one of {listed(numbered)}"
    elif near := (qualified[0] if qualified else closest(name, names)):
        hint = "letter case matters" if near.lower() == name.lower() else "the closest name is"
        edit = f"[{near}]" if syntax.text.startswith("[") else reference(near)
    elif name.upper() in _CLOCK_WORDS:
        hint, edit = "read the clock with", "GETDATE()"
    elif (function := FUNCTIONS.get(name.upper())) and not function.params:
        hint, edit = "a function needs its parentheses", function.signature
    elif names:
        hint = f"the columns are {listed(names)}"
    elif syntax.text.startswith("["):
        hint = "there are no columns here"
    else:
        hint = f"there are no columns here; text goes in double quotes, as in {clip(quote(name))}"
    message = f"there is no column {clip(name)}"
    ssis_code = _NO_COLUMNS_HERE if not columns else _UNKNOWN_DOTTED_COLUMN if "." in name else None
    return Mistake.UNKNOWN_COLUMN.at(span, message, hint, edit, ssis_code=ssis_code)


def variable(context: Context, syntax: Syntax, _: object) -> Node | None:
    matches = _variables_named(context, syntax.value)
    if len(matches) != 1:
        context.report(_unresolved_variable(context, syntax, matches))
        return None
    (name,) = matches
    if name not in context.variables:
        try:
            value_type, value = _typed_value(context.scope.variables[name])
        except UsageError as error:
            message = f"the variable {clip(name)} cannot be used: {error.message}"
            context.report(Mistake.VARIABLE_TYPE.at(syntax.span, message))
            return None
        context.variables[name] = Node("variable", value_type, syntax.span, (), value, name)
    first = context.variables[name]
    if first.value is None:
        return Node("literal", first.type, syntax.span)
    return Node("variable", first.type, syntax.span, (), first.value, name)


def _variables_named(context: Context, name: str) -> list[str]:
    """The keys that `name` can mean. A key with no namespace counts as being in `User`."""
    if "::" not in name:
        short_names = context.variables_by_short_name
        return short_names.get(name) or short_names.get(_other_spelling(name), [])
    spellings = (name, name.removeprefix("User::"), _other_spelling(name))
    return next(([key] for key in spellings if key in context.scope.variables), [])


def _other_spelling(name: str) -> str:
    """Microsoft writes this one system variable both ways."""
    if name.removeprefix("System::") in ("LocaleID", "LocaleId"):
        return name[:-1] + name[-1].swapcase()
    return name


def _typed_value(given: Variable) -> tuple[SsisType, Any]:
    declared = SsisType.parse(given.type)
    if declared.id in BLOBS:
        raise UsageError(f"no variable is a {declared.id}", code="variable-type")
    if isinstance(given, NullVariable):
        return declared, None
    value = _LEFT_BY_NULL[declared.id] if given.value is None else given.value
    if declared.id is T.STR:
        declared = SsisType(T.WSTR, declared.length)
    if declared == SsisType(T.WSTR) and isinstance(value, str):
        return wstr(text_length(value)), value
    return declared, value


def _unresolved_variable(context: Context, syntax: Syntax, matches: Iterable[str]) -> Diagnostic:
    name, span = syntax.value, syntax.span
    if matches := list(matches):
        message = f"{clip(syntax.text)} could be {listed(matches, 'or')}"
        return Mistake.AMBIGUOUS_VARIABLE.at(
            span, message, "qualify it with its namespace", f"@[{matches[0]}]"
        )
    short, by_short_name = name.rpartition("::")[2], context.variables_by_short_name
    edit = None
    if name in context.scope.columns:
        hint, edit = "a column has no @", reference(name)
    elif near := closest(short, by_short_name):
        meant = by_short_name[near][0]
        same_letters = name.lower() in (meant.lower(), near.lower())
        hint = "letter case matters" if same_letters else "the closest name is"
        edit = f"@[{meant}]"
    elif by_short_name:
        hint = f"the variables are {listed(map(str, context.scope.variables))}"
    else:
        hint = "no variables were given"
    return Mistake.UNKNOWN_VARIABLE.at(span, f"there is no variable {clip(name)}", hint, edit)
