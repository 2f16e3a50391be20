"""The functions that look at NULL. `NULL(type)` is part of the grammar."""

from collections.abc import Callable
from typing import Any

from ..dtypes.promotion import wstr
from ..dtypes.types import SsisType, T
from .declaration import ANY, BOOL, NO_BLOB, Arguments, Computed, function
from .forms import Forms, Sql


def _replacenull_type(args: Arguments) -> SsisType:
    value, fallback = args.type("value"), args.type("fallback")
    if value.id is not T.WSTR:
        return value
    least = fallback.length if fallback.id is T.WSTR else 0
    return wstr(None if value.length is None or least is None else max(2 * value.length + 2, least))


@function(
    "ISNULL",
    params={"value": ANY},
    result=BOOL,
    examples={"ISNULL(NULL(DT_I4) + 1)": "TRUE", 'ISNULL("")': "FALSE"},
    lazy=True,
)
def isnull(value: Callable[[], Any]) -> bool:
    """Returns TRUE if `value` is NULL. Empty text is not NULL.

    It does not catch an error in `value` (inferred).
    """
    return value() is None


@function(
    "REPLACENULL",
    params={"value": NO_BLOB, "fallback": NO_BLOB},
    result=Computed(
        "the type of `value`, but text has twice its length plus 2, or the length of "
        "`fallback` if that is greater",
        _replacenull_type,
    ),
    examples={'REPLACENULL(NULL(DT_WSTR,10), "n/a")': '"n/a"', "REPLACENULL(7, 0)": "7"},
    lazy=True,
    sql=Sql(Forms("COALESCE({value}, {fallback})")),
)
def replacenull(value: Callable[[], Any], fallback: Callable[[], Any]) -> Any:
    """Returns `value`, or if that is NULL, `fallback` cast to the type of `value`.

    The two may have unrelated types, such as text and a number (observed). `fallback` is evaluated
    only if it is needed, and text in it is never truncated (inferred).
    """
    return fallback() if (found := value()) is None else found
