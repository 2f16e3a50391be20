"""What a run says when it ends: what it left out, where the rows went, and how they differ."""

from __future__ import annotations

from collections.abc import Iterator

from ...connectors.names import counted, listed
from ...dtypes.locales import find_locale
from ...dtypes.types import STRINGS, T
from ...errors import show
from ..dtsx.kinds import title_of
from ..dtsx.model import Component, Port, Use
from ..masking import Masker
from .comparison import Cells, Comparison
from .destinations import DestinationStep
from .plan import Plan
from .row_steps import RowCountStep
from .runner import Run
from .step import Step

_SORT_AS_ENGLISH = ("en", "de", "fr", "id", "invariant", "it", "nl", "pt", "ru")
_IN_ASCII = str.maketrans({"●": "*", "│": "|", "├": "+", "└": "`", "─": "-", "→": ">", "←": "<"})


def caveats(plan: Plan) -> Iterator[str]:
    """All that SSIS would have done and this run did not."""
    package, task = plan.package, plan.task
    others = [t for t in package.tasks if t is not task and not t.is_container and not t.disabled]
    if others:
        names = ", ".join(f'"{other.name}" ({title_of(other.kind)})' for other in others)
        yield f"only this data flow was run; not run: {names}"
    if task.disabled:
        yield f'"{task.name}" is disabled in the package'
    for site in package.sites:
        if site.use is Use.PROPERTY and site.names == ("Disable",) and site.task in task.outwards():
            value = package.analyser.analyse(site).value
            if value and value.held.value:
                yield f'an expression disables "{site.task.name}", so SSIS would not run this flow'
    for loop in (around for around in task.outwards() if around.kind.endswith("Loop")):
        yield f'the {title_of(loop.kind)} "{loop.name}" was not run, so the flow ran once'
    for variable in sorted(plan.context.rests_on, key=lambda variable: variable.name):
        if variable.set_by:
            yield (
                f"{variable.name} has its saved value, but SSIS would set it in "
                f"{variable.set_by[0]}; --var gives another"
            )
    if package.is_configured:
        yield "the package's configurations were not applied; give their values with --var"
    if (given := package.analyser.locale) and find_locale(given) != find_locale(task.locale):
        yield f"--locale {given} stood in for the package's own locale, {task.locale}"
    if plan.unreached:
        yield "no rows reach " + listed([component.name for component in plan.unreached])
    for component, step in plan.steps.items():
        yield from (f'"{component.name}" {caveat}' for caveat in _of_step(step))


def _of_step(step: Step) -> Iterator[str]:
    component = step.component
    types = {c.type.id for output in component.outputs for c in output.columns if c.type}
    if component.kind == "ScriptComponentHost":
        yield "has a script, which was not run"
    if isinstance(step, DestinationStep) and step.inputs[0].on_error != "fail":
        yield "set aside only rows with too long a text; its real table may refuse others"
    if isinstance(step, DestinationStep) and (retyped := step.retyped):
        yield f"has {listed(retyped)} in the flow's own type; its real table would convert that"
    if step.reads_outside and T.DBTIMESTAMPOFFSET in types:
        yield "has times with offsets, which were moved to UTC"
    locale = find_locale(step.context.locale(component))
    language = locale.name.partition("-")[0] if locale else ""
    if component.kind == "Sort" and language not in _SORT_AS_ENGLISH:
        keys = (c.type for c in component.normal_outputs[0].columns if c.sort_position and c.type)
        if any(found.id in STRINGS for found in keys):
            yield "sorted text in the order of English, which its locale's alphabet may not share"


def picture(run: Run, can_draw: bool = True) -> Iterator[str]:
    """The flow as trees, one from each source and one from each component that joins paths."""
    stack: list[str | tuple[str, Component]] = []
    for component, step in reversed(run.plan.steps.items()):
        stack += [("", component), ""] if len(step.inputs) != 1 else []
    while stack:
        if isinstance(item := stack.pop(), str):
            yield item if can_draw else item.translate(_IN_ASCII)
        else:
            stack += reversed(list(_branches(run, *item)))


def _branches(run: Run, indent: str, component: Component) -> Iterator[str | tuple[str, Component]]:
    """A component's lines, with each component under it where its lines belong."""
    yield f"{indent}● {_label(run, component)}"
    copies = component.kind in ("Multicast", "Cache", "RowCount")  # no row is lost if they end
    paths = [
        (output, step)
        for output in sorted(component.outputs, key=lambda output: output.is_error)
        for step in _fed_by(run, output) or [None]
        if step or (run.rows[output] and not copies)
    ]
    for at, (output, step) in enumerate(paths, 1):
        is_named = len(paths) > 1 or output.is_error or len(component.normal_outputs) > 1
        rows = f"{output.name}: " * (is_named and not copies) + counted(run.rows[output], "row")
        corner, under = ("└", "   ") if at == len(paths) else ("├", "│  ")
        if step is None:
            yield f"{indent}{corner}─ {rows}, connected to nothing"
        elif len(step.inputs) > 1:
            yield f"{indent}{corner}─ {rows} → {step.component.name}"
        elif len(paths) == 1:
            yield from (f"{indent}│ {rows}", (indent, step.component))
        else:
            yield from (f"{indent}{corner}─ {rows}", (indent + under, step.component))


def _fed_by(run: Run, output: Port) -> list[Step | None]:
    return [step for step, _ in run.plan.leads_to[output]]


def _label(run: Run, component: Component) -> str:
    step, title = run.plan.steps[component], title_of(component.kind)
    label = component.name if component.name == title else f"{component.name} ({title})"
    if isinstance(step, RowCountStep):
        return f"{label}: {step.variable} = {step.count}"
    if place := run.places.get(component):
        return f"{label} {'←' if step.reads_outside else '→'} {place}"
    return label


def differences(comparison: Comparison, masker: Masker) -> Iterator[str]:
    def cell(value: str | None) -> str:
        return show(value and masker.text(value))

    def whole(cells: Cells) -> str:
        return ", ".join(f"{name}={cell(value)}" for name, value in cells.items())

    name, against = f'"{comparison.component}"', comparison.against
    if not comparison.missing and not comparison.extra:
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
                    yield f"    {column}: expected {cell(value)}, got {cell(found.got[column])}"
        elif found.expected:
            yield f"  expected row {found.expected_row} is missing: {whole(found.expected)}"
        elif found.got:
            yield f"  row {found.row} of this run is not expected: {whole(found.got)}"
    shown = sum(bool(found.expected) + bool(found.got) for found in comparison.first)
    if more := comparison.missing + comparison.extra - shown:
        yield f"  and {counted(more, 'more row')}"
