"""What a command says on standard error: remarks, progress, and a closing line."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Self

from ..connectors.names import counted
from .messages import printable, say

if TYPE_CHECKING:
    import pyarrow as pa
    from rich.progress import Progress

    from ..connectors import Sink, Source

QUIET_SECONDS = 0.5  # shorter work shows no progress


def note(remark: str) -> None:
    """Show a remark. This is the `notify` of `open_input`."""
    say(f"note: {remark}")


def closing_line(
    rows_read: int,
    sinks: Iterable[Sink],
    others: Mapping[str, int] | None = None,
    rejects: Sink | None = None,
) -> None:
    """Say where the rows went. `others` counts the rest, as in `{"dropped": 2}`."""
    written = ", ".join(f"{sink.rows_written:,} to {sink.name}" for sink in sinks)
    parts = [f"read {counted(rows_read, 'row')}", *([f"wrote {written}"] if written else [])]
    parts += [f"{what} {count:,}" for what, count in (others or {}).items()]
    if rejects is not None:
        parts.append(f"rejected {rejects.rows_written:,} to {rejects.name}")
    say(printable("; ".join(parts)))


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

    def batches(self, source: Source) -> Iterator[pa.RecordBatch]:
        """The batches of `source`, with the bar following them."""
        for batch in source.batches():
            yield batch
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
