"""What all the tasks of one run share, in its child packages too."""

from __future__ import annotations

import datetime as dt
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...connectors import ReadOptions
from ...connectors.names import counted
from ...errors import Error, LimitError
from ...options import Option
from ...tsql import ObjectName
from ..dataflow.plan import Plan
from ..dtsx.model import Task
from ..resources.databases.connection_strings import is_sql_server
from ..resources.databases.servers import EmbeddedDatabase, Servers
from ..resources.databases.sessions import TableName
from ..resources.environment import Environment
from ..resources.events import DestinationRows, Listener, TaskRun, local_time
from ..resources.files.file_system import Files
from ..scripting.programs import Programs
from ..scripting.replacements import Replacements, matches_path
from ..variables.analysis import masked
from ..variables.loaded_package import LoadedPackage
from .child_packages import ChildPackages
from .event_log import EventLog
from .tasks.base.description import SavedTable

if TYPE_CHECKING:
    from ..scripting.runner import ScriptRunner

_MOST_MESSAGES = 10_000  # that a run's result keeps


class Message(NamedTuple):
    """The `text` that a task's SQL or script printed at a certain `time`.

    `package` is the package's file, and `place` is the task's path in the package.
    """

    time: dt.datetime
    package: str
    place: str
    text: str


class RunState(Listener, ABC):
    """Every note, event and error leaves a run through this, and here loses its secrets.

    `package` is that of `packages` whose turn it is.
    """

    servers: Servers
    files: Files
    programs: Programs
    scripts: ScriptRunner | None  # None unless the user has allowed them to run

    def __init__(
        self,
        packages: Sequence[LoadedPackage],
        listener: Listener,
        replacements: Replacements,
        *,
        reading: ReadOptions,  # for the files that the package itself names
        given_reading: ReadOptions,  # for the user's inputs
        skipped: Collection[str],
        environment_variables: Mapping[str, str],  # by upper-case name
        timeout: float | None,
    ) -> None:
        self.packages, self.package = packages, packages[0]
        self.listener, self.replacements, self.log = listener, replacements, EventLog()
        self.reading, self.given_reading = reading, given_reading
        self.environment_variables = environment_variables
        self._children = {package: ChildPackages(package) for package in packages}
        self._runs: list[TaskRun] = []  # that have not ended, outermost first
        self.messages: list[Message] = []
        self.held: dict[object, Any] = {}
        self.notes: dict[str, None] = {}
        self.running = ""  # the path of the latest task
        # It gives the interruption that a Python replacement has caught, if any.
        self.interruption: Callable[[], BaseException | None] = lambda: None
        self._skipped, self._timeout = skipped, timeout
        self._deadline = timeout and time.monotonic() + timeout
        self._dropped: Counter[str] = Counter()

    @abstractmethod
    def require_table(self, target: EmbeddedDatabase, table: TableName) -> None:
        """Have a table of configurations ready, before the package's other tables are known."""

    @abstractmethod
    def flow_finished(self, plan: Plan, environment: Environment) -> None: ...

    def turn_to(self, package: LoadedPackage) -> None:
        self.package, self.files.project = package, package.project

    @property
    def children(self) -> ChildPackages:
        return self._children[self.package]

    def loaded_packages(self) -> Iterator[LoadedPackage]:
        """Those of the run, and the children that have been found so far."""
        for children in self._children.values():
            yield from children.loaded.values()

    def replacements_of(self, package: LoadedPackage) -> Replacements:
        return self.replacements.within(package.file_name)

    def skips(self, package: LoadedPackage, task: Task) -> bool:
        names = self._skipped if task.parent else ()
        return any(matches_path(name, task.place, package.file_name) for name in names)

    def learn_saved_tables(self, tables: Iterable[SavedTable]) -> None:
        """Tell the embedded servers the columns that a package saved for their tables."""
        for table in tables:
            if not (is_sql_server(table.connection) or self.servers.given_name(table.connection)):
                continue
            if not isinstance(target := self.servers.target(table.connection), EmbeddedDatabase):
                continue
            if table.name:
                name = ObjectName.of(table.name, target.database)
                target.server.learn(name, table.columns, is_whole=table.is_whole)
            else:
                for name, _ in target.server.inspect(table.query, target.database).uses:
                    target.server.learn_result(name, table.columns)

    # Time

    @property
    def seconds_left(self) -> float | None:
        return None if self._deadline is None else max(self._deadline - time.monotonic(), 0)

    def check_interruption(self) -> None:
        if interruption := self.interruption():
            raise interruption

    def check_time(self) -> None:
        self.check_interruption()
        if self.seconds_left == 0:
            message = f"the run took more than {Option('timeout', self._timeout)} seconds"
            raise LimitError(message, code="timeout")

    # What leaves the run. A secret of any package is hidden in what all of them say.

    def shown(self, text: str) -> str:
        for package in self.loaded_packages():
            text = package.masker.message(text)
        return text

    def masked(self, error: Error) -> Error:
        for package in self.loaded_packages():
            error = masked(error, package.masker)
        return error

    def note(self, remark: str) -> None:
        if (remark := self.shown(remark)) not in self.notes:
            self.notes[remark] = None
            self.log.write("note", *self._position, text=remark)
            self.listener.note(remark)

    @property
    def _position(self) -> tuple[str, str]:
        """The file and the path of the innermost task that is running."""
        run = self._runs[-1] if self._runs else None
        return (run.package, run.place) if run else (self.package.file, "")

    def started(self, run: TaskRun) -> None:
        self._runs.append(run)
        self.log.write("start", run.package, run.place)
        self.listener.started(run)

    def ended(self, run: TaskRun) -> None:
        self._runs.pop()
        self.listener.ended(run)
        self.log.task_ended(run)

    def wrote(self, destinations: Sequence[DestinationRows]) -> None:
        if self._runs:
            self._runs[-1].destinations = destinations
        self.listener.wrote(destinations)

    def message(self, text: str) -> None:
        """What the user's own SQL prints before the first task is left out."""
        if not self._runs:
            return
        self.log.write("message", *self._position, text=(text := self.shown(text)))
        self.listener.message(text)
        if len(self.messages) < _MOST_MESSAGES:
            self.messages.append(Message(local_time(), *self._position, text))
        else:
            self.note(
                f"the report keeps only the first {_MOST_MESSAGES:,} messages; "
                f"{Option('log')} records them all"
            )

    def read(self, source: str, rows: Any) -> None:
        self.listener.read(source, rows)

    def progress(self, source: str, rows: int, fraction: float | None) -> None:
        self.check_time()  # so that a long data flow also meets the timeout
        self.listener.progress(self.shown(source), rows, fraction)

    def dropped(self, what: str, rows: int) -> None:
        self._dropped[f'of "{self.running}" {what}'] += rows

    def report_dropped(self) -> None:
        """One note for each output, however often its flow ran."""
        for what, rows in self._dropped.items():
            self.note(f"{counted(rows, 'row')} {what}")
