"""What a run reports while it works."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from dataclasses import field
from typing import Any, NamedTuple

from ...dataclass import dataclass
from ...errors import Error
from ..dtsx.kinds import title_of
from ..dtsx.model import Task


def local_time() -> dt.datetime:
    """The real clock, which pinning a package's own does not change."""
    return dt.datetime.now().astimezone()


class DestinationRows(NamedTuple):
    """The row counts of the destination called `name`.

    `written` counts the rows that it wrote. After a failure, that means the rows that the flow had
    committed, which a surrounding transaction may still roll back. `rejected` counts the rows that
    went to its error output or were ignored.
    """

    name: str
    written: int
    rejected: int


@dataclass(eq=False, slots=True)
class TaskRun:
    """One run of a task or a container. A task whose constraints were not met has no run.

    - `package` is the file of the package that holds the task.
    - `parent` is the run of its container, or of the task that called its package.
    - `result` is `"success"`, `"failure"`, `"disabled"` or `"skipped"`. It is `"running"` until the
      task ends, and `"stopped"` if the whole run was refused or interrupted first.
    - `started` is the real time at which it started, and `seconds` is how long it took.
    - `rows` counts the rows that it wrote, and `passes` counts the passes of a loop.
    - `error` is the task's own error, with secrets masked.
    - `destinations` has the row counts of each destination in a data flow.
    """

    task: Task
    package: str = field(repr=False)
    parent: TaskRun | None = field(repr=False)
    result: str = "running"
    seconds: float = field(default=0.0, repr=False)
    rows: int | None = field(default=None, repr=False)
    passes: int | None = field(default=None, repr=False)
    error: Error | None = field(default=None, repr=False)
    started: dt.datetime = field(default_factory=local_time, repr=False)
    destinations: Sequence[DestinationRows] | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        """The task's name."""
        return self.task.name

    @property
    def place(self) -> str:
        """The task's path in the package, such as `Each file/Stage orders`."""
        return self.task.place

    @property
    def kind(self) -> str:
        """The kind of task, such as `Execute SQL Task`."""
        return title_of(self.task.kind)


class Listener:
    """Receives the events of a run, when you pass it as `listener`.

    Its methods do nothing, so subclass it and override the ones that you need.
    """

    def note(self, remark: str) -> None:
        """Called with each note, which is a remark and not an error. Secrets are masked."""

    def read(self, source: str, rows: Any) -> None:
        """Called with the next rows of a source or a reference table, as an Arrow table."""

    def progress(self, source: str, rows: int, fraction: float | None) -> None:
        """Called when more rows were read. `fraction` is None if the total is not known."""

    def dropped(self, what: str, rows: int) -> None:
        """Called with a number of rows that reach no destination. `what` describes them."""

    def message(self, text: str) -> None:
        """Called with each message that the running task's SQL or script prints."""

    def wrote(self, destinations: Sequence[DestinationRows]) -> None:
        """Called when a data flow ends. If it failed, only the rows that stay are counted."""

    def started(self, run: TaskRun) -> None:
        """Called when a task or a container starts, in the run of a whole package."""

    def ended(self, run: TaskRun) -> None:
        """Called when a task or a container ends, and `run` has its result."""
