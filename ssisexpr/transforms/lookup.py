"""Lookup."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
import pyarrow as pa

from ..errors import UsageError, show
from ..faults import Fault
from ..frames.arrow import take, takeable
from ..frames.base import Frame
from ..frames.kinds import as_frame
from ..options import Option
from .arguments import ColumnNames, names_of, one_of
from .dispositions import Failures, Rejects
from .key_index import ReferenceIndex
from .outputs import OutputFrames, Routing
from .routing import RowTransformation

_MATCHED, _TO_NO_MATCH, _IGNORED = range(3)


class Matches(OutputFrames):
    """The outputs of a `Lookup`, with counts of the rows that did and did not find a match."""

    @property
    def matched(self) -> int:
        """The number of input rows that found a match."""
        return int(np.count_nonzero(self._known_routes() == _MATCHED))

    @property
    def unmatched(self) -> int:
        """The number of input rows that found no match, wherever they were sent."""
        return len(self._known_routes()) - self.matched


class Lookup(RowTransformation):
    """Copies columns from the first reference row with the same key, as SSIS's Lookup does.

    - `reference` is the frame to search, which is held in memory.
    - `on` names the key columns, or maps the input's key columns to the reference's.
    - `add` names the reference columns to copy, or maps output names to them. They replace any
      input columns with the same names. By default all the other reference columns are copied, and
      it is an error if the input already has one of them.
    - `on_no_match` says what happens to a row with no match. `"fail"` raises `EvaluationError`,
      `"ignore"` sends it to `Match` with NULLs, `"redirect"` sends it to `errors`, and `"output"`
      sends it to `No Match`.
    - `cache` is SSIS's cache mode. With `"full"`, text must match exactly and NULL matches NULL.
      With `"partial"` or `"none"`, keys compare as in SQL Server: NULL never matches, and case and
      trailing spaces are ignored.
    - `flags` is a `Comparison` that overrides how text is compared, for a database with another
      collation.
    """

    outputs = ("Match", "No Match")
    extra_routes = ((_IGNORED, "Match"),)
    results = Matches

    def __init__(
        self,
        reference: Any,
        on: ColumnNames,
        add: ColumnNames | None = None,
        *,
        on_no_match: str = "fail",
        cache: str = "full",
        flags: int | None = None,
    ) -> None:
        choices = ("fail", "ignore", "redirect", "output")
        self._on_no_match = one_of("on_no_match", on_no_match, choices)
        by_server = one_of("cache", cache, ("full", "partial", "none")) != "full"
        self._on, frame = names_of("on", on), as_frame(reference)
        self._index = ReferenceIndex(frame, self._on, by_server=by_server, flags=flags)
        self._may_replace = add is not None
        if add is None:
            add = [name for name in frame.names if name not in self._on.values()]
        copies = names_of("add", add).items()
        self._added = {name: takeable(frame.column(old)) for name, old in copies}

    def __call__(self, data: Any) -> Matches:
        """Returns the outputs `Match` (also `output`) and `No Match` for the frame `data`."""
        return cast(Matches, super().__call__(data))

    @property
    def repeated_keys(self) -> int:
        """The number of reference rows that are unused because an earlier row has their key."""
        return self._index.repeats

    def route(self, frame: Frame) -> Routing:
        if not self._may_replace and (both := [n for n in self._added if n in frame.names]):
            raise UsageError(
                f"both the input and the reference have a column {show(both[0])}",
                code="duplicate-column",
                hint=f"say with {Option('add')} which columns to copy, and under what names",
            )
        found = self._index.find(frame)
        missing = found < 0
        rejects = Rejects(len(frame))
        if self._on_no_match != "output":
            hint = self._index.no_match_hint
            failures = Failures.of_rows(
                frame, np.flatnonzero(missing), Fault.NO_MATCH, self._on, hint
            )
            rejects.add(failures, self._on_no_match, "", 0)
        indices = pa.array(found, mask=missing)
        columns = {name: take(values, indices) for name, values in self._added.items()}
        route = _TO_NO_MATCH if self._on_no_match == "output" else _IGNORED
        return Routing(np.where(missing, np.int32(route), np.int32(_MATCHED)), columns, rejects)
