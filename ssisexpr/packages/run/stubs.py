"""A starting file for Python replacements: one for each script, with its source as a comment."""

from __future__ import annotations

import keyword
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...dataclass import dataclass
from ..controlflow.tasks.base.description import ScriptCode
from ..controlflow.tasks.step import TaskStep
from ..dataflow.plan import PlanNode
from ..dtsx.flow_model import Column, Component, distinct_names
from ..dtsx.model import Task
from ..variables.loaded_package import LoadedPackage

_OPENING = '''"""Functions that replace a package's own code. Give this file as --scripts.

context.variables holds the package's variables. context.path(saved, write=False) gives a file,
context.connection(name) a database, and context.log(text) adds a message to the report.
Raising an exception fails the task.
"""
'''
_REGION = re.compile(r"\s*#\s*region\b", re.IGNORECASE)
_REGION_END = re.compile(r"\s*#\s*end\s*region\b", re.IGNORECASE)
_DESIGNERS_REGION = re.compile(r'\s*#\s*region\s+"?(Help:|ScriptResults)', re.IGNORECASE)


@dataclass(frozen=True)
class _Stub:
    name: str
    place: str  # its path, after its package's file name
    arguments: str
    remarks: Sequence[str]


def stubs(steps: Sequence[tuple[LoadedPackage, TaskStep]]) -> str | None:
    """The text of the file, or None if nothing needs a function."""
    found = list({stub.place: stub for each in steps for stub in _stubs_of(*each)}.values())
    lines, entries, taken = [_OPENING], [], {"scripts"}
    bearers = _bearers(steps)
    for stub in found:
        function = _identifier(stub.name, taken)
        lines += ["", f"def {function}({stub.arguments}):"]
        lines += (f"    # {_as_comment(remark)}".rstrip() for remark in stub.remarks)
        lines += ["    raise NotImplementedError", ""]
        name = stub.place if bearers[stub.name] > 1 else stub.name
        entries.append(f"    {name!r}: {function},")
    return "\n".join([*lines, "", "scripts = {", *entries, "}", ""]) if found else None


def _stubs_of(package: LoadedPackage, step: TaskStep) -> Iterator[_Stub]:
    described = step.description
    place = f"{package.file_name}/{step.task.place}"
    if step.lacks_replacement:
        remarks = [f"{step.title} {place}"]
        remarks += (f"{name}: {text}" for name, text in described.settings.items())
        remarks += _variables(package, step.task, described.uses, described.assigns)
        yield _Stub(step.task.name, place, "context", [*remarks, *_source(described.code)])
    for node in described.plan.nodes if described.plan else ():
        write = node.description.write
        if node.lacks_replacement or any(
            d.is_third_party for d in (*node.description.reads, write) if d
        ):
            component, own = node.component, node.description
            remarks = [f"{node.title} {place}/{component.name}"]
            uses = component.properties.get("readonlyvariables", "").split(",")
            remarks += [
                *_variables(package, step.task, uses, own.assigns),
                *_columns(step.task, node),
            ]
            if language := component.properties.get("scriptlanguage", own.code and "VisualBasic"):
                remarks += _source(ScriptCode(language, own.code))
            yield _Stub(component.name, f"{place}/{component.name}", "rows, context", remarks)


def _variables(
    package: LoadedPackage, task: Task, reads: Iterable[str], assigns: Iterable[str]
) -> Iterator[str]:
    for verb, names in (("reads", reads), ("may set", assigns)):
        for found in (v for name in names for v in package.scopes.find(name.strip(), task)):
            yield f"{verb} context.variables[{found.name!r}], {found.type or 'an Object'}"


def _columns(task: Task, node: PlanNode) -> Iterator[str]:
    flow, component = task.flow, node.component
    assert flow
    for port in node.inputs:
        given = "rows" if len(node.inputs) == 1 else f"rows[{port.name!r}]"
        yield f"{given} is a pyarrow table of:"
        yield from _listed(flow.arriving(port).values())
    if not node.inputs:
        yield "rows is None"
    outputs = component.normal_outputs
    for output in outputs:
        if len(outputs) == 1 and output.synchronous_with:
            yield "return the new and changed columns, for the same rows:"
            yield from _listed([*output.columns, *_writable(component, flow.columns)])
        else:
            under = f", in a mapping under {output.name!r}" if len(outputs) > 1 else ""
            yield f"return a frame or a mapping of columns{under}:"
            yield from _listed(output.columns)


def _writable(component: Component, made: Mapping[str, Column]) -> list[Column]:
    return [made.get(c.lineage, c) for port in component.inputs for c in port.columns if c.writable]


def _listed(columns: Iterable[Column]) -> Iterator[str]:
    return (f"    {name}  {column.type}" for column, name in distinct_names(columns).items())


def _source(code: ScriptCode | None) -> list[str]:
    if code is None:
        return []
    if not code.source.strip():
        return ["", "The package holds no source for it."]
    lines = "\n".join(_own_lines(code.source)).strip().splitlines()
    return ["", f"The original, in {code.language}:", "", *lines]


def _own_lines(source: str) -> Iterator[str]:
    """Without the regions that the designer wrote, and without repeated blank lines."""
    depth, was_blank = 0, True  # of the regions that are being left out
    for line in source.splitlines():
        if _DESIGNERS_REGION.match(line) or (depth and _REGION.match(line)):
            depth += 1
        elif depth:
            depth -= bool(_REGION_END.match(line))
        elif line.strip() or not was_blank:
            was_blank = not line.strip()
            yield line


def _as_comment(remark: str) -> str:
    """Nothing in a package can end the comment and become code."""
    return "".join(c if c.isprintable() else " " for c in remark.expandtabs(4))


def _identifier(name: str, taken: set[str]) -> str:
    stem = "_".join(re.findall(r"[a-z0-9]+", name.lower())) or "function"
    stem = f"function_{stem}" if stem[0].isdigit() or keyword.iskeyword(stem) else stem
    numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 2))
    taken.add(free := next(each for each in (stem, *numbered) if each not in taken))
    return free


def _bearers(steps: Sequence[tuple[LoadedPackage, TaskStep]]) -> Counter[str]:
    """How many tasks and components have each name. A function would replace all of them."""
    names: Counter[str] = Counter()
    tasks = {(package.file, step.task.place): step.task for package, step in steps}
    for task in tasks.values():
        names[task.name] += 1
        names.update(each.name for each in (task.flow.components if task.flow else ()))
    return names
