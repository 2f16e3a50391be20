"""Spans, diagnostics and the exceptions that the library raises."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeVar
from unicodedata import combining, east_asian_width

from .dataclass import dataclass
from .options import Option

if TYPE_CHECKING:
    from pathlib import Path

Kind = TypeVar("Kind", bound="Error")

_EXCERPT_WIDTH = 90
_LONGEST_FIX_SHOWN = 240


class Span(NamedTuple):
    """The characters `source[start:end]` of an expression."""

    start: int
    end: int


class Edit(NamedTuple):
    """A suggested change to an expression: put `text` in place of the characters of `span`."""

    span: Span
    text: str


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning about an expression or a package.

    - `code` is a stable name for the kind of problem, and `message` describes this instance of it.
    - `span` holds the characters at fault, and `label` is shown beside the carets under them.
    - `hint` says what to try, and `edit` is the change that it describes.
    - `fix` is the whole expression, corrected. It is given only if it compiles.
    - `severity` tells errors from warnings.
    - `ssis_code` is the HRESULT that SSIS gives for the same problem, if it has one.
    """

    code: str
    message: str
    span: Span
    hint: str | None = None
    label: str | None = None
    fix: str | None = None
    severity: Literal["error", "warning"] = "error"
    ssis_code: int | None = None
    edit: Edit | None = None
    retype: tuple[str, str] | None = None  # a text column, and a type for it that would do here

    def render(self, source: str | None, place: str | None = None) -> str:
        """Returns the diagnostic as text, with the part of `source` that is at fault underlined.

        `place` says where the expression is, such as in which package and task.
        """
        lines = [f"{self.severity}[{self.code}]: {self.message}"]
        if place:
            lines.append(f"  in {place}")
        if source is not None:
            lines += excerpt(source, self.span, self.label)
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return _joined(lines)


def _joined(lines: list[str]) -> str:
    return "\n".join(map(one_line, lines))


def one_line(text: str) -> str:
    """`text` with its line breaks as escapes, so that no name can add a line to a message."""
    return text.replace("\n", "\\n")


