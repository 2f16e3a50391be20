"""A dry run: whether a package or a data flow can be run, and what its user must supply."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import field, replace
from typing import Any

from ...connectors import Address
from ...dataclass import dataclass
from ...dtypes import SsisType
from ...errors import Error, UsageError
from ..controlflow.configurations import SETTING_FAULTS, PropertySetting
from ..controlflow.tasks.step import TaskStep
from ..dataflow.plan import Plan, PlanNode, plan_flow
from ..dtsx.model import Task
from ..resources.datasets.dataset import Dataset
from ..scripting.compiler import ScriptCompiler
from ..scripting.replacements import Replacements
from ..variables.loaded_package import LoadedPackage
from ..variables.store import Variables
from .context import RunContext
from .options import RunOptions
from .overrides import DestinationOverrides, with_flow_names
from .preflight.obstacles import Obstacle, as_lines
from .preflight.tasks import Preflight
from .preflight.usage import Usage

ROLES = ("source", "reference", "destination")


@dataclass(frozen=True)
class DryRun:
    """What the preflight found in a package or a data flow, with secrets masked.

    - `file` is the package's file.
    - `obstacles` lists what is unsupported, and what you must still supply.
    - `flow` describes what a single data flow reads and writes, as JSON values. It is `None` for a
      whole package.
    - `failures` lists the SQL that SQL Server would also reject, as `(place, reason)`.
    """

    file: str
    obstacles: list[Obstacle]
    steps: Sequence[tuple[LoadedPackage, TaskStep]] = ()  # of the tasks that may run
    flow: Mapping[str, Any] | None = None
    titles: Mapping[str, str] = field(default_factory=dict)  # the kind of each of its components
    failures: Sequence[tuple[str, str]] = ()
    usage: Usage = field(default_factory=Usage, repr=False)

    @classmethod
    def of_packages(
        cls,
        packages: Sequence[LoadedPackage],
        options: RunOptions,
        replacements: Replacements,
        settings: Sequence[PropertySetting],
        compiler: ScriptCompiler | None = None,
        known_steps: Mapping[Task, TaskStep] | None = None,
    ) -> list[DryRun]:
        """One for each of some packages that run in turn. A table that is lacking is a need of the
        first that uses it.

        A fault of the user's scripts or settings is raised. Any other is the package's.
        `known_steps` were read under the values that the dry run has, and are not read again.
        """
        context = RunContext(packages, options, None, replacements, is_dry=True, compiler=compiler)
        preflight, refused = Preflight(context, known_steps), dict[LoadedPackage, Error]()
        steps: dict[LoadedPackage, Sequence[tuple[LoadedPackage, TaskStep]]] = {}
        has_run_scripts = False
        try:
            context.run_init_scripts()
            has_run_scripts = True
            with closing(preflight.data.sql):
                for package in packages:
                    first = len(preflight.steps)
                    try:
                        preflight.check_package(package, settings)
                    except Error as error:
                        if _is_of_a_setting(error):
                            raise
                        refused[package] = context.masked(error)
                    steps[package] = preflight.steps[first:]
            preflight.data.sql.check_tables()
        except Error as error:
            if _is_of_a_setting(error) or (
                (options.init or options.schema) and not has_run_scripts
            ):
                raise context.masked(error) from None
            refused = dict.fromkeys(packages, context.masked(error))
        finally:
            for server in context.servers.embedded:
                server.close()
        obstacles, failures = preflight.obstacles, preflight.failures

        def share_of(package: LoadedPackage) -> DryRun:
            if package in refused:
                return cls.refused(package.file, refused[package])
            cut = len(prefix := preflight.prefix_of(package))
            own = [replace(o, place=o.place[cut:]) for o in obstacles if o.place.startswith(prefix)]
            failed = [(place[cut:], why) for place, why in failures if place.startswith(prefix)]
            return cls(
                package.file, own, steps[package], failures=failed, usage=preflight.usages[package]
            )

        return list(map(share_of, packages))

    @classmethod
    def of_flow(
        cls,
        package: LoadedPackage,
        task: Task,
        options: RunOptions,
        replacements: Replacements,
        *,
        is_alone: bool,  # or else a name in the options may be meant for another flow
        compiler: ScriptCompiler | None = None,
    ) -> DryRun:
        plan = plan_flow(variables := Variables(package), task, replacements.find)
        options = with_flow_names(package.saved, plan, options, rejects_unknown=is_alone)
        context = RunContext(
            [package],
            options,
            None,
            replacements,
            is_single_flow=True,
            is_dry=True,
            compiler=compiler,
        )
        preflight = Preflight(context)
        preflight.check_flow(variables, plan, DestinationOverrides(plan, context))
        titles = {read.name: node.title for node in plan.nodes for read in node.description.reads}
        titles |= {node.component.name: node.title for node in plan.nodes}
        return cls(package.file, preflight.obstacles, (), _flow_record(plan, context), titles)

    @classmethod
    def refused(cls, file: str, error: Error) -> DryRun:
        return cls(file, [Obstacle.of("the package", error)])

    @property
    def is_runnable(self) -> bool:
        """Whether it can run, given its inputs, without a further Python replacement."""
        return not any(found.blocks for found in self.obstacles)

    def record(self) -> dict[str, Any]:
        groups: dict[str, list[dict[str, Any]]] = {"blockers": [], "needs": []}
        for found in self.obstacles:
            record = {
                "kind": found.kind,
                "place": found.place,
                "reason": found.reason,
                "hint": found.advice,
            }
            if found.blocks and self.flow:
                record |= {"component": found.place, "kind": self.titles[found.place]}
            groups["blockers" if found.blocks else "needs"].append(record)
        if self.failures:
            groups["failures"] = [{"place": at, "reason": why} for at, why in self.failures]
        return {"file": self.file, "runnable": self.is_runnable, **groups, **(self.flow or {})}

    def lines(self) -> Iterator[str]:
        state = "runnable" if self.is_runnable else "not runnable"
        if flow := self.flow:
            yield f"{self.file}: {flow['place']}: {state}{', disabled' if flow['disabled'] else ''}"
            yield from _flow_lines(flow)
        else:
            yield f"{self.file}: {state}"
        for title, blocks in (("stopped by", True), ("needs", False)):
            if found := [each for each in self.obstacles if each.blocks == blocks]:
                yield f"  {title}:"
                yield from (f"  {line}" for line in as_lines(found))
        if self.failures:
            yield "  SQL Server would also reject:"
            yield from (f'    "{place}": {reason}' for place, reason in self.failures)


def _is_of_a_setting(error: Error) -> bool:
    return isinstance(error, UsageError) and error.code in SETTING_FAULTS


def _flow_record(plan: Plan, context: RunContext) -> dict[str, Any]:
    options, task = context.options, plan.task
    ends: dict[str, list[dict[str, Any]]] = {f"{role}s": [] for role in ROLES}
    for node in plan.nodes:
        for read in node.description.reads:
            end = _end(node, read.name, read.dataset, read.columns, options.sources)
            if refusal := read.dataset.refusal():
                end["unreadable"] = context.shown(refusal.message)
            elif not end["given"] and (found := read.dataset.found_beside(context.package.project)):
                end["found"] = str(found)
            ends[f"{read.role}s"].append({"unreadable": None} | end)
        if write := node.description.write:
            columns = {column.name: column.type for column in write.columns}
            end = _end(node, node.component.name, write.dataset, columns, options.destinations)
            ends["destinations"].append(end)
    servers = (end["connection"] for found in ends.values() for end in found if not end["is_file"])
    return {
        "flow": task.name,
        "place": task.place,
        "disabled": task.disabled,
        **ends,
        "connections": sorted(set(filter(None, servers))),
        "unknown": plan.unknown,
    }


def _end(
    node: PlanNode,
    name: str,
    dataset: Dataset,
    columns: Mapping[str, SsisType],
    given: Mapping[str, Any],
) -> dict[str, Any]:
    return {
        "component": name,
        "kind": node.title,
        "connection": dataset.connection.name if dataset.connection else None,
        "is_file": dataset.is_file,
        "table": dataset.shown_table or None,
        "query": dataset.shown_query or None,
        "file": dataset.shown_file or None,
        "found": None,
        "given": str(Address.parse(given[name])) if name in given else None,
        "columns": [{"name": column, "type": str(of)} for column, of in columns.items()],
    }


def _flow_lines(record: Mapping[str, Any]) -> Iterator[str]:
    for role in ROLES:
        for end in record[f"{role}s"]:
            what = [end["file"], end["table"] and f"table {end['table']}"]
            what.append(end["found"] and "found beside the package")
            if end["connection"] and not end["is_file"]:
                what.append(f'connection "{end["connection"]}"')
            what.append(end["given"] and f"given as {end['given']}")
            details = ", ".join(filter(None, what))
            yield f'  {role} "{end["component"]}" ({end["kind"]})' + (details and f": {details}")
            query = (end["query"] or "").splitlines()
            yield from (f"      {line}" for line in query if line.strip())
            if role != "destination" and not end["found"] and end["columns"]:
                columns = (f"{column['name']} {column['type']}" for column in end["columns"])
                yield "    columns: " + "; ".join(columns)
    for name, why in record["unknown"].items():
        yield f"  {name} {why}"
