"""What the transformations that work row by row share: sending each row to its output."""

from __future__ import annotations

import datetime as dt
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ..frames.arrow import take
from ..frames.base import Column, Frame
from ..frames.kinds import as_frame, is_spark
from .dispositions import Rejects
from .outputs import OutputFrames, Routing, taking


class RowTransformation(ABC):
    """A transformation in which no row depends on another, so that any batches will do."""

    outputs: Sequence[str] = ("Output",)
    # Route n leads to the nth output. These are further routes, and where they lead.
    extra_routes: Sequence[tuple[int, str]] = ()
    results: type[OutputFrames] = OutputFrames

    @abstractmethod
    def route(self, frame: Frame) -> Routing:
        """Decide each row's output and new values."""

    def at(self, now: dt.datetime) -> Self:
        """The transformation with its clock stopped at `now`, unless it was pinned already."""
        return self

    def __call__(self, data: Any) -> OutputFrames:
        """Transforms the frame `data`, and returns the outputs as frames of the same kind.

        Raises `EvaluationError` for the first failing row whose disposition is `"fail"`. The
        error's `row` counts from the start of `data`, and its `target` names the derived column or
        the split's output that failed.
        """
        routes_to = {name: [route] for route, name in enumerate(self.outputs)}
        for route, name in self.extra_routes:
            routes_to[name].append(route)
        if is_spark(data):
            from .spark import route_on_spark

            # Each output evaluates afresh, and a moving clock could send a row to two or to none.
            pinned = self.at(dt.datetime.now().astimezone())
            return self.results(*route_on_spark(pinned.route, routes_to, data))
        frame = as_frame(data)
        routing = self.route(frame)
        routing.rejects.raise_fatal()
        routes = routing.routes()

        def gather(name: str, columns: Mapping[str, Column]) -> Frame:
            chosen, output = taking(routes, routes_to[name]), frame
            if not chosen.all():
                rows = np.flatnonzero(chosen)
                output = frame.take(rows)
                columns = {name: take(values, pa.array(rows)) for name, values in columns.items()}
            return output.with_columns(columns) if columns else output

        outputs = {
            name: gather(name, {} if number else routing.columns).native
            for number, name in enumerate(self.outputs)
        }
        results = self.results(
            outputs, partial(error_rows, frame, routing.rejects), routes, routes_to
        )
        if routing.rejects.mask.any():
            _ = results.errors  # copied now, before the caller can change the rows
        return results


def error_rows(frame: Frame, rejects: Rejects) -> Any:
    """The rejected rows as they came in, with the error columns."""
    rejected = frame.take(np.flatnonzero(rejects.mask))
    return rejected.with_columns(rejects.error_columns(frame.names)).native
