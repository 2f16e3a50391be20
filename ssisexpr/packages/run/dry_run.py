"""A dry run of a whole package: whether it can be run, and what its user must supply."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...dtypes import SsisType
from ...errors import Error, UsageError
from ..controlflow.configurations import SETTING_FAULTS, Setting
from ..controlflow.state import Context
from ..dataflow.plan import Node, plan_flow
from ..dtsx.model import Task
from ..resources.datasets.dataset import Dataset
from ..resources.events import Listener
from ..scripting.replacements import Functions
from ..variables.loaded_package import LoadedPackage
from ..variables.store import Variables
from .options import PackageOptions
from .preflight.obstacles import Finding, as_lines
from .preflight.state import Visit
from .preflight.tasks import Survey


@dataclass(frozen=True)
class DryRun:
    file: str
    findings: list[Finding]
    visits: list[Visit]

    @classmethod
    def of(
        cls,
        package: LoadedPackage,
        options: PackageOptions,
        functions: Functions,
        settings: Sequence[Setting],
    ) -> DryRun:
        """A fault of the user's scripts or settings is raised. Any other is the package's."""
        context = Context(package, options, Listener(), functions, is_dry=True)
        has_run_scripts = False
        try:
            context.run_scripts()
            has_run_scripts = True
            survey = Survey(context, settings)
        except Error as error:
            is_calls = isinstance(error, UsageError) and error.code in SETTING_FAULTS
            if is_calls or (options.init and not has_run_scripts):
                raise context.masked(error) from None
            return cls.refused(package.file, context.masked(error))
        finally:
            for server in context.servers.embedded:
                server.close()
        return cls(package.file, survey.findings, survey.visits)

    @classmethod
    def refused(cls, file: str, error: Error) -> DryRun:
        return cls(file, [Finding.of("the package", error)], [])

    @property
    def is_runnable(self) -> bool:
        return not any(found.blocks for found in self.findings)

    def record(self) -> dict[str, Any]:
        records = {
            found: {
                "kind": found.kind,
                "place": found.place,
                "reason": found.reason,
                "hint": found.advice,
            }
            for found in self.findings
        }
        return {
            "file": self.file,
            "runnable": self.is_runnable,
            "blockers": [record for found, record in records.items() if found.blocks],
            "needs": [record for found, record in records.items() if not found.blocks],
        }

    def lines(self) -> Iterator[str]:
        yield f"{self.file}: {'runnable' if self.is_runnable else 'not runnable'}"
        for title, blocks in (("stopped by", True), ("needs", False)):
            if found := [each for each in self.findings if each.blocks == blocks]:
                yield f"  {title}:"
                yield from (f"  {line}" for line in as_lines(found))


ROLES = ("source", "reference", "destination")


def flow_needs(package: LoadedPackage, task: Task, functions: Functions) -> dict[str, Any]:
    """A record of JSON values. Its texts are fit to show."""
    plan = plan_flow(Variables(package), task, functions.find)
    ends: dict[str, list[dict[str, Any]]] = {f"{role}s": [] for role in ROLES}
    for node in plan.nodes:
        for read in node.description.reads:
            end = _end(node, read.name, read.dataset, read.columns)
            refusal = read.dataset.refusal()
            found = None if refusal else read.dataset.found_beside(package.project)
            ends[f"{read.role}s"].append(
                end
                | {
                    "found": found and str(found),
                    "unreadable": refusal and package.masker.message(refusal.message),
                }
            )
        if write := node.description.write:
            columns = {column.name: column.type for column in write.columns}
            ends["destinations"].append(_end(node, node.component.name, write.dataset, columns))
    servers = (end["connection"] for found in ends.values() for end in found if not end["is_file"])
    blockers = [
        {"component": node.component.name, "kind": node.title, "reason": node.blocker}
        for node in plan.nodes
        if node.blocker
    ]
    return {
        "file": package.file,
        "flow": task.name,
        "place": task.place,
        "runnable": not blockers,
        "disabled": task.disabled,
        "blockers": blockers,
        **ends,
        "connections": sorted(set(filter(None, servers))),
        "unknown": plan.unknown,
    }


def _end(
    node: Node, name: str, dataset: Dataset, columns: Mapping[str, SsisType]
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
        "columns": [{"name": column, "type": str(of)} for column, of in columns.items()],
    }


def needs_as_text(record: Mapping[str, Any]) -> Iterator[str]:
    state = "runnable" if record["runnable"] else "not runnable"
    yield f"{record['file']}: {record['place']}: {state}{', disabled' * record['disabled']}"
    for blocker in record["blockers"]:
        yield f'  stopped by "{blocker["component"]}": {blocker["reason"]}'
    for role in ROLES:
        for end in record[f"{role}s"]:
            what = [end["file"], end["table"] and f"table {end['table']}"]
            what.append(end["found"] and "found beside the package")
            if end["connection"] and not end["is_file"]:
                what.append(f'connection "{end["connection"]}"')
            details = ", ".join(filter(None, what))
            yield f'  {role} "{end["component"]}" ({end["kind"]})' + (details and f": {details}")
            query = (end["query"] or "").splitlines()
            yield from (f"      {line}" for line in query if line.strip())
            if end.get("unreadable"):
                yield f"    its rows must be given, since {end['unreadable']}"
            if role != "destination" and not end["found"] and end["columns"]:
                columns = (f"{column['name']} {column['type']}" for column in end["columns"])
                yield "    columns: " + "; ".join(columns)
    for name, why in record["unknown"].items():
        yield f"  {name} {why}"
