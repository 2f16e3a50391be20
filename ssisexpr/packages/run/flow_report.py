"""Views of one flow's run: a picture of where the rows went, and how they differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ...connectors.names import counted
from ...errors import show
from ..dataflow.plan import PlanNode
from ..dataflow.streaming import FlowRun
from ..dtsx.flow_model import Port
from ..variables.masking import Masker
from .comparison import Cells, RowComparison

_IN_ASCII = str.maketrans({"●": "*", "│": "|", "├": "+", "└": "`", "─": "-", "→": ">", "←": "<"})
_ARROWS = {"read": "←", "wrote": "→"}


def picture(run: FlowRun, can_draw: bool = True) -> Iterator[str]:
    """The flow as trees, one from each source and one from each component that joins paths."""
    stack: list[str | tuple[str, PlanNode]] = []
    for node in reversed(run.plan.nodes):
        stack += [("", node), ""] if len(node.inputs) != 1 else []
    while stack:
        if isinstance(item := stack.pop(), str):
            yield item if can_draw else item.translate(_IN_ASCII)
        else:
            stack += reversed(list(_branches(run, *item)))


def _branches(run: FlowRun, indent: str, node: PlanNode) -> Iterator[str | tuple[str, PlanNode]]:
    """A component's lines, with each component under it where its lines belong."""
    yield f"{indent}● {_label(run, node)}"
    component, copies = node.component, node.description.copies_rows
    paths = [
        (output, after)
        for output in sorted(component.outputs, key=lambda output: output.is_error)
        for after in _fed_by(run, output) or [None]
        if after or (run.rows[output] and (output.is_error or not copies))
    ]
    for at, (output, after) in enumerate(paths, 1):
        has_choice = len(paths) > 1 or len(component.normal_outputs) > 1
        is_named = output.is_error or (has_choice and not copies)
        count = counted(run.rows[output], "row")
        rows = f"{output.name}: {count}" if is_named else count
        corner, under = ("└", "   ") if at == len(paths) else ("├", "│  ")
        if after is None:
            yield f"{indent}{corner}─ {rows}, not connected"
        elif len(after.inputs) > 1:
            yield f"{indent}{corner}─ {rows} → {after.component.name}"
        elif len(paths) == 1:
            yield from (f"{indent}│ {rows}", (indent, after))
        else:
            yield from (f"{indent}{corner}─ {rows}", (indent + under, after))


def _fed_by(run: FlowRun, output: Port) -> list[PlanNode | None]:
    return [node for node, _ in run.plan.leads_to[output]]


def _label(run: FlowRun, node: PlanNode) -> str:
    name, facts = node.component.name, run.facts[node]
    label = name if name == node.title else f"{name} ({node.title})"
    label += "".join(f" {arrow} {facts[fact]}" for fact, arrow in _ARROWS.items() if fact in facts)
    others = [f"{fact} = {value}" for fact, value in facts.items() if fact not in _ARROWS]
    return f"{label}: {', '.join(others)}" if others else label


def component_records(run: FlowRun) -> list[dict[str, Any]]:
    """What each component did, as JSON values."""
    return [
        {
            "name": node.component.name,
            "kind": node.title,
            "outputs": {output.name: run.rows[output] for output in node.component.outputs},
            **run.facts[node],
        }
        for node in run.plan.nodes
    ]


def comparison_record(comparison: RowComparison, masker: Masker) -> dict[str, Any]:
    record = asdict(comparison)
    del record["has_nulls"]
    for cells in (found[side] for found in record["first"] for side in ("expected", "got")):
        for name, value in (cells or {}).items():
            cells[name] = value and masker.text(value)
    return record


def differences(comparison: RowComparison, masker: Masker) -> Iterator[str]:
    def cell(value: str | None) -> str:
        return show(value and masker.text(value))

    def got(value: str | None) -> str:
        return cell(value) if value or comparison.has_nulls else 'NULL or ""'

    def whole(cells: Cells) -> str:
        return ", ".join(f"{name}={cell(value)}" for name, value in cells.items())

    name, against = f'"{comparison.component}"', comparison.against
    if not comparison.differs:
        yield f"{name} matches {against}: {counted(comparison.equal, 'row')}"
        return
    yield (
        f"{name} differs from {against}: {counted(comparison.equal, 'row')} equal, "
        f"{comparison.missing:,} only expected, {comparison.extra:,} only in this run"
    )
    for found in comparison.first:
        if found.expected and found.got:
            first = next(iter(found.expected))
            which = f"{found.expected_row} ({first}={cell(found.expected[first])})"
            yield f"  expected row {which}, row {found.row} of this run:"
            for column, value in found.expected.items():
                if value != found.got[column]:
                    yield f"    {column}: expected {cell(value)}, got {got(found.got[column])}"
        elif found.expected:
            yield f"  expected row {found.expected_row} is missing: {whole(found.expected)}"
        elif found.got:
            yield f"  row {found.row} of this run is not expected: {whole(found.got)}"
    shown = sum(bool(found.expected) + bool(found.got) for found in comparison.first)
    if more := comparison.missing + comparison.extra - shown:
        yield f"  and {counted(more, 'more row')}"
