"""What is wrong, or may go wrong, in a package."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ...checker import find_warnings
from ...dtypes.types import T
from ...errors import CompileError, Diagnostic, EvaluationError, LimitError, Span, TruncationError
from ..dtsx.model import Use
from ..dtsx.project import Unreadable
from ..expressions.analysis import NO_LOCALE, NO_VALUE, Analysis, how_to_give, masked
from ..expressions.system import SET_BY_EVENT
from ..loaded import LoadedPackage

Severity = Literal["error", "warning"]
_OF_TRUNCATION = ("always-truncates", "may-truncate", "result-too-long")
_CONDITIONS = (Use.CONDITION, Use.CONSTRAINT, Use.LOOP_TEST)


@dataclass(frozen=True)
class Finding:
    """A diagnostic with its place. `source` is empty where no expression is at fault."""

    file: str
    line: int
    place: str
    source: str
    diagnostic: Diagnostic

    def render(self) -> str:
        found = self.diagnostic
        where = f"{self.file}:{self.line}, {self.place}" if self.place else None
        if self.source:
            return found.render(self.source, where)
        lines = [f"{found.severity}[{found.code}]: {found.message}"]
        lines += [f"  in {where}"] if where else []
        return "\n".join(lines + ([f"  hint: {found.hint}"] if found.hint else []))


def check_unreadable(file: Unreadable, severity: Severity | None = None) -> Finding:
    """SSIS accepts an encrypted package, so not being able to look inside it is a warning."""
    error = file.error
    severity = severity or ("warning" if error.code == "package-encrypted" else "error")
    found = Diagnostic(error.code, error.message, Span(0, 0), error.hint, severity=severity)
    return Finding(file.file, 1, "", "", found)


def check_package(package: LoadedPackage) -> Iterator[Finding]:
    for label, error in package.project.unreadable:
        yield check_unreadable(Unreadable(label, error), "warning")
    for listed in package.expressions:
        analysis = listed.analysis
        if not (found := [*_of_target(analysis), *_of_expression(analysis)]):
            continue
        hidden = masked(
            CompileError(analysis.source, found), package.masker, secret=analysis.is_secret
        )
        assert isinstance(hidden, CompileError)
        for diagnostic in hidden.diagnostics:
            if listed.disabled and diagnostic.severity == "error":
                # SSIS does not validate what is disabled.
                message = diagnostic.message + " (in a disabled task)"
                diagnostic = replace(diagnostic, severity="warning", message=message)
            yield Finding(listed.file, listed.line, listed.place, hidden.source, diagnostic)


def _whole(analysis: Analysis) -> Span:
    source = analysis.source
    return Span(len(source) - len(source.lstrip()), len(source.rstrip()))


def _of_target(analysis: Analysis) -> Iterator[Diagnostic]:
    target, span = analysis.target, _whole(analysis)
    if analysis.site.use is Use.VARIABLE:
        if target and target in analysis.reads and not analysis.assigns:
            message = f"{target.name} reads itself, so its value changes each time it is read"
            yield Diagnostic("reads-itself", message, analysis.reads[target], severity="warning")
    elif analysis.assigns and not target:
        message = f"there is no variable {analysis.assigns} to assign this to"
        yield Diagnostic("unknown-variable", message, span, ssis_code=0xC00470A6)
    elif target and target.read_only:
        message = f"{target.name} is read-only, so this cannot be assigned to it"
        yield Diagnostic("read-only-variable", message, span, ssis_code=0xC001F187)


def _of_expression(analysis: Analysis) -> Iterator[Diagnostic]:
    yield from analysis.diagnostics
    site, expression = analysis.site, analysis.expression
    spans = {variable.name: span for variable, span in analysis.reads.items()} | analysis.absent
    for name, why in analysis.unknown.items():
        # An unknown that only comes through another variable is reported where that is computed.
        if (name in spans or why == NO_LOCALE) and why not in (SET_BY_EVENT, NO_VALUE):
            span, hint = spans.get(name, _whole(analysis)), how_to_give(name, why)
            yield Diagnostic("unknown-value", f"{name} {why}", span, hint, severity="warning")
    for name in (name for name, reaches in analysis.reads_columns.items() if not reaches):
        message = f"no path brings the column {name} to this component"
        hint = "SSIS will not run it until its input is connected or mapped again"
        yield Diagnostic("broken-reference", message, _whole(analysis), hint, severity="warning")
    if not expression:
        return
    is_condition = site.use in _CONDITIONS
    if is_condition and expression.type.id is not T.BOOL:
        yield analysis.not_boolean()
        return
    # An author who ignores or redirects a kind of failure has thought of it.
    null_fails = is_condition and (not site.part or site.part.on_error == "fail")
    warnings = find_warnings(analysis.source, expression.checked, condition=null_fails)
    if site.part and site.part.on_truncation != "fail":
        warnings = tuple(found for found in warnings if found.code not in _OF_TRUNCATION)
    if analysis.failure:
        failure = _of_failure(analysis)
        if failure.severity == "error" or not isinstance(analysis.failure, TruncationError):
            yield failure
            return
        warnings = warnings or (failure,)
    yield from warnings


def _of_failure(analysis: Analysis) -> Diagnostic:
    """An expression that fails with no row: an error only where nothing could change that."""
    error, part = analysis.failure, analysis.site.part
    assert error
    assert analysis.expression
    span = error.span if isinstance(error, EvaluationError) else _whole(analysis)
    root = analysis.expression.checked.tree
    in_storing = root.implicit and span == root.span
    is_limit = isinstance(error, LimitError)  # ours, not SSIS's
    certain = not (analysis.reads_clock or is_limit) and (
        not analysis.reads or (in_storing and not analysis.rests_on)
    )
    if part:  # a data flow fails only when a row comes, and only if told to
        certain = certain and part.on_error == "fail" and not isinstance(error, TruncationError)
    message = error.message + (", with the variables' saved values" if analysis.reads else "")
    return Diagnostic(
        error.code,
        message,
        span,
        error.hint,
        severity="error" if certain else "warning",
        ssis_code=getattr(error, "ssis_code", None),
    )
