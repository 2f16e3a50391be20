"""What is known of one expression of a package, and of one variable's value."""

from __future__ import annotations

from dataclasses import field, replace
from typing import Any

from ...checker import not_a_condition
from ...checker.tree import post_order
from ...dataclass import dataclass
from ...dtypes import Variable
from ...errors import (
    CompileError,
    Diagnostic,
    Error,
    EvaluationError,
    RefusalError,
    Span,
    UsageError,
)
from ...expression import Expression
from ...options import VALUE, Option
from ..dtsx.flow_model import Column
from ..dtsx.model import DeclaredVariable, ExpressionLocation
from .masking import Masker

# Why a value is not known, as words to follow its name
NO_PROJECT = "is a project parameter, and no readable Project.params is beside the package"
NO_VALUE = "has an expression that gives no value"
NO_LOCALE = "is not one whose conventions are known"


class UnknownValueError(RefusalError):
    """The `subject` is a variable or a locale whose value the caller has yet to give."""

    def __init__(self, name: str, why: str, place: str | None = None) -> None:
        option = Option("locale") if why == NO_LOCALE else Option("variables", {name: VALUE})
        super().__init__(
            f"{name} {why}",
            code="unknown-value",
            hint=f"give it with {option}",
            subject=name,
            place=place,
            option=option,
        )
        self.why = why


@dataclass
class VariableValue:
    """What a variable holds, or an expression gives."""

    held: Variable
    shown: Any  # with its secrets masked
    unknown: dict[str, str] = field(default_factory=dict)  # if any, `held` is only a placeholder
    rests_on: frozenset[DeclaredVariable] = (
        frozenset()
    )  # the variables whose saved values it is made of

    @property
    def is_masked(self) -> bool:
        return isinstance(self.shown, str) and self.shown != self.held.value


@dataclass
class Analysis:
    """All that is known of one expression."""

    location: ExpressionLocation
    source: str  # without the target of an assignment, and with column names for lineage ids
    assigns: str | None = None
    target: DeclaredVariable | None = None
    columns: dict[str, Column] = field(default_factory=dict)  # by their names in `source`
    reads_columns: dict[str, bool] = field(default_factory=dict)  # whether each reaches it
    reads: dict[DeclaredVariable, Span] = field(default_factory=dict)
    absent: dict[str, Span] = field(default_factory=dict)  # parameters of a missing project
    undeclared: list[str] = field(default_factory=list)  # other names that mean no variable
    unknown: dict[str, str] = field(default_factory=dict)  # a variable's name: why
    rests_on: frozenset[DeclaredVariable] = frozenset()
    diagnostics: list[Diagnostic] = field(default_factory=list)  # errors
    expression: Expression | None = None
    value: VariableValue | None = None
    failure: Error | None = None  # of evaluating it with no row
    is_secret: bool = False

    @property
    def reads_clock(self) -> bool:
        nodes = post_order(self.expression.checked.tree) if self.expression else ()
        return any(node.op in ("GETDATE", "GETUTCDATE") for node in nodes)

    def not_boolean(self) -> Diagnostic:
        assert self.expression
        return not_a_condition(self.source, self.expression.checked.tree)

    def problem(self, masker: Masker) -> Error | None:
        """Why it cannot be used: it is faulty, or rests on a value that is not known."""
        location = self.location
        place = f"{location.file}:{location.line}, {location.place}"
        if self.diagnostics:
            error = CompileError(self.source, self.diagnostics, place)
            return masked(error, masker, secret=self.is_secret)
        for name, why in self.unknown.items():
            return UnknownValueError(name, why, place)
        return None


def masked(error: Error, masker: Masker, *, secret: bool = False) -> Error:
    """A copy of `error` that can be printed."""

    source = error.source if isinstance(error, CompileError | EvaluationError) else None

    def hidden(text: str) -> str:
        return masker.message(masker.source(text, secret=secret, of=source) if source else text)

    hint = error.hint and hidden(error.hint)
    fields: dict[str, Any] = {"message": hidden(error.message), "hint": hint}
    if isinstance(error, CompileError | EvaluationError):
        fields["source"] = masker.source(error.source, secret=secret, keep_length=True)
    if isinstance(error, CompileError):
        fields["diagnostics"] = tuple(
            replace(
                found,
                message=hidden(found.message),
                hint=found.hint and hidden(found.hint),
                label=found.label and hidden(found.label),
                fix=found.fix and masker.source(found.fix, secret=secret, of=source),
                edit=None,
            )
            for found in error.diagnostics
        )
    if isinstance(error, EvaluationError):
        fields["values"] = {
            name: masker.text(value) if isinstance(value, str) else value
            for name, value in error.values.items()
        }
    return error.amended(**fields)


def as_usage_error(error: Error) -> Error:
    """To a whole package, a value that the user has yet to give is a fault of the call."""
    return error.converted(UsageError) if isinstance(error, UnknownValueError) else error
