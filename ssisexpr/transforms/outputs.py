"""Where a transformation sends each row, and the outputs that come of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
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

    output: NDArray[np.int32]  # each row's output by number, unless the row is rejected
    columns: Mapping[str, Column]  # what the first output gains, with a value for every row
    rejects: Rejects

    def numbers(self) -> NDArray[np.int32]:
        """Each row's output by number, or REJECTED."""
        return np.where(self.rejects.mask, np.int32(REJECTED), self.output)


class UnknownOutputError(UsageError, KeyError):
    """No output has that name. As a KeyError it also serves a mapping's `in` and `get`."""


class Outputs(Mapping[str, Any]):
    """A transformation's outputs by name, each a frame of the kind that went in."""

    def __init__(
        self,
        outputs: dict[str, Any],
        errors: Callable[[], Any],
        numbers: NDArray[np.int32] | None = None,
    ) -> None:
        self._outputs = outputs
        self._errors = errors
        self._numbers = numbers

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
        """The first output, which for most transformations is the only one."""
        return self[next(iter(self))]

    @cached_property
    def errors(self) -> Any:
        """The redirected rows as they came in, with ErrorCode, ErrorColumn and ErrorDescription."""
        return self._errors()

    def input_rows(self, name: str | None) -> Rows:
        """Where the rows of an output, or with None those of `errors`, stood in the input."""
        if self._numbers is None:
            raise UsageError("the rows of a Spark DataFrame have no positions", code="no-positions")
        number = REJECTED if name is None else list(self).index(self._known(name))
        return np.flatnonzero(self._numbers == number)

    def _known(self, name: str) -> str:
        if name not in self._outputs:
            message, hint = f"there is no output {show(name)}", name_hint(name, list(self))
            raise UnknownOutputError(message, code="unknown-output", hint=hint)
        return name
