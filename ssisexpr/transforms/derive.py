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
    """Add or replace columns. Every expression sees the row as it came in.

    A column takes its expression's type unless `types` declares one, as a package does; the result
    of an expression given as text is then converted to it, and may be truncated. A call gives
    `.output` and `.errors`. ErrorColumn is by default the column's position in the output, from 1.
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
    """Convert columns as a cast does, with the dispositions and results of DerivedColumn.

    `{"Qty": "DT_I4"}` converts a column in place, and `{"Count": ("Qty", "DT_I4")}` into a new
    one. A compiled Expression may stand for a conversion.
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
    """Add copies of columns of any type: `CopyColumn({"Copy of City": "City"})(frame)`."""

    def __init__(self, copies: Mapping[str, str]) -> None:
        self._copies = dict(copies)

    def __call__(self, data: Any) -> Any:
        frame = as_frame(data)
        if taken := [name for name in self._copies if name in frame.names]:
            raise UsageError(f'there is already a column "{taken[0]}"', code="duplicate-column")
        return frame.select({name: name for name in frame.names} | self._copies).native
