"""Sort: all the rows, in the order of some of their columns."""

from typing import Self

import pyarrow as pa

from .... import transforms
from ....connectors.names import counted
from ....dataclass import dataclass
from ....dtypes.locales import find_locale
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base import algebra
from .base.algebra import SortKey
from .base.casts import TEXTS
from .base.description import Description, origins_of
from .base.inputs import shown_key, sort_keys, transform_keys
from .base.kind import ComponentKind, Operator
from .base.rows import (
    ORIGIN,
    ColumnCopy,
    Emitted,
    copied,
    empty_table,
    type_of,
    values_of,
    without_origin,
)
from .base.saved import SavedComponent

_SORT_AS_ENGLISH = ("en", "de", "fr", "id", "invariant", "it", "nl", "pt", "ru")


@dataclass(frozen=True)
class Sort(ComponentKind):
    name: str
    keys: tuple[SortKey, ...]
    removes_duplicates: bool
    copies: tuple[ColumnCopy, ...]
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
            "sorted by": ", ".join(map(shown_key, self.keys)),
            "duplicates": "removed" if self.removes_duplicates else "kept",
        }
        keys = tuple(each.column for each in self.keys)
        values = values_of(self.copies)
        sort = algebra.Sort(self.output, self.keys, self.removes_duplicates, values)
        return Description(origins_of(self.copies), keys, settings=settings, operation=sort)

    def start(self, environment: Environment) -> Operator:
        locale = find_locale(self.locale)
        language = locale.name.partition("-")[0] if locale else ""
        sorts_text = any(type_of(each.column).id in TEXTS for each in self.keys)
        if sorts_text and language not in _SORT_AS_ENGLISH:
            environment.note(
                f'"{self.name}" sorted text in English alphabetical order, '
                "which may differ from its locale's order"
            )
        return _SortOperator(self, environment)


class _SortOperator(Operator):
    def __init__(self, kind: Sort, environment: Environment) -> None:
        self._kind, self._environment = kind, environment
        keys = transform_keys(kind.keys)
        self._sorter = transforms.Sort(keys, remove_duplicates=kind.removes_duplicates).start()
        wanted = [each.column for each in kind.keys] + [copy.source for copy in kind.copies]
        empty = empty_table(wanted).drop_columns(ORIGIN)
        self._names = empty.column_names
        self._sorter.add(empty)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._sorter.add(rows.select(self._names))
        return ()

    def finish(self) -> Emitted:
        for rows in self._sorter.batches():
            yield self._kind.output, copied(self._kind.copies, without_origin(rows))
        if differing := self._sorter.differing:
            self._environment.note(
                f'"{self._kind.name}" dropped {counted(differing, "duplicate")} that differed '
                "from the first row of the key, which it kept; SSIS may keep a different row"
            )

    def close(self) -> None:
        self._sorter.close()
