"""Several expressions over the same rows."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from .. import engine
from .compiled import Expression

if TYPE_CHECKING:
    from ..engine.outcome import Outcome
    from ..frames.base import Frame


class ExpressionGroup:
    """Named expressions that share their loads, their checks and the parts that they repeat."""

    def __init__(self, expressions: Mapping[str, Expression]) -> None:
        self.expressions = expressions
        alike: dict[object, list[str]] = {}
        for name, expression in expressions.items():
            locale, now = expression._program.settings
            # One instant in two zones is equal, but gives two local times.
            alike.setdefault((locale, repr(now)), []).append(name)
        self._joints = [
            (names, engine.JointProgram([expressions[name]._program for name in names]))
            for names in alike.values()
        ]

    def __reduce__(self) -> tuple[type[ExpressionGroup], tuple[Mapping[str, Expression]]]:
        return ExpressionGroup, (self.expressions,)

    def try_evaluate(
        self,
        frame: Frame,
        aliases: Mapping[str, str],
        threads: int | None,
        keep_truncated: Collection[str],
    ) -> dict[str, Outcome]:
        """What each one's `try_evaluate` gives. `aliases` has the frame's name for a column that
        the expressions know by another."""
        read = (name for expression in self.expressions.values() for name in expression.columns)
        inputs = engine.read_frame(frame, {name: aliases.get(name, name) for name in read})
        outcomes: dict[str, Outcome] = {}
        for names, joint in self._joints:
            keep = [name in keep_truncated for name in names]
            found = engine.run_jointly(joint, inputs, engine.Pace(threads), keep)
            outcomes.update(zip(names, found, strict=True))
        return {name: outcomes[name] for name in self.expressions}
