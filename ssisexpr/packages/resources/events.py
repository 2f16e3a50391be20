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
    """Hears of a run's events. This one does nothing with them."""

    def note(self, remark: str) -> None:
        """Something that the user should know, though it is no error. Its secrets are masked."""

    def read(self, source: str, rows: Any) -> None:
        """An Arrow table of a source's or a reference's next rows, typed as they were read."""

    def progress(self, source: str, rows: int, fraction: float | None) -> None:
        """More rows were read. `fraction` is None where the size of the whole is not known."""

    def dropped(self, what: str, rows: int) -> None:
        """The package has let rows go that reach no destination. `what` follows their number."""

    def message(self, text: str) -> None:
        """What the running task's SQL or script has printed."""

    def wrote(self, destinations: Sequence[DestinationRows]) -> None:
        """The running data flow has ended. If it failed, only the rows that stay are counted."""

    def started(self, run: TaskRun) -> None:
        """A task or a container of a whole package has had its turn come."""

    def ended(self, run: TaskRun) -> None:
        """It has its result."""
