"""A dry run of a data flow: whether it can be run, and what it reads and writes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...dtypes import SsisType
from ..datasets.dataset import Dataset
from ..dtsx.model import Task
from ..environment.functions import Functions
from ..environment.variables import Variables
from ..loaded import LoadedPackage
from ..runtime.plan import Node, plan_flow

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
