"""Where a transformation sends each row, and the outputs that come of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError, show
from ..frames.base import Column, Rows, name_hint
from .dispositions import Rejects

REJECTED = -1


class Routing(NamedTuple):
    """Where the rows of one batch go."""

    route: NDArray[np.int32]  # each row's, unless it is rejected; see `extra_routes`
    columns: Mapping[str, Column]  # what the first output gains, with a value for every row
    rejects: Rejects

    def routes(self) -> NDArray[np.int32]:
        """Each row's route, or REJECTED."""
        return np.where(self.rejects.mask, np.int32(REJECTED), self.route)


def taking(routes: NDArray[np.int32], wanted: Sequence[int]) -> NDArray[np.bool_]:
    """Which rows take one of the `wanted` routes."""
    return np.asarray(np.any([routes == route for route in wanted], axis=0))


class UnknownOutputError(UsageError, KeyError):
    """No output has that name. As a KeyError it also serves a mapping's `in` and `get`."""


class OutputFrames(Mapping[str, Any]):
    """A mapping from the names of a transformation's outputs to their frames.

    Each frame is of the same kind as the input.
    """

    def __init__(
        self,
        outputs: dict[str, Any],
        errors: Callable[[], Any],
        routes: NDArray[np.int32] | None = None,
        routes_to: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        self._outputs = outputs
        self._errors = errors
        self._routes = routes
        self._routes_to = routes_to or {}

    def __getitem__(self, name: str) -> Any:
        return self._outputs[self._known(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs)

    def __len__(self) -> int:
        return len(self._outputs)

    def __repr__(self) -> str:
        return f"<outputs: {', '.join(self)}>"

    @property
    def output(self) -> Any:
        """The first output, which is the only output of most transformations."""
        return self[next(iter(self))]

    @cached_property
    def errors(self) -> Any:
        """The redirected rows, with their input values.

        They have the extra columns `ErrorCode`, `ErrorColumn` and `ErrorDescription`.
        """
        return self._errors()

    def input_rows(self, name: str | None) -> Rows:
        """Where the rows of an output, or with None those of `errors`, stood in the input."""
        routes = self._known_routes()
        wanted = [REJECTED] if name is None else self._routes_to[self._known(name)]
        return np.flatnonzero(taking(routes, wanted))

    def _known_routes(self) -> NDArray[np.int32]:
        if self._routes is None:
            message = "the rows are not traced on Spark, nor through a Pivot"
            raise UsageError(message, code="no-positions")
        return self._routes

    def _known(self, name: str) -> str:
        if name not in self._outputs:
            message, hint = f"there is no output {show(name)}", name_hint(name, list(self))
            raise UnknownOutputError(message, code="unknown-output", hint=hint)
        return name
