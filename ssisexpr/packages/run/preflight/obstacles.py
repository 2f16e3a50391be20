"""What stops a package from being run, and what its user has yet to give."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....dataclass import dataclass
from ....errors import CompileError, Error, UnsupportedError, UsageError, ValidationError
from ....options import Option

FUNCTION = "function"
UNSUPPORTED = "unsupported"
FAULTY_EXPRESSION = "faulty-expression"

# The kind of need that each code of a refusal stands for
_NEEDS = {
    "bad-path": "path",
    "checkpoints": "option",
    "missing-connection": "connection file",
    "missing-database": "connection",
    "missing-package": "package",
    "missing-procedure": "procedure",
    "missing-rows": "rows",
    "missing-table": "table",
    "no-output": "option",
    "overwrites-input": "path",
    "path-escapes": "path",
    "required-parameter": "parameter",
    "trial-writes": "option",
    "two-servers": "option",
    "unknown-locale": "value",
    "unknown-value": "value",
    "unmapped-path": "path",
    "unsafe-query": "option",
}


@dataclass(frozen=True)
class Obstacle:
    """Something that is unsupported or missing, described with secrets masked.

    - `kind` is `"unsupported"`, `"function"` if a Python replacement is needed, or the kind of
      thing that is missing, such as `"path"` or `"table"`.
    - `place` is the path in the package. In a child package, it starts with that package's name.
    - `reason` says what is wrong, `advice` says how to fix it, and `code` is the error's code.
    - `is_usage_error` says whether the call is at fault, rather than the package.
    - `is_invalid` says whether SSIS would also reject the package for this reason.
    """

    kind: str
    place: str
    reason: str
    advice: str | None
    is_usage_error: bool
    code: str = ""
    is_invalid: bool = False

    @classmethod
    def of(cls, place: str, error: Error) -> Obstacle:
        kind = FUNCTION if error.code == "not-supplied" else _NEEDS.get(error.code, UNSUPPORTED)
        reason, code = " ".join(error.message.split()), error.code
        if isinstance(error, CompileError):
            reason, code = f"an expression is invalid: {reason}", FAULTY_EXPRESSION
        is_invalid = isinstance(error, ValidationError | CompileError) or code == "unknown-variable"
        return cls(kind, place, reason, error.hint, isinstance(error, UsageError), code, is_invalid)

    @property
    def blocks(self) -> bool:
        """Whether it makes its package not runnable."""
        return self.kind in (UNSUPPORTED, FUNCTION)


def as_lines(obstacles: Iterable[Obstacle]) -> Iterator[str]:
    """What several tasks lack is said once, and so is advice that fixes several things."""
    grouped: dict[str, dict[str, list[str]]] = {}
    for found in sorted(obstacles, key=lambda found: not found.blocks):
        advice = found.advice or found.reason
        grouped.setdefault(advice, {}).setdefault(found.reason, []).append(found.place)
    for advice, reasons in grouped.items():
        for reason, places in reasons.items():
            more = f" and {len(places) - 3:,} more" if len(places) > 3 else ""
            yield "  " + ", ".join(f'"{place}"' for place in places[:3]) + f"{more}: {reason}"
        if advice not in reasons:
            yield f"      {advice}"


def refusal(file: str, obstacles: list[Obstacle]) -> Error:
    """One error for all of them."""
    lines = list(as_lines(obstacles))
    if all(found.is_usage_error for found in obstacles):
        message = "\n".join(
            [f"{file} needs inputs that were not given, so nothing was run", *lines]
        )
        return UsageError(message, code="not-supplied")
    hint = None
    if any(found.kind == UNSUPPORTED for found in obstacles):
        hint = (
            f"a function in {Option('scripts')} can replace a task, "
            f"and {Option('skip', ['TASK'])} leaves one out"
        )
    message = "\n".join([f"{file} cannot be run as it is, so nothing was run", *lines])
    return UnsupportedError(message, hint=hint)
