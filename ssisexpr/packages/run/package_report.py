"""Views of a whole package's run: a tree of its tasks, JSON and JUnit."""

from __future__ import annotations

import re
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import field
from pathlib import Path
from typing import Any

from ...connectors import Outputs
from ...connectors.names import counted
from ...dataclass import dataclass
from ...errors import Error
from ..controlflow.event_log import counts_of, iso_time
from ..dtsx.model import Task
from ..resources.events import Listener, TaskRun, local_time
from .context import RunContext
from .flow_report import differences
from .options import FilePath
from .whole_package import PackageResult

_MARKS = {"running": "…", "stopped": "■", "failure": "✗", "success": "✓"}
_ASCII_MARKS = {"running": ">", "stopped": "!", "failure": "x", "success": "+"}
_COUNTED = {"failure": "failed", "disabled": "disabled", "skipped": "skipped", "stopped": "stopped"}
_LISTED_FILES = 5  # of one folder
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class TaskSummary:
    """All the runs of one task."""

    label: str
    place: str
    package: str
    is_container: bool
    results: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0
    rows: int | None = None
    passes: int | None = None
    error: Error | None = None  # its first
    inner: dict[Task, TaskSummary] = field(default_factory=dict)

    @property
    def result(self) -> str:
        """The one that matters most."""
        return next(r for r in (*_MARKS, "skipped", "disabled") if self.results[r] > 0)

    @property
    def details(self) -> str:
        runs = self.results.total()
        others = {word: self.results[name] for name, word in _COUNTED.items() if self.results[name]}
        parts = [f"{runs:,} runs"] if runs > 1 else []
        if self.passes is not None:
            parts.append(f"{self.passes:,} pass{'' if self.passes == 1 else 'es'}")
        parts += [f"{count:,} {word}" if runs > 1 else word for word, count in others.items()]
        if self.rows is not None:
            parts.append(counted(self.rows, "row"))
        return ", ".join(parts)


class TaskTree(Listener):
    """Folds the passes of loops into counts, so its size is that of the package."""

    def __init__(self) -> None:
        self.top: dict[Task, TaskSummary] = {}
        self._running: dict[TaskRun, TaskSummary] = {}

    def started(self, run: TaskRun) -> None:
        siblings = self._running[run.parent].inner if run.parent else self.top
        if run.task not in siblings:
            owner = run.task.parent
            is_handled = owner and owner.parent and owner in owner.parent.handlers
            label = f"{owner.name}: {run.name}" if owner and is_handled else run.name
            siblings[run.task] = TaskSummary(label, run.place, run.package, run.task.is_container)
        folded = self._running[run] = siblings[run.task]
        folded.results["running"] += 1

    def ended(self, run: TaskRun) -> None:
        folded = self._running.pop(run)
        folded.results.update({"running": -1, run.result: 1})
        folded.seconds += run.seconds
        folded.error = folded.error or run.error
        if run.rows is not None:
            folded.rows = (folded.rows or 0) + run.rows
        if run.passes is not None:
            folded.passes = (folded.passes or 0) + run.passes

    def walk(self) -> Iterator[tuple[int, TaskSummary]]:
        """Each with its depth. Another thread may be adding to the tree."""
        stack = [(0, folded) for folded in list(self.top.values())[::-1]]
        while stack:
            depth, folded = stack.pop()
            if folded.results.total():
                yield depth, folded
            stack += [(depth + 1, inner) for inner in list(folded.inner.values())[::-1]]

    def lines(self, *, can_draw: bool = True) -> list[tuple[str, str]]:
        """Each task's result, and its line. The tasks of several packages stand under those."""
        has_several, heading = len({each.package for each in list(self.top.values())}) > 1, None
        marks, rows = _MARKS if can_draw else _ASCII_MARKS, []
        for depth, folded in self.walk():
            if has_several and depth == 0 and folded.package != heading:
                rows.append(("", heading := folded.package, "", ""))
            result = folded.result
            label = f"{'  ' * (depth + has_several)}{marks.get(result, '-')} {folded.label}"
            seconds = f"{folded.seconds:.2f} s" if result in _MARKS and folded.seconds else ""
            rows.append((result, label, seconds, folded.details))
        width = min(max((len(row[1]) for row in rows), default=0), 60)
        return [
            (result, f"{label:<{width}}  {seconds:>8}  {details}".rstrip())
            for result, label, seconds, details in rows
        ]


