"""Term Lookup: a row for each reference term that a row's text holds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from ....terms import lookup
from ...dtsx.flow_model import Column, Port
from ...resources.environment import Environment
from .base.description import Description, Origin, Read, origins_of
from .base.kind import ComponentKind, Operator
from .base.rows import Copy, Emitted, copied, key
from .base.saved import SavedComponent
from .base.terms import read_terms, searched_column, term_and_figure, term_table


@dataclass(frozen=True)
class TermLookup(ComponentKind):
    terms: Read
    text: Column
    term: Column
    frequency: Column
    copies: tuple[Copy, ...]
    is_case_sensitive: bool
    output: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        used, made = saved.input.columns, saved.output.columns
        searched = [column for column in used if saved.number("InputColumnType", column) in (1, 2)]
        passed = [c for c in made if saved.setting("CustomLineageID", c) not in ("", "0", "-1")]
        return cls(
            term_table(saved, "RefTermTable", "RefTermColumn"),
            searched_column(saved, searched),
            *term_and_figure([column for column in made if column not in passed]),
            saved.copies(passed, "CustomLineageID"),
            saved.flag("IsCaseSensitive"),
            saved.output,
        )

    def describe(self) -> Description:
        origins = origins_of(self.copies) | {
            self.term: Origin(outside=next(iter(self.terms.columns))),
            self.frequency: Origin((self.text,), how="how often the term occurs"),
        }
        settings = {"case": "counts" if self.is_case_sensitive else "is ignored"}
        return Description(origins, (self.text,), reads=(self.terms,), settings=settings)

    def start(self, environment: Environment) -> Operator:
        return _FindingTerms(self, environment)


class _FindingTerms(Operator):
    def __init__(self, kind: TermLookup, environment: Environment) -> None:
        self._kind = kind
        terms, self._read = read_terms(kind.terms, environment)
        self._lookup = lookup.TermLookup(terms, kind.is_case_sensitive)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        kind = self._kind
        for found in self._lookup.batches(rows[key(kind.text)]):
            passed = copied(kind.copies, rows).take(found["Row"])
            passed = passed.append_column(key(kind.term), found["Term"])
            counts = found["Frequency"].cast("int32")
            yield kind.output, passed.append_column(key(kind.frequency), counts)

    def facts(self) -> dict[str, Any]:
        return {"read": self._read}
