"""What a command says on standard error: remarks, progress, and a closing line."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import click

from ..connectors.names import counted
from .messages import printable, say

if TYPE_CHECKING:
    from rich.progress import Progress

    from ..connectors import Source
    from ..jobs import Summary

QUIET_SECONDS = 0.5  # shorter work shows no progress


def note(remark: str) -> None:
    """Show a remark. This is the `notify` of `open_input`."""
    say(f"note: {remark}")


def run_job(
    job: Callable[..., Summary], *arguments: Any, prints_rows: bool, **options: Any
) -> None:
    """Run a job with its notes and progress shown, and say where the rows went."""
    with ProgressBar(prints_rows=prints_rows) as bar:
        summary = job(*arguments, notify=note, progress=bar.follow, **options)
    closing_line(summary)


def closing_line(summary: Summary) -> None:
    click.echo(printable(str(summary)), err=True)


class ProgressBar:
    """A bar on a terminal, once the work has proved long. It leaves no trace.

    Rows printed on the terminal show progress themselves, and a bar would garble them.
    """

    def __init__(self, *, prints_rows: bool = False) -> None:
        wanted = sys.stderr.isatty() and not (prints_rows and sys.stdout.isatty())
        self._bar = _new_bar() if wanted else None
        if self._bar is not None:
            self._task = self._bar.add_task("reading", total=None, rows="")
            # A timer, because a query or a workbook can take long before its first row.
            self._timer = threading.Timer(QUIET_SECONDS, self._bar.start)

    def follow(self, source: Source) -> None:
        self.update(source.name, source.rows_read, source.fraction_read)

    def update(self, label: str, rows: int, fraction: float | None) -> None:
        if self._bar is not None:
            total = None if fraction is None else 1
            shown = counted(rows, "row")
            self._bar.update(
                self._task,
                description=printable(label),
                completed=fraction,
                total=total,
                rows=shown,
            )

    def __enter__(self) -> Self:
        if self._bar is not None:
            self._timer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._timer.cancel()
            self._timer.join()
            self._bar.live.stop()


def _new_bar() -> Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[rows]}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
