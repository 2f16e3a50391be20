"""The containers and the task that are running, and what an error does to each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...errors import Error, LimitError, ResourceError, UnsupportedError, UsageError
from ..dtsx.model import Task
from ..environment.events import TaskRun
from ..environment.servers import Transaction
from ..environment.variables import Variables
from ..tasks.base.controls import Controls

# Errors that say what we or the user lack, and not what SSIS would have met
_LACKING = ("unknown-value", "unknown-locale")
_REFUSED = (
    *("missing-driver", "unreadable-sql", "unsafe-query"),
    *("ambiguous-layout", "encoding", "misfit", "mixed-column", "not-sorted", "unsaved-formula"),
    *("other-sheets", "out-of-memory", "package-encrypted", "unsupported-type", "xml-dtd"),
)


def ends_run(error: Error) -> bool:
    """Whether an error is no failure of a task, so that no constraint or handler may see it."""
    is_ours = isinstance(error, UnsupportedError | UsageError | LimitError | ResourceError)
    return is_ours or error.code in _LACKING + _REFUSED


def as_refusal(error: Error) -> Error:
    """A value that the user has yet to give is a fault of the call."""
    if error.code not in _LACKING:
        return error
    return UsageError(error.message, code=error.code, hint=error.hint)


@dataclass(eq=False)
class Frame:
    """A handler's parent is its owner, and a child package's is the task that called it."""

    task: Task
    variables: Variables
    controls: Controls
    parent: Frame | None
    run: TaskRun | None  # a package and a handler have that of their parent
    depth: int
    transaction: Transaction | None = None
    errors: int = 0
    is_failed: bool = False

    @property
    def has_failed(self) -> bool:
        return self.is_failed or 0 < self.controls.most_errors <= self.errors

    @property
    def is_handler(self) -> bool:
        return self.task.parent is not None and self.task in self.task.parent.handlers

    @property
    def package(self) -> Frame:
        return next(frame for frame in self.outwards() if frame.task.parent is None)

    def outwards(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent
