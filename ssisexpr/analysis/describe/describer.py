"""The description of some packages, as users ask for it."""

import ntpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from functools import partial
from typing import Unpack

from ...dataclass import dataclass
from ...packages.controlflow.child_packages import member_called
from ...packages.dtsx.flow_model import Component, Port
from ...packages.dtsx.isolation import UnreadableFile
from ...packages.dtsx.model import Constraint, Task
from ...packages.schema.sources import Schema, read_schema
from ...packages.variables.masking import MASK
from ...tsql.deployment.sqlcmd import Script
from ..display import Record
from ..lineage.building import GraphBuilder
from ..lineage.catalogue import SameServers
from ..lineage.flows import Rows
from ..outline import Outline, components_in_order
from ..scan import Paths, ScanOptions, gather
from .records import (
    component_record,
    configuration_records,
    connection_record,
    published,
    task_record,
    variable_records,
)
from .summary import LoadedSchema, SummaryBuilder, loaded_schema
from .text import description_text


@dataclass
class PackageRecords:
    """One package's record, and those of its parts."""

    record: Record
    tasks: dict[Task, Record]
    components: dict[Component, Record]
    carried: dict[Port, Rows]  # by each output of its flows


@dataclass
class ProjectDescription:
    """The result of `describe_packages`. Its records are those of `describe --format json`.

    - `packages` has a record for each package, with its `file`, `name`, `settings`, `parameters`,
      `variables`, `connections`, `configurations`, `calls`, `reads`, `writes`, `not_followed` and
      `tasks`. With a summary, it also has `runnable` and `blockers`. `tasks` is a flat list, in
      which each task has its `place` (its path in the package) and its `depth`. A data flow has
      `components`. Empty fields of a task or a component are left out.
    - `projects` has the parameters and connections that the packages of each folder share.
    - `unreadable` lists the files that could not be read.
    - `summary` sums up all the packages, and is None if it was not asked for.

    The summary has these fields:

    - `tasks` and `components` are counts by kind. Containers, event handlers and disabled tasks
      count too.
    - `servers` lists each database server that a connection or a linked name gives, once.
    - `runnable` is the number of packages that `exec --dry-run` calls runnable, with no option
      except `--schema`.
    - `blockers` gives the number of packages that each cause stops. A parent package also has its
      children's causes.
    - `needs` gives the number of packages that have each kind of need, such as `path` or `table`.
    - `order` lists the files of the packages that no other package calls, runnable or not, in a
      suggested running order.
    - `notes` says where that order is in doubt, and why a schema does not load.
    """

    packages: list[Record] = field(default_factory=list)
    projects: list[Record] = field(default_factory=list)
    unreadable: list[UnreadableFile] = field(default_factory=list)
    summary: Record | None = None

    def to_json(self) -> Record:
        """Return what `describe --format json` prints, as a dict.

        Each entry of its `unreadable` has a `file`, a `code` and a `problem`.
        """
        problems = [
            {"file": each.file, "code": each.error.code, "problem": each.error.message}
            for each in self.unreadable
        ]
        found = {"packages": self.packages, "projects": self.projects, "unreadable": problems}
        return found if self.summary is None else {"summary": self.summary, **found}

    def to_text(self) -> str:
        """Return the text that `describe` prints.

        It does not depend on ids, layout, order within the files, or where the files are.
        """
        return description_text(self.packages, self.projects)


def describe_packages(
    paths: Paths,
    *,
    alone: bool = False,
    schema: Schema = (),
    same_server: SameServers = (),
    summary: bool = True,
    **options: Unpack[ScanOptions],
) -> ProjectDescription:
    """Describe the packages at or under `paths`, which is one path or several.

    - `alone` ignores the parameter and connection files of the packages' projects.
    - `schema` gives the scripts that define the databases, as `--schema` does.
    - `same_server` has pairs of saved names that mean one server.
    - `summary=False` skips the summary, and so saves a dry run of each package.

    The other keywords are those of `ScanOptions`. A file that cannot be read is listed in the
    result's `unreadable`.
    """
    scripts = read_schema(schema)
    with loaded_schema(scripts if summary else ()) as loaded:
        start = partial(Describer, scripts, same_server, loaded if summary else None)
        description, unreadable = gather(paths, options, start, alone=alone)
    return replace(description, unreadable=unreadable)


class Describer:
    """It also traces the lineage, by which it knows what SQL reads and writes."""

    def __init__(
        self, schema: Sequence[Script], same_server: SameServers, loaded: LoadedSchema | None
    ) -> None:
        """With no `loaded` schema, it makes no summary."""
        self.description = ProjectDescription()
        self.lineage = GraphBuilder(schema, same_server)
        self._summary = loaded and SummaryBuilder(loaded, self.lineage.server_identity)
        self._shared: defaultdict[str, dict[tuple[str, str], Record]] = defaultdict(dict)

    def add(self, outline: Outline) -> PackageRecords:
        described = _package_records(outline, self.lineage.add(outline))
        self.description.packages.append(described.record)
        if self._summary:
            self._summary.add(outline, described.record)
        package = outline.package
        shared = self._shared[package.project.label("")]
        connections = (each for each in package.saved.connections if each.file != package.file)
        records = {
            "parameters": variable_records(package, package.scopes.project.values()),
            "connections": [connection_record(outline, each) for each in connections],
        }
        for kind, found in published(records, package).items():
            for record in found:
                # One package may show that a shared value is a secret, where another does not.
                earlier = shared.setdefault((kind, record["name"]), record)
                shared[kind, record["name"]] = max(earlier, record, key=_secrecy_rank)
        return described

    def finish(self) -> ProjectDescription:
        graph = self.lineage.finish()
        touched: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for place, stores in graph.touched.items():
            for access, store in stores:
                touched[place.file, access].add(str(store))
        for place, what in graph.unread:
            touched[place.file, "not_followed"].add(what)
        for record in self.description.packages:
            for key in ("reads", "writes", "not_followed"):
                record[key] = sorted(touched[record["file"], key])
        for folder, shared in self._shared.items():
            record = {"folder": folder, "parameters": [], "connections": []}
            for (kind, _), each in sorted(shared.items(), key=lambda item: item[0]):
                record[kind].append(each)
            if shared:
                self.description.projects.append(record)
        self.description.summary = self._summary.finish(graph) if self._summary else None
        return self.description


def _secrecy_rank(record: Record) -> tuple[int, int]:
    """Ranks the records of one shared value. The one that hides most is the highest."""
    text = str(record)
    hidden_whole = len(text) if record.get("value") == MASK else 0
    return hidden_whole + text.count(MASK), -len(text)


def _package_records(outline: Outline, carried: dict[Port, Rows]) -> PackageRecords:
    package = outline.package
    into: defaultdict[Task | None, list[Constraint]] = defaultdict(list)
    for link in (each for task in outline.steps for each in task.constraints):
        into[link.after].append(link)
    tasks: dict[Task, Record] = {}
    components: dict[Component, Record] = {}
    for task in outline.steps:
        tasks[task] = task_record(outline, task, into[task])
        if task.flow:
            nodes, ordered = outline.nodes(task), components_in_order(task.flow)
            for each in ordered:
                components[each] = component_record(outline, task.flow, each, nodes.get(each))
            tasks[task]["components"] = [components[each] for each in ordered]
    root = package.saved.root
    own = (each for each in package.saved.connections if each.file == package.file)
    parameters = (each for name, each in root.variables.items() if name.startswith("$Package::"))
    of_root = {key: value for key, value in tasks[root].items() if key not in ("kind", "place")}
    record = {
        **of_root,
        "parameters": variable_records(package, parameters),
        "variables": of_root.get("variables", []),
        "connections": [connection_record(outline, c) for c in sorted(own, key=lambda c: c.name)],
        "configurations": configuration_records(package),
        "tasks": [each for task, each in tasks.items() if task is not root],
        "calls": list(_calls(outline)),
    }
    tasks[root] = record = {"file": package.file, **published(record, package)}
    return PackageRecords(record, tasks, components, carried)


def _calls(outline: Outline) -> Iterable[Record]:
    project = outline.package.project
    for task, step in outline.steps.items():
        if call := step.description.call:
            member = member_called(project, call.name.text)
            name = ntpath.basename(call.name.shown.strip()) or "(not known)"
            yield {
                "task": task.place,
                "package": name,
                "file": member and project.label(member),
                "disabled": task not in outline.running,
            }
