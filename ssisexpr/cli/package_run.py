"""What `exec` and `dtexec` share: running a whole package, and showing what it does and did."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from typing import TYPE_CHECKING, Any

from ..connectors.names import counted
from ..errors import Error, ResourceError
from ..options import Option
from ..packages.controlflow.event_log import iso_time
from ..packages.resources.events import TaskRun
from ..packages.run import flow_report, package_report
from ..packages.run.options import RunOptions
from ..packages.run.whole_package import PackageResult, PackageRun, interruption_error
from ..packages.variables.loaded_package import LoadedPackage
from ..timers import after
from .feedback import QUIET_SECONDS, note
from .messages import printable, safe_message, say
from .reports import echo_json, echo_lines, json_value

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_STYLES = {"success": "green", "failure": "red", "stopped": "red", "running": "bold"}


class _LiveTree(package_report.TaskTree):
    def __init__(self) -> None:
        super().__init__()
        self._reading = ""
        self.prints_lines = False  # one as each task ends

    def progress(self, source: str, rows: int, fraction: float | None) -> None:
        share = "" if fraction is None else f" ({fraction:.0%})"
        self._reading = f"{source}: {counted(rows, 'row')}{share}"

    def ended(self, run: TaskRun) -> None:
        super().ended(run)
        self._reading = ""
        if self.prints_lines:
            with suppress(OSError):  # a reader that has gone away must not stop a load
                echo_lines([package_report.task_line(run)], err=True)

    @contextmanager
    def showing(self) -> Iterator[None]:
        """On a terminal, once the run has proved long. It leaves no trace."""
        if not sys.stderr.isatty():
            yield
            return
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True)
        live = Live(console=console, transient=True, get_renderable=lambda: self._drawn(console))
        try:
            with after(QUIET_SECONDS, live.start):
                yield
        finally:
            live.stop()

    def _drawn(self, console: Console) -> Text:
        from rich.text import Text

        lines = [*self.lines(can_draw=console.encoding.startswith("utf")), ("", self._reading)]
        # What does not fit is cut from the top, but for the containers that are running.
        cut = max(len(lines) - console.height + 8, 0)
        kept = [line for at, line in enumerate(lines) if at >= cut or line[0] == "running"]
        texts = (Text(printable(line), _STYLES.get(result, "dim")) for result, line in kept)
        return Text("\n", no_wrap=True, overflow="ellipsis").join(texts)


def prepared(
    packages: Sequence[LoadedPackage], options: RunOptions, junit: str | None
) -> PackageRun:
    execution = PackageRun(packages, options, _LiveTree(), safe_message)
    if junit:
        package_report.prepare_junit(junit, execution.context)
    return execution


def execute(
    execution: PackageRun,
    *,
    form: str = "text",  # or "json"; "errors" and "none" show less than "text"
    junit: str | None = None,
    only_validates: bool = False,
) -> bool:
    """Whether it succeeded and matched. A refusal is raised after what was done has been shown."""
    context, tree = execution.context, execution.context.listener
    assert isinstance(tree, _LiveTree)
    tree.prints_lines = form in ("text", "json") and not sys.stderr.isatty()
    ending: Error | KeyboardInterrupt | None = None
    try:
        # A Python replacement may print.
        with redirect_stdout(sys.stderr) if form == "json" else nullcontext(), tree.showing():
            result = execution.run(only_validates=only_validates)
    except (Error, KeyboardInterrupt) as error:
        result, ending = execution.result(), error
    except (OSError, MemoryError) as error:
        cause = str(error) or "there is not enough memory"
        result, ending = execution.result(), ResourceError(cause, code="system")
    compared = package_report.compared_lines(result, context)
    if form == "json":
        echo_json(_as_json(result, context.package, ending))
    elif form != "none":
        _show(result, tree if form == "text" else None, context.shown, is_whole=ending is None)
        if compared:
            echo_lines(line for lines in compared for line in lines)
    if junit:
        refusal = (safe_message(str(ending)) or "the run was interrupted") if ending else None
        package_report.write_junit(junit, result, context, refusal)
    if ending:
        raise ending
    return result.succeeded and result.matches


def _show(
    result: PackageResult,
    tree: package_report.TaskTree | None,
    shown: Callable[[str], str],
    *,
    is_whole: bool,
) -> None:
    if tree and result.tasks:
        can_draw = (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf")
        lines = [line for _, line in tree.lines(can_draw=can_draw)]
        changed = list(package_report.changes(result))
        if changed and not result.succeeded:
            changed.insert(0, "This work had already finished, and is not rolled back:")
        echo_lines(map(shown, [*lines, "", *changed]))
    if tree:
        for remark in result.notes:
            note(remark)
    for place, error in result.errors[:1]:
        say(error.within(place).render())
    if len(result.errors) > 1:
        note(
            f"that is the first of {len(result.errors):,} errors; "
            f"{Option('format', 'json')} gives them all"
        )
    if tree and (is_whole or (result.tasks and len(result.packages) > 1)):
        echo_lines(package_report.closing_lines(result))


def _as_json(
    result: PackageResult, package: LoadedPackage, ending: BaseException | None
) -> dict[str, Any]:
    def flagged(error: Error) -> dict[str, Any]:
        record = {"code": error.code, "message": str(error.amended(hint=None)), "hint": error.hint}
        return {name: text and safe_message(text) for name, text in record.items()}

    document = {
        "succeeded": result.succeeded,
        "file": result.file,
        "packages": [p._asdict() | {"seconds": round(p.seconds, 4)} for p in result.packages],
        "variables": {name: json_value(value) for name, value in result.shown_variables.items()},
        "tasks": [package_report.task_record(run, flagged) for run in result.tasks],
        "errors": [{"place": place, **flagged(error)} for place, error in result.errors],
        "tables": [table._asdict() for table in result.tables],
        "written": result.written,
        "removed": result.deleted,
        "matches": result.matches,
        "comparisons": [
            flow_report.comparison_record(c, package.masker) for c in result.comparisons
        ],
        "notes": list(map(safe_message, result.notes)),
        "messages": [
            each._asdict() | {"time": iso_time(each.time), "text": safe_message(each.text)}
            for each in result.messages
        ],
    }
    if isinstance(ending, KeyboardInterrupt):
        ending = interruption_error()
    return document | ({"error": flagged(ending)} if isinstance(ending, Error) else {})
