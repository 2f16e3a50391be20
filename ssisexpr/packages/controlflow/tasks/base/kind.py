"""What a kind of task is: settings that are read when its turn comes, and what it then does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from .....dataclass import dataclass
from .....errors import UsageError
from ....resources.databases.sessions import WritableSession
from ....scripting.environment import ScriptEnvironment
from ....scripting.programs import Programs
from ....variables.store import ConnectionManager
from .description import PackageCall, TaskDescription
from .saved import SavedTask


@dataclass(frozen=True, kw_only=True)
class TaskEnvironment(ScriptEnvironment):
    """All that a running task can reach."""

    place: str  # its path, after its package's file if the run has several
    call_package: Callable[[PackageCall], None]
    programs: Programs
    seconds_left: Callable[[], float | None]  # until the whole run's timeout
    guesses_paths = False

    def is_late(self) -> bool:
        return self.seconds_left() == 0

    def warn(self, remark: str) -> None:
        """Make a note, and raise OnWarning."""
        self.note(f"{self.place}: {remark}")
        self.fire_warning(remark, 0)

    def session(self, connection: ConnectionManager | None) -> WritableSession:
        if connection is None:
            raise UsageError("it has no connection", code="not-supplied")
        session = super().session(connection)
        assert isinstance(session, WritableSession)
        return session


class TaskOutcome(NamedTuple):
    """What the report says of one run of a task."""

    rows: int | None = None  # that it wrote


class ExecutableKind(ABC):
    """The settings of a task or a container, as a frozen dataclass."""

    @classmethod
    @abstractmethod
    def read(cls, saved: SavedTask) -> Self:
        """Opens nothing, and needs no value to be known."""

    @abstractmethod
    def describe(self) -> TaskDescription: ...


class TaskKind(ExecutableKind):
    @abstractmethod
    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        """Do the task. An error fails it, unless it is of a kind that ends the run."""


class ContainerKind(ExecutableKind):
    repeats = True

    @abstractmethod
    def start(self, environment: TaskEnvironment) -> Iterator[None]:
        """Yield once for each pass through its children, with the variables set for that pass."""
