"""What `exec` and `dtexec` share: running a whole package, and showing what it does and did."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..connectors import Outputs
from ..connectors.names import counted
from ..errors import Error, ResourceError, UsageError
from ..options import Option
from ..packages.resources.events import TaskRun
from ..packages.run import flow_report, package_report
from ..packages.run.options import RunOptions
from ..packages.run.whole_package import PackageResult, PackageRun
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

    def progress(self, source: str, rows: int, fraction: float | None) -> None:
        share = "" if fraction is None else f" ({fraction:.0%})"
        self._reading = f"{source}: {counted(rows, 'row')}{share}"

    def ended(self, run: TaskRun) -> None:
        super().ended(run)
        self._reading = ""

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


def prepared(package: LoadedPackage, options: RunOptions, junit: str | None) -> PackageRun:
    """A report that could not be written is refused before any work is done."""
    execution = PackageRun(package, options, _LiveTree())
    if junit and Path(junit).is_dir():
        raise UsageError(
            f"{Option('junit')} takes a file, and {junit} is a folder", code="bad-option"
        )
    if junit:
        protected = execution.context.protected
        try:
            protected.refuse(Path(junit), junit, is_removed=False)
        except UsageError as error:
            raise error.amended(hint=f"give {Option('junit')} another file") from None
        protected.add([junit])
        with Outputs() as trial:
            trial.make_folder(Path(junit).parent)
            trial.open_file(junit)
            trial.abandon()
    return execution


def execute(
    execution: PackageRun,
    *,
    form: str = "text",  # or "json"; "errors" and "none" show less than "text"
    junit: str | None = None,
    only_validates: bool = False,
) -> bool:
    """Whether it succeeded and matched. A refusal is raised after what was done has been shown."""
    package, tree = execution.context.package, execution.context.listener
    assert isinstance(tree, _LiveTree)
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
    shown = execution.context.shown
    compared = [
        [shown(line) for line in flow_report.differences(each, package.masker)]
        for each in result.comparisons
    ]
    if form == "json":
        echo_json(_as_json(result, package, ending))
    elif form != "none":
        _show(result, tree if form == "text" else None, shown, is_whole=ending is None)
        if compared:
            echo_lines(line for lines in compared for line in lines)
    if junit:
        refusal = (safe_message(str(ending)) or "the run was interrupted") if ending else None
        document = package_report.junit(result, tree, list(map("\n".join, compared)), refusal)
        with Outputs() as outputs:
            outputs.make_folder(Path(junit).parent)
            outputs.open_file(junit).write(document)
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
            changed.insert(0, "This work was finished, and stays done:")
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
    if tree and is_whole:
        ending = "succeeded" if result.succeeded else "failed"
        echo_lines([f"{result.file} {ending} in {result.seconds:.1f} s"])


def _as_json(
    result: PackageResult, package: LoadedPackage, ending: BaseException | None
) -> dict[str, Any]:
    def flagged(error: Error) -> dict[str, Any]:
        record = {"code": error.code, "message": str(error.amended(hint=None)), "hint": error.hint}
        return {name: text and safe_message(text) for name, text in record.items()}

    document = {
        "succeeded": result.succeeded,
        "file": result.file,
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
    }
    if isinstance(ending, KeyboardInterrupt):
        ending = Error("the run was interrupted", code="interrupted")
    return document | ({"error": flagged(ending)} if isinstance(ending, Error) else {})
