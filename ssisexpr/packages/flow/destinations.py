"""Destinations of every kind: their rows go to the user's outputs, under their mapped names."""

from __future__ import annotations

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from ...connectors import Sink
from ...dtypes import SsisType
from ...dtypes.arrow import to_arrow
from ...dtypes.types import STRINGS, T
from ...transforms import DataConversion
from ..dtsx.model import Column, Port, distinct_names
from .context import unsupported
from .conversion import TEXT, TEXTS, cast
from .step import Emitted, Step, key, tracing, type_of


class DestinationStep(Step):
    """A Cache Transform is one too, and also hands its rows on."""

    role = "destination"

    def prepare(self) -> None:
        if len(self.inputs) > 1:
            raise unsupported("it has more than one input")
        port = self.inputs[0]
        order = {external: at for at, external in enumerate(port.externals)}
        # One that lists no column, such as a script's or a dead end, is given them all.
        listed = port.columns or self.context.flow.arriving(port).values()
        mapped = [used for used in port.columns if used.external in order] or list(listed)
        mapped = sorted(mapped, key=lambda used: order.get(used.external, 0))
        self.mapped: list[tuple[Column, Column]] = []  # the flow's column, and the outside one
        for used in mapped:
            column = self.arriving(port, used)
            self.mapped.append((column, port.externals.get(used.external, column)))
        uses = Counter(outer.name for _, outer in self.mapped)
        self.schema = pa.schema(
            (out.name if uses[out.name] == 1 else f"{c.maker}.{c.name}", to_arrow(type_of(c)))
            for c, out in self.mapped
        )
        self.sink: Sink | None = None
        self.kept: list[pa.Table] | None = None  # the rows, where they are to be compared
        self._limit_lengths(port)

    @property
    def retyped(self) -> list[str]:
        """The columns that are text on one side only, which a database would convert."""
        if self.component.kind == "FlatFileDestination":
            return []
        return [
            outer.name
            for column, outer in self.mapped
            if outer.type and (outer.type.id in TEXTS) != (type_of(column).id in TEXTS)
        ]

    def _limit_lengths(self, port: Port) -> None:
        """A table refuses text that is longer than its column. A flat file takes anything."""
        self._limited: dict[str, Column] = {}
        casts = {}
        names = distinct_names({outer.lineage: outer for _, outer in self.mapped})
        for column, outer in () if self.component.kind == "FlatFileDestination" else self.mapped:
            longest = outer.type.length if outer.type and outer.type.id in STRINGS else None
            own = type_of(column)
            if (
                longest
                and longest <= 4000
                and own.id in TEXTS
                and (own.length or 1 << 30) > longest
            ):
                name = names[outer.lineage]
                self._limited[name] = column
                casts[name] = cast(name, TEXT, SsisType(T.WSTR, longest), "en-US")
        self._drops = port.on_error == "ignore"
        self._limit = DataConversion(
            casts,
            on_truncation="redirect" if self._drops else port.on_error,
            lineage_ids={name: self.context.error_column(c) for name, c in self._limited.items()},
        )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        if self._limited:
            checked = rows
            for name, column in self._limited.items():
                # SQL Server drops surplus spaces at the end without complaint.
                checked = checked.append_column(name, pc.utf8_rtrim(rows[key(column)], " "))
            with tracing(rows):
                result = self._limit(checked)
            rows = result.output.select(rows.column_names)
            if not self._drops:
                yield from self.rejected(result.errors.drop_columns(list(self._limited)))
            elif len(result.errors):
                self.context.notify(f'"{self.component.name}" ignores rows whose text is too long')
        written = pa.table([rows[key(column)] for column, _ in self.mapped], schema=self.schema)
        if self.sink:
            self.sink.write(written)
        if self.kept is not None:
            self.kept.append(written)
        yield from super().push(port, rows)
