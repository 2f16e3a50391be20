"""Sort: all the rows, in the order of some of their columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from ... import transforms
from ...dtypes.locales import find_locale
from ..dtsx.flow_model import Port
from ..environment.environment import Environment
from .base.conversion import TEXTS
from .base.description import Description, origins_of
from .base.kind import ComponentKind, Operator
from .base.rows import (
    Copy,
    Emitted,
    copied,
    empty_table,
    held,
    type_of,
)
from .base.saved import SavedComponent
from .base.sorting import SortKey, sort_keys

_SORT_AS_ENGLISH = ("en", "de", "fr", "id", "invariant", "it", "nl", "pt", "ru")


@dataclass(frozen=True)
class Sort(ComponentKind):
    name: str
    keys: tuple[SortKey, ...]
    removes_duplicates: bool
    copies: tuple[Copy, ...]
    output: Port
    locale: str | int

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        keys = sort_keys(
            (
                saved.arriving(saved.input, used),
                saved.number("NewSortKeyPosition", used),
                saved.number("NewComparisonFlags", used),
            )
            for used in saved.input.columns
        )
        copies = saved.copies(saved.output.columns, "SortColumnId")
        unique = saved.flag("EliminateDuplicates")
        return cls(saved.name, keys, unique, copies, saved.output, saved.locale)

    def describe(self) -> Description:
        settings = {
            "sorted by": ", ".join(map(str, self.keys)),
            "duplicates": "removed" if self.removes_duplicates else "kept",
        }
        keys = tuple(each.column for each in self.keys)
        return Description(origins_of(self.copies), keys, settings=settings)

    def start(self, environment: Environment) -> Operator:
        locale = find_locale(self.locale)
        language = locale.name.partition("-")[0] if locale else ""
        sorts_text = any(type_of(each.column).id in TEXTS for each in self.keys)
        if sorts_text and language not in _SORT_AS_ENGLISH:
            environment.note(
                f'"{self.name}" sorted text in the order of English, '
                "which its locale's alphabet may not share"
            )
        return _Sorting(self)


class _Sorting(Operator):
    def __init__(self, kind: Sort) -> None:
        self._kind = kind
        keys = [each.key for each in kind.keys]
        self._sort = transforms.Sort(keys, remove_duplicates=kind.removes_duplicates)
        wanted = [each.column for each in kind.keys] + [copy.source for copy in kind.copies]
        self._held = [empty_table(wanted)]

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._held.append(held(self._held[0].column_names, rows))
        return ()

    def finish(self) -> Emitted:
        rows, self._held = pa.concat_tables(self._held), []
        yield self._kind.output, copied(self._kind.copies, self._sort(rows))