def task_line(run: TaskRun) -> str:
    """A task that has just ended, for a scheduler's log."""
    details = [f"{run.seconds:.2f} s"]
    if run.rows is not None:
        details.append(counted(run.rows, "row"))
    if rejected := sum(each.rejected for each in run.destinations or ()):
        details.append(f"{rejected:,} rejected")
    now = local_time().isoformat(timespec="seconds")
    return f"{now} {run.result:<8} {run.package}: {run.place} ({', '.join(details)})"


def closing_lines(result: PackageResult) -> Iterator[str]:
    """How each package ended."""
    if len(result.packages) == 1:
        ending = "succeeded" if result.succeeded else "failed"
        yield f"{result.file} {ending} in {result.seconds:.1f} s"
    else:
        for file, ending, seconds in result.packages:
            word = "succeeded" if ending == "success" else _COUNTED.get(ending)
            yield f"{file} {word} in {seconds:.1f} s" if word else f"{file} was not run"


def compared_lines(result: PackageResult, context: RunContext) -> list[list[str]]:
    """The text of each comparison."""
    masker = context.package.masker
    return [list(map(context.shown, differences(each, masker))) for each in result.comparisons]


def changes(result: PackageResult) -> Iterator[str]:
    """The tables and files that the run changed."""
    for table in result.tables:
        where = f", in {table.file}" if table.file else ""
        yield f"table {table.name}: {counted(table.rows, 'row')}{where}"
    yield from _files("wrote", result.written)
    yield from _files("removed", result.deleted)


def _files(verb: str, paths: Iterable[Path]) -> Iterator[str]:
    folders: dict[Path, list[Path]] = {}
    for path in paths:
        folders.setdefault(path.parent, []).append(path)
    for folder, files in folders.items():
        if len(files) > _LISTED_FILES:
            yield f"{verb} {len(files):,} files in {folder}"
        else:
            yield from (f"{verb} {file}" for file in files)


def task_record(run: TaskRun, as_record: Callable[[Error], Any]) -> dict[str, Any]:
    return {
        "name": run.name,
        "place": run.place,
        "result": run.result,
        "kind": run.kind,
        "package": run.package,
        "started": iso_time(run.started),
        **counts_of(run),
        **({"error": as_record(run.error)} if run.error else {}),
    }


def prepare_junit(file: FilePath, context: RunContext) -> None:
    """A report that could not be written is refused before any work is done."""
    context.claim_report_file("junit", file)
    with Outputs() as trial:
        trial.make_folder(Path(file).parent)
        trial.open_file(Path(file))
        trial.abandon()


def write_junit(
    file: FilePath, result: PackageResult, context: RunContext, refusal: str | None
) -> None:
    """`refusal` is the text of an error that ended the run."""
    tree = TaskTree()
    for hear in (tree.started, tree.ended):
        for run in result.tasks:
            hear(run)
    document = _junit(result, tree, list(map("\n".join, compared_lines(result, context))), refusal)
    with Outputs() as outputs:
        outputs.make_folder(Path(file).parent)
        outputs.open_file(Path(file)).write(document)


def _junit(
    result: PackageResult, tree: TaskTree, compared: list[str], refusal: str | None
) -> bytes:
    """A case for each task, for each comparison, and for each package as a whole."""
    suite = ET.Element("testsuite", name=_xml(result.file), time=f"{result.seconds:.3f}")

    def case(name: str, group: str, seconds: float, tag: str = "", text: str = "") -> None:
        attributes = {"name": _xml(name), "classname": _xml(group), "time": f"{seconds:.3f}"}
        element = ET.SubElement(suite, "testcase", attributes)
        if tag:
            ET.SubElement(element, tag, message=_xml(text.partition("\n")[0])).text = _xml(text)

    for _, folded in tree.walk():
        if not folded.is_container or folded.error:
            tag = {"failure": "failure", "stopped": "error", "success": ""}.get(
                folded.result, "skipped"
            )
            case(
                folded.place,
                folded.package,
                folded.seconds,
                tag,
                str(folded.error or folded.result),
            )
    for found, text in zip(result.comparisons, compared, strict=True):
        tag = "failure" if found.differs else ""
        case(f"expect {found.component}", result.file, 0, tag, text)
    tag = "error" if refusal else "" if result.succeeded else "failure"
    last = max(sum(each.result != "not run" for each in result.packages) - 1, 0)
    for at, (file, _, seconds) in enumerate(result.packages):
        if at == last:
            case("the package", file, seconds, tag, refusal or "the package failed")
        else:
            case("the package", file, seconds, "skipped" if at > last else "", "not run")
    suite.set("tests", str(len(suite)))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"*/{tag}"))))
    suites = ET.Element("testsuites")
    suites.append(suite)
    ET.indent(suites)
    document: bytes = ET.tostring(suites, "utf-8", xml_declaration=True)
    return document + b"\n"


def _xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
