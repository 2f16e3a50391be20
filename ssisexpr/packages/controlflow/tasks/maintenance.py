"""The tasks of a maintenance plan that change no row."""

from typing import Self

from ....dataclass import dataclass
from ....errors import UnsupportedError
from ....options import Option
from ...resources.databases.servers import Servers
from ...variables.store import ConnectionManager
from .base.description import TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask

_WORK = {
    "DbMaintenanceCheckIntegrityTask": "checks how a database is stored",
    "DbMaintenanceDefragmentIndexTask": "reorganizes indexes",
    "DbMaintenanceHistoryCleanupTask": "deletes the server's history of backups and jobs",
    "DbMaintenanceReindexTask": "rebuilds indexes",
    "DbMaintenanceShrinkTask": "shrinks a database's files",
    "DbMaintenanceUpdateStatisticsTask": "updates statistics",
}


@dataclass(frozen=True)
class StorageMaintenance(TaskKind):
    """The embedded server has no such storage to look after, so this does nothing and says so."""

    work: str
    connection: ConnectionManager | None
    databases: tuple[str, ...]

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        for location in saved.package.saved.property_locations(saved.task):
            saved.value(location.setting)  # whatever it is, it changes no result
        connection = saved.connection(saved.setting("Connection"))
        selected = (each.get("DatabaseName", "") for each in saved.elements("SelectedDatabases"))
        return cls(_WORK[saved.task.kind], connection, tuple(filter(None, selected)))

    def describe(self) -> TaskDescription:
        settings = {"work": self.work, "databases": ", ".join(self.databases)}
        return TaskDescription(
            {name: text for name, text in settings.items() if text},
            connections=(self.connection,) if self.connection else (),
            check_servers=self.require_embedded,
        )

    def require_embedded(self, servers: Servers) -> None:
        if self.connection and isinstance(servers.target(self.connection), str):
            message = f"it {self.work}, which ssisexpr does not do on an external database"
            raise UnsupportedError(message, hint=f"do that yourself, and give {Option('skip')}")

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        self.require_embedded(environment.databases.servers)
        environment.note(
            f'"{environment.task.place}" did nothing: it {self.work}, '
            "which the embedded database does not need"
        )
        return TaskOutcome()
