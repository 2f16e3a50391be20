"""Programs that take their variables as columns, so that a loop need not compile on each pass."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ...checker.tree import post_order
from ...dtypes import SsisType, Variable
from ...dtypes.types import DECIMALS, T
from ...errors import Error
from ...expression import Expression, compile
from .references import with_variables_as


def evaluate_again(
    last: Expression, variables: Mapping[str, Variable], locale: str | int, now: Any
) -> tuple[Any, SsisType] | None:
    """The value and the type that `last` has under other values of its variables.

    None where it must be compiled afresh: a decimal's scale can depend on a variable's value, and a
    failure is to be reported in the expression's own words.
    """
    types = tuple((name, str(held.type)) for name, held in variables.items())
    if program := _program(last, types, locale, now):
        with suppress(Error):
            row = {f"v{at}": held.value for at, held in enumerate(variables.values())}
            return program(row), program.type
    return None


@lru_cache(maxsize=1024)
def _program(
    last: Expression, types: tuple[tuple[str, str], ...], locale: str | int, now: Any
) -> Expression | None:
    if any(node.type.id in DECIMALS for node in post_order(last.checked.tree)):
        return None
    columns = {f"v{at}": of for at, (_, of) in enumerate(types)}
    names = {name: f"v{at}" for at, (name, _) in enumerate(types)}
    with suppress(Error):
        source = with_variables_as(last.source, names)
        natural = compile(source, columns, None, locale, now)
        if natural.type.id is last.type.id:
            return natural
        stored = SsisType(T.WSTR) if last.type.id is T.WSTR else last.type
        return compile(source, columns, None, locale, now, result_type=stored)
    return None
