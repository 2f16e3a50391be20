"""Declaring a function. The binder, the static check and the manual all read the entry."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ....dataclass import dataclass
from ....errors import Error, SqlError
from ... import types
from ...types import Family, SqlType
from ..casts import as_text, convert
from ..values import TypedSql

Body = TypeVar("Body", bound=Callable[..., TypedSql])
Parameter = Callable[[TypedSql], TypedSql]


@dataclass(frozen=True)
class Function:
    """`body` takes each argument as its parameter converts it. The last parameter repeats."""

    name: str
    parameters: tuple[Parameter, ...]
    body: Callable[..., TypedSql]
    counts: range  # of the arguments that it takes
    takes_date_part: bool

    def check_count(self, count: int) -> None:
        if count not in self.counts:
            least, most = self.counts[0], self.counts[-1]
            wanted = f"{least} to {most}" if least < most else least
            message = f"The {self.name} function requires {wanted} argument(s)."
            raise SqlError(174, message, severity=15)

    def __call__(self, leading: Sequence[Any], arguments: Sequence[TypedSql]) -> TypedSql:
        last = len(self.parameters) - 1
        converted = [self.parameters[min(at, last)](value) for at, value in enumerate(arguments)]
        return self.body(*leading, *converted)


SCALARS: dict[str, Function] = {}
AGGREGATES: dict[str, Function] = {}
WINDOWS: dict[str, Function] = {}


def function(
    names: str,
    *parameters: Parameter,
    among: dict[str, Function] = SCALARS,
    date_part: bool = False,
) -> Callable[[Body], Body]:
    """Declares a function under each of `names`. Its body's defaults make arguments optional.

    With `date_part` the body first takes the part's name. That of an aggregate or a window
    function first takes an `Over`.
    """

    def declare(body: Body) -> Body:
        taken = list(inspect.signature(body).parameters.values())[among is not SCALARS :]
        repeats = any(each.kind is each.VAR_POSITIONAL for each in taken)
        least = sum(each.default is each.empty for each in taken) - repeats
        counts = range(least, 255 if repeats else len(taken) + 1)
        for name in names.split():
            among[name] = Function(name, parameters, body, counts, date_part)
        return body

    return declare


def invalid_argument(of: SqlType, name: str) -> Error:
    return SqlError(8116, f"Argument data type {of} is invalid for the {name} function.")


def ANY(value: TypedSql) -> TypedSql:
    return value


def TEXT(value: TypedSql) -> TypedSql:
    if value.type.is_legacy:
        raise invalid_argument(value.type, "string")
    return as_text(value)


def INT(value: TypedSql) -> TypedSql:
    return convert(value, types.INT)


def COUNT(value: TypedSql) -> TypedSql:
    """A position or a length."""
    return value if value.type == types.BIGINT else INT(value)


def FLOAT(value: TypedSql) -> TypedSql:
    return convert(value, types.FLOAT)


def NUMBER(value: TypedSql) -> TypedSql:
    """A number of its own type, though no narrower than int, money or float."""
    if value.family in (Family.INTEGER, Family.NULL) and value.type != types.BIGINT:
        return INT(value)
    if value.family is Family.MONEY:
        return convert(value, types.MONEY)
    return value if value.family in (Family.INTEGER, Family.DECIMAL) else FLOAT(value)
