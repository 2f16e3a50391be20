"""Where the rows of a job went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ..connectors import Sink
from ..connectors.names import counted
from ..dataclass import dataclass


@dataclass(frozen=True)
class Summary:
    """`written` and `rejected` count rows by output. `dropped` is None if none could be."""

    rows_read: int
    written: dict[str, int]
    rejected: dict[str, int]
    dropped: int | None = None

    @staticmethod
    def of(
        rows_read: int, sinks: Iterable[Sink], rejects: Sink | None, dropped: int | None = None
    ) -> Summary:
        written: Counter[str] = Counter()  # several outputs may append to one table
        for sink in sinks:
            written[sink.name] += sink.rows_written
        rejected = {} if rejects is None else {rejects.name: rejects.rows_written}
        return Summary(rows_read, dict(written), rejected, dropped)

    def __str__(self) -> str:
        parts = [f"read {counted(self.rows_read, 'row')}"]
        if self.written:
            parts.append(f"wrote {_counts(self.written)}")
        if self.dropped is not None:
            parts.append(f"dropped {self.dropped:,}")
        if self.rejected:
            parts.append(f"rejected {_counts(self.rejected)}")
        return "; ".join(parts)


def _counts(rows: dict[str, int]) -> str:
    return ", ".join(f"{count:,} to {name}" for name, count in rows.items())
