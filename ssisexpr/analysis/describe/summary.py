"""Some packages at a glance: what they hold, what can run, and in which order they load."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import field
from pathlib import Path

from ... import tsql
from ...dataclass import dataclass
from ...errors import Error
from ...packages.resources.databases.connection_strings import DATABASE_KINDS, server_name
from ...packages.resources.datasets.workbook import is_workbook
from ...packages.run.dry_run import DryRun
from ...packages.run.preflight.obstacles import FUNCTION, Obstacle
from ...packages.run.preflight.usage import Usage
from ...packages.schema.sources import natural_order
from ...tsql.deployment.sqlcmd import Script
from ...tsql.schema import Key
from ..display import Record, without_secrets
from ..lineage.graph import Graph
from ..lineage.naming import as_shown
from ..outline import Outline, kind_of_component
from ..scan import schema_database
from ..setup.answers import some
from ..setup.entry_packages import uncalled
from ..setup.package_order import order_packages
from ..setup.scripts import read_candidate
from .records import published

_DATABASE_FILE = re.compile(r"(?i)^[a-z]:[\\/]|\.(mdb|accdb|xls[xmb]?|sdf)$")  # and so no server


@dataclass
class LoadedSchema:
    """What the dry runs and the order of loading take from the user's schema."""

    database: tsql.Database | None = None
    parents: dict[Key, set[Key]] = field(default_factory=dict)  # by each table's foreign keys
    problem: str = ""  # why it does not load


@contextmanager
def loaded_schema(scripts: Sequence[Script]) -> Iterator[LoadedSchema]:
    """One that does not load stops no description, since lineage only reads its scripts."""
    with ExitStack() as cleanup:
        schema = LoadedSchema()
        try:
            schema.database = cleanup.enter_context(schema_database(scripts))
        except Error as error:
            schema.problem = error.message
        for source in dict.fromkeys((each.project or each.file, each.database) for each in scripts):
            for key, parents in read_candidate(*source).parents.items():
                schema.parents.setdefault(key, set()).update(parents)
        yield schema


class SummaryBuilder:
    def __init__(self, schema: LoadedSchema, server_identity: Callable[[str], str]) -> None:
        self._schema, self._identity = schema, server_identity
        self._counts = defaultdict[str, Counter[str]](Counter)
        self._servers: list[str] = []
        self._usages: dict[str, Usage] = {}
        self._runnable = 0

    def add(self, outline: Outline, record: Record) -> None:
        """It adds `runnable` and `blockers` to the package's record."""
        dry = outline.dry_run(self._schema.database)
        record["runnable"] = dry.is_runnable
        record["blockers"] = published(_blockers(outline, dry), outline.package)
        self._runnable += dry.is_runnable
        self._usages[record["file"]] = dry.usage
        self._servers += without_secrets(list(_servers(outline)), outline.package)
        counts, tasks = self._counts, record["tasks"]
        counts["tasks"].update(task["kind"] for task in tasks)
        counts["components"].update(c["kind"] for t in tasks for c in t.get("components", ()))
        counts["blockers"].update({each["cause"] for each in record["blockers"]})
        counts["needs"].update({each.kind for each in dry.obstacles if not each.blocks})

    def finish(self, graph: Graph) -> Record:
        linked = (store.location for store in graph.stores.values() if store.kind == "table")
        servers: dict[str, str] = {}
        for name in filter(None, [*self._servers, *linked]):
            if not _DATABASE_FILE.search(name):
                servers.setdefault(self._identity(name), name)
        order, notes = self._order()
        if problem := self._schema.problem:
            notes.append(
                f"The schema failed to load, so the dry runs were done without it: {problem}"
            )
        return {
            "tasks": _ranked(self._counts["tasks"]),
            "components": _ranked(self._counts["components"]),
            "servers": sorted(servers.values(), key=str.casefold),
            "runnable": self._runnable,
            "blockers": _ranked(self._counts["blockers"]),
            "needs": _ranked(self._counts["needs"]),
            "order": order,
            "notes": notes,
        }

    def _order(self) -> tuple[list[str], list[str]]:
        """The packages that no other calls, and the doubts about their order."""
        files = sorted(self._usages, key=lambda file: natural_order(Path(file)))
        children = [set(map(os.path.realpath, self._usages[file].children)) for file in files]
        files = [files[at] for at in uncalled(list(map(os.path.realpath, files)), children)]
        ordering = order_packages([self._usages[file] for file in files], self._schema.parents)
        notes = [
            f"The order of {some([os.path.basename(files[at]) for at in doubt.positions])} is not "
            f"certain. {doubt.reason}"
            for doubt in ordering.doubts
        ]
        return [files[at] for at in ordering.positions], notes


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _servers(outline: Outline) -> Iterable[str]:
    """Those that the connections to databases name, whether or not a task uses them."""
    for saved in outline.package.saved.connections:
        connection = outline.variables.connection(saved.id, saved.name)
        if connection.kind in DATABASE_KINDS and not is_workbook(connection):
            yield server_name(as_shown(connection))


def _blockers(outline: Outline, dry: DryRun) -> list[Record]:
    """A package that calls another has that one's blockers too."""
    kinds: dict[str, str] = {}
    for package, step in dry.steps:
        prefix = "" if package is outline.package else f"{package.file_name}/"
        place = prefix + (step.task.place or step.task.name)
        kinds[place] = step.title if step.task.parent else "Package"
        for component in step.task.flow.components if step.task.flow else ():
            kinds[f"{place}/{component.name}"] = kind_of_component(component)
    blockers = [each for each in dry.obstacles if each.blocks]
    replaceable = {each.place for each in blockers if each.kind == FUNCTION}
    return [
        {
            "cause": _cause(each, kinds.get(each.place), is_whole_kind=each.place in replaceable),
            "place": each.place,
            "reason": each.reason,
            "hint": each.advice,
        }
        for each in blockers
    ]


def _cause(obstacle: Obstacle, kind: str | None, *, is_whole_kind: bool) -> str:
    if obstacle.is_invalid:
        return "A mistake that SSIS would reject too"
    if obstacle.code == "unsupported-sql":
        return "SQL that is not supported"
    if kind is None:
        return "An event or a setting that is not supported"
    return kind if is_whole_kind else f"{kind}, not supported as it is set up"
