"""Derived Column, and its two special cases: Data Conversion and Copy Column."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from ..dtypes import SsisType
from ..errors import UsageError
from ..expression import Expression, ExpressionGroup
from ..frames.base import Frame
from ..frames.kinds import as_frame
from .dispositions import Rejects
from .formulas import Formula, FormulaOptions, Formulas, Types
from .outputs import Routing


class DerivedColumn(Formulas):
    """Adds or replaces columns, as SSIS's Derived Column does.

    - `expressions` maps each column name to its expression. Every expression sees the row as it
      came in.
    - `types` declares the SSIS types of those columns, as a package does. The result is converted
      to the declared type, which can fail or truncate. Without it, a column takes its expression's
      type.
    - `options` are described under `FormulaOptions`.

    Calling it with a frame returns `OutputFrames`, with the rows in `output` and the redirected
    rows in `errors`. By default, `ErrorColumn` is the failing column's position in the output,
    counted from 1.
    """

    def __init__(
        self,
        expressions: Mapping[str, Formula],
        *,
        types: Types | None = None,
        **options: Unpack[FormulaOptions],
    ) -> None:
        super().__init__(expressions, types or {}, **options)
        self._group = ExpressionGroup({})

    def _route(self, frame: Frame, expressions: Mapping[str, Expression]) -> Routing:
        group = self._group
        if group.expressions is not expressions:
            group = self._group = ExpressionGroup(expressions)
        kept = {name for name, chosen in self._on_truncation.items() if chosen == "ignore"}
        outcomes = group.try_evaluate(frame, self._aliases, self._threads, kept)
        rejects = Rejects(len(frame))
        names = frame.names + [name for name in outcomes if name not in frame.names]
        for name, outcome in outcomes.items():
            if outcome.failed:
                self._reject(name, outcome, rejects, names.index(name) + 1)
        columns = {name: outcome.values for name, outcome in outcomes.items()}
        return Routing(np.zeros(len(frame), np.int32), columns, rejects)


class DataConversion(DerivedColumn):
    """Converts columns by the rules of a cast, as SSIS's Data Conversion does.

    `conversions` maps each output column to its conversion. `{"Qty": "DT_I4"}` converts a column in
    place, and `{"Count": ("Qty", "DT_I4")}` converts it into a new column. A conversion may also be
    a compiled `Expression`. The options and the result are as for `DerivedColumn`.
    """

    def __init__(
        self,
        conversions: Mapping[str, SsisType | str | tuple[str, SsisType | str] | Expression],
        **options: Unpack[FormulaOptions],
    ) -> None:
        formulas: dict[str, Formula] = {}
        types = {}
        aliases: dict[str, str] = {}
        for name, conversion in conversions.items():
            if isinstance(conversion, Expression):
                formulas[name] = conversion
                continue
            pair = conversion if isinstance(conversion, tuple) else (name, conversion)
            source, types[name] = pair
            alias = source.replace("[", "(").replace("]", ")") or " "
            while aliases.setdefault(alias, source) != source:
                alias += " "
            formulas[name] = f"[{alias}]"
        super().__init__(formulas, types=types, **options)
        self._aliases = aliases


class CopyColumn:
    """Adds copies of columns of any type, as SSIS's Copy Column does.

    `copies` maps each new name to the column to copy, as in `{"Copy of City": "City"}`.
    """

    def __init__(self, copies: Mapping[str, str]) -> None:
        self._copies = dict(copies)

    def __call__(self, data: Any) -> Any:
        """Returns `data` with the copies added. Raises `UsageError` if a new name is taken."""
        frame = as_frame(data)
        if taken := [name for name in self._copies if name in frame.names]:
            raise UsageError(f'there is already a column "{taken[0]}"', code="duplicate-column")
        return frame.select({name: name for name in frame.names} | self._copies).native
