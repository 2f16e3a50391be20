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
    """A Lookup's outputs, and how many rows found a match, wherever the others were sent."""

    @property
    def matched(self) -> int:
        return int(np.count_nonzero(self._known_routes() == _MATCHED))

    @property
    def unmatched(self) -> int:
        return len(self._known_routes()) - self.matched


class Lookup(RowTransformation):
    """Give each row the columns of the first `reference` row that has its key.

    `on` names the key columns, or maps the input's to the reference's. `add` names the reference
    columns to copy, or maps output names to them; an input column of that name is replaced. By
    default they are all the reference's other columns, and none may replace one.

    A call gives the outputs "Match" (also `.output`) and "No Match", and `.errors`. `on_no_match`
    is "fail", "ignore" (on to Match, with NULLs), "redirect" (to the errors) or "output" (to No
    Match). With `cache="full"` SSIS compares: text exactly, and NULL equal to NULL. With "partial"
    or "none" SQL Server does: NULL never matches, trailing spaces do not count, and by default
    neither does case. `flags` overrides how text is compared.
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
        self._by_server = one_of("cache", cache, ("full", "partial", "none")) != "full"
        self._on, frame = names_of("on", on), as_frame(reference)
        self._index = ReferenceIndex(frame, self._on, by_server=self._by_server, flags=flags)
        self._may_replace = add is not None
        if add is None:
            add = [name for name in frame.names if name not in self._on.values()]
        copies = names_of("add", add).items()
        self._added = {name: takeable(frame.column(old)) for name, old in copies}

    def __call__(self, data: Any) -> Matches:
        return cast(Matches, super().__call__(data))

    @property
    def repeated_keys(self) -> int:
        """How many rows of the reference are passed over, because an earlier one has their key."""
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
            hint = None if self._by_server else "case and trailing spaces count in a key"
            failures = Failures.of_rows(
                frame, np.flatnonzero(missing), Fault.NO_MATCH, self._on, hint
            )
            rejects.add(failures, self._on_no_match, "", 0)
        indices = pa.array(found, mask=missing)
        columns = {name: take(values, indices) for name, values in self._added.items()}
        route = _TO_NO_MATCH if self._on_no_match == "output" else _IGNORED
        return Routing(np.where(missing, np.int32(route), np.int32(_MATCHED)), columns, rejects)
