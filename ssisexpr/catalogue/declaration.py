"""How a function is declared.

A body takes and gives plain values: text as `Units`, exact decimals as fractions, BLOBs as bytes,
and any date or time as the datetime of its DT_DBTIMESTAMP. It never sees NULL, which gives NULL,
unless it is `lazy`: then each argument comes as a callable that evaluates it. A result outside the
result type is an overflow. A body may ask by keyword for `now` and for its arguments' `types`.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

from ..dtypes.promotion import PLAIN, wstr
from ..dtypes.types import BLOBS, INTEGERS, NUMBERS, TEMPORALS, SsisType, T, TypeId
from ..faults import Fault
from .forms import Sql

Units = str
"""Text with one character for each UTF-16 unit, so that a surrogate pair is two."""

Body = TypeVar("Body", bound=Callable[..., Any])


class RowFault(Exception):
    """Raised by a body whose row fails."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Parameter(NamedTuple):
    """What an argument may be."""

    words: str
    accepts: frozenset[TypeId]
    usual: TypeId | None = None  # what to cast an argument of another type to
    converted: bool = False  # whether every argument is cast to `usual`


TEXT = Parameter("text", frozenset({T.WSTR}), T.WSTR)
TEXT_OR_BLOB = Parameter("text or a BLOB", BLOBS | {T.WSTR}, T.WSTR)
INTEGER = Parameter("an integer", INTEGERS, T.I4)
NUMBER = Parameter("a number", NUMBERS, T.R8)
FLOAT = Parameter("a number", NUMBERS, T.R8, converted=True)
TEMPORAL = Parameter("a date or time", TEMPORALS, T.DBTIMESTAMP)
DATE_PART = Parameter("a date part", frozenset({T.WSTR}))
ANY = Parameter("any value", frozenset(TypeId))
NO_BLOB = Parameter("any value but a BLOB", frozenset(TypeId) - BLOBS)

BOOL, I4, UI2, R8, DBTIMESTAMP = (PLAIN[t] for t in (T.BOOL, T.I4, T.UI2, T.R8, T.DBTIMESTAMP))


class Arguments(Protocol):
    """What is known of a call's arguments, by parameter name, before any row is read."""

    def type(self, name: str) -> SsisType: ...

    def value(self, name: str) -> Any:
        """The argument's value if it is static, else None."""


class Computed(NamedTuple):
    """A result type that depends on the arguments."""

    words: str
    of: Callable[[Arguments], SsisType]

    def __str__(self) -> str:
        return self.words


def type_of(name: str) -> Computed:
    return Computed(f"the type of `{name}`", lambda args: args.type(name))


def as_long_as(name: str) -> Computed:
    return Computed(f"DT_WSTR, as long as `{name}`", lambda args: wstr(args.type(name).length))


class Function(NamedTuple):
    name: str
    params: Mapping[str, Parameter]
    result: SsisType | Computed
    examples: Mapping[str, str]  # an expression, and its value as the REPL shows it
    body: Callable[..., Any]
    lazy: bool
    reads_clock: bool
    sql: Sql | None  # None where it has no forms of its own

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.params)})"

    @property
    def doc(self) -> str:
        """Paragraphs, each on one line. The first says what the function gives."""
        paragraphs = (self.body.__doc__ or "").split("\n\n")
        return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


FUNCTIONS: dict[str, Function] = {}


def function(
    name: str,
    *,
    params: Mapping[str, Parameter],
    result: SsisType | Computed,
    examples: Mapping[str, str],
    lazy: bool = False,
    reads_clock: bool = False,
    sql: Sql | None = None,
) -> Callable[[Body], Body]:
    """Declares a function. The engine finds its kernels by its name in lower case."""

    def declare(body: Body) -> Body:
        FUNCTIONS[name] = Function(name, params, result, examples, body, lazy, reads_clock, sql)
        return body

    return declare