def excerpt(source: str, span: Span, label: str | None = None) -> list[str]:
    """Two lines: the text around `span`, and carets under it."""
    line_start = source.rfind("\n", 0, span.start) + 1
    line = source[line_start:].partition("\n")[0].rstrip("\r")
    at, first, last = span.start - line_start, 0, len(line)
    if len(line) > _EXCERPT_WIDTH:
        first = max(0, at - _EXCERPT_WIDTH // 3)
        last = first + _EXCERPT_WIDTH
    end = min(span.end - line_start, last)
    before = ("..." if first else "") + line[first:at]
    if "\n" in source.strip():
        number = source.count("\n", 0, line_start) + 1
        before = f"{number} | {before}"
    text = before + line[at:last] + ("..." if last < len(line) else "")
    carets = " " * display_width(before) + "^" * max(1, display_width(line[at:end]))
    printable = "".join(c if c.isprintable() else " " for c in text)
    return [f"    {printable}".rstrip(), f"    {carets} {label or ''}".rstrip()]


def display_width(text: str) -> int:
    """How many columns of a terminal `text` takes."""
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


class ErrorLevel(Enum):
    """What an error brings to an end while a package runs."""

    ROW = auto()  # an error output or a disposition may take the row
    TASK = auto()  # SSIS too would fail the task, so constraints and handlers see it
    RUN = auto()  # nothing in the package may see it


class Error(Exception):
    """The base class of the library's exceptions.

    - `code` is a stable name for the kind of error. Test this in a program, because the wording of
      `message` and `hint` may change.
    - `message` says what went wrong, and `hint` says what to try.
    - `subject` names the variable, component or file that the message is about.
    - `place` says where the error occurred, such as a task's path in its package.
    - `option` is the argument that the caller can give to correct the error.

    All but `code` and `message` may be None. An error that ends the run of a whole package also has
    `done`, which is the `PackageResult` so far.
    """

    level = ErrorLevel.TASK
    script_line: tuple[Path, int | None] | None = None  # the user's SQL file and line, if at fault

    def __init__(
        self,
        message: str,
        *,
        code: str,
        hint: str | None = None,
        subject: str | None = None,
        place: str | None = None,
        option: Option | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.hint = hint or (f"give {option}" if option else None)
        self.subject = subject
        self.place = place
        self.option = option

    def __str__(self) -> str:
        lines = [self.message]
        if self.place:
            lines.append(f"  in {one_line(self.place)}")
        if self.hint:
            lines.append(f"  hint: {one_line(self.hint)}")
        return "\n".join(lines)

    def render(self) -> str:
        """Returns the error as the command line prints it, with its code, place and hint."""
        return f"error[{self.code}]: {self}"

    def amended(self, **fields: Any) -> Self:
        """A copy with other values in some fields, such as the place that a caller knows."""
        error = copy(self)
        vars(error).update(fields)
        error.args = (error.message,)
        return error

    def within(self, context: str) -> Self:
        """A copy whose message starts with the task, component or file that met the error."""
        return self.amended(message=f"{context}: {self.message}")

    def converted(self, kind: type[Kind], **fields: Any) -> Kind:
        """The same facts, as another kind of error."""
        return kind(self.message, code=self.code).amended(
            **{name: getattr(self, name) for name in ("hint", "subject", "place", "option")}
            | fields
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take other arguments than `args`, so skip their __init__.
        return Exception.__new__, (type(self), *self.args), self.__dict__


class InputError(Error):
    """A file, table, frame or value cannot be read or written as asked."""


class UsageError(Error):
    """The call is wrong or lacks something that it needs, whatever the data contains."""

    level = ErrorLevel.RUN


class RowError(InputError):
    """A table or a file rejected one row, though it may accept others."""

    level = ErrorLevel.ROW


class RefusalError(InputError):
    """SSIS would have continued, but ssisexpr cannot be sure of giving the same result."""

    level = ErrorLevel.RUN


class UnsupportedError(RefusalError):
    """ssisexpr cannot give SSIS's or SQL Server's answer, and refuses to guess.

    The message names the unsupported feature. This error ends a run, and no event handler or
    failure constraint in the package sees it.
    """

    def __init__(self, message: str, *, code: str = "unsupported", **fields: Any) -> None:
        super().__init__(message, code=code, **fields)


class ValidationError(UnsupportedError):
    """SSIS would also reject this part of a package, so `check` reports it."""


class ResourceError(InputError):
    """The machine or a server is at fault, so the same job may succeed later.

    Examples are a full disk, and a file or database that is locked or cannot be opened.
    """

    level = ErrorLevel.RUN


class SqlError(InputError):
    """The embedded database raised an error that SQL Server would also raise.

    - `number`, `severity` and `state` are SQL Server's.
    - `reason` is the message without its location. `line` and `procedure` give the location.
    - `results` holds every result set of the call. The first `results_before` of them came before
      the error.
    - `outputs` holds the output parameters, and `messages` holds what the call printed.
    - `row` is the index, from 0, of the first rejected row. It is set when rows are loaded, or
      when a statement is run for many rows.
    """

    def __init__(
        self,
        number: int,
        reason: str,
        *,
        severity: int = 16,
        state: int = 1,
        line: int | None = None,
        procedure: str | None = None,
    ) -> None:
        place = f"line {line} of {procedure}" if procedure else f"line {line}"
        message = f"{reason} (error {number})"
        super().__init__(f"{place}: {message}" if line else message, code="sql")
        self.number = number
        self.reason = reason
        self.severity = severity
        self.state = state
        self.line = line
        self.procedure = procedure
        self.results: Sequence[Any] = ()
        self.results_before = 0
        self.outputs: dict[int | str, Any] = {}
        self.messages: Sequence[str] = ()
        self.row: int | None = None


class LimitError(Error):
    """The job exceeds one of the limits in `ssisexpr.limits`."""

    level = ErrorLevel.RUN


class CompileError(Error):
    """An expression is invalid.

    `source` is its text, and `diagnostics` has a `Diagnostic` for each mistake. `code`, `message`
    and `hint` are those of the first mistake.
    """

    def __init__(
        self, source: str, diagnostics: Sequence[Diagnostic], place: str | None = None
    ) -> None:
        first = diagnostics[0]
        super().__init__(first.message, code=first.code, hint=first.hint)
        self.source = source
        self.diagnostics = tuple(diagnostics)
        self.place = place

    def __str__(self) -> str:
        text = "\n\n".join(found.render(self.source, self.place) for found in self.diagnostics)
        fix = self.diagnostics[0].fix
        if not fix or len(fix) > _LONGEST_FIX_SHOWN or "\n" in fix or text.endswith(f" {fix}"):
            return text
        lead = "  fix: " if len(self.diagnostics) == 1 else "\nfix for all: "
        return f"{text}\n{lead}{fix}"

    def render(self) -> str:
        return str(self)


class EvaluationError(Error):
    """An expression or a transformation failed on a row.

    - `row` is the row's index, from 0. If `place` is set, the message shows that instead.
    - `ssis_code` is the HRESULT that SSIS gives for the failure.
    - `source` is the expression, and `span` is the part of it that failed.
    - `values` holds the row's values for the columns which that part reads.
    - `target` names the derived column or the split's output that failed, in a transformation.
    """

    level = ErrorLevel.ROW
    target: str | None = None

    def __init__(
        self,
        message: str,
        *,
        code: str,
        source: str,
        span: Span,
        row: int,
        ssis_code: int,
        values: dict[str, Any] | None = None,
        hint: str | None = None,
        place: str | None = None,
    ) -> None:
        super().__init__(message, code=code, hint=hint)
        self.source = source
        self.span = span
        self.row = row
        self.ssis_code = ssis_code
        self.values = values or {}
        self.place = place

    def __str__(self) -> str:
        lines = [f"{self.message} (0x{self.ssis_code:08X})"]
        if self.place or self.values:
            shown = ", ".join(f"{name} is {show(value)}" for name, value in self.values.items())
            where = self.place or f"row {self.row}"
            lines.append(f"  in {where}, where {shown}" if shown else f"  in {where}")
        if self.source:
            lines += excerpt(self.source, self.span)
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return _joined(lines)


class TruncationError(EvaluationError):
    """A value would be truncated, and the caller did not choose to ignore truncation."""


def show(value: object, most: int = 60) -> str:
    """A value for a message: short, on one line, with NULL and empty text told apart."""
    if value is None:
        return "NULL"
    if isinstance(value, int) and value.bit_length() > 1024:  # str() refuses the longest
        return f"a number of {value.bit_length()} bits"
    text = value.hex().upper() if isinstance(value, bytes) else str(value)
    short = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:most])
    more = "..." if len(text) > most else ""
    return f'"{short}"{more}' if isinstance(value, str) else short + more


def clip(text: str, most: int = 60) -> str:
    """Part of an expression for a message: short and on one line."""
    short = "".join(c if c.isprintable() else " " for c in text[:most])
    return short + "..." if len(text) > most else short
