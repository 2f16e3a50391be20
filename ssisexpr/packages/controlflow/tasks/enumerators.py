"""What a Foreach Loop goes through: files, listed items, rows or a variable's collection."""

import ntpath
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import pyarrow as pa

from ....dataclass import dataclass
from ....dtypes import SsisType
from ....dtypes.python_times import python_values
from ....errors import Error, InputError, show
from ....frames.kinds import as_frame
from ...dtsx.document import Element, number
from ...dtsx.kinds import VARIANT_TYPES
from ...dtsx.model import DeclaredVariable
from ...resources.datasets.ado_data_set import later_tables
from ...resources.files.file_system import Access
from ...variables.store import PropertyValue
from ...variables.values import saved_value
from .base.description import FileUse, TaskDescription
from .base.kind import TaskEnvironment
from .base.saved import SavedTask

Item = Sequence[Any]

_FILE_FORMS = {0: "full path", 1: "name and extension", 2: "name alone"}
_ROW_MODES = {0: "EnumerateRowsInFirstTable", 1: "EnumerateAllRows", 2: "EnumerateTables"}
_ROWS_AT_ONCE = 1024


class EnumeratorKind(ABC):
    @classmethod
    @abstractmethod
    def read(cls, saved: SavedTask, data: Element) -> Self: ...

    @abstractmethod
    def describe(self) -> TaskDescription: ...

    @abstractmethod
    def items(self, environment: TaskEnvironment) -> Iterable[Item]:
        """They are fixed when the loop starts."""


@dataclass(frozen=True)
class FileEnumerator(EnumeratorKind):
    folder: PropertyValue
    pattern: PropertyValue
    form: str
    recurses: bool

    @classmethod
    def read(cls, saved: SavedTask, data: Element) -> Self:
        return cls(
            saved.need(saved.value("Directory", "Folder")),
            saved.need(saved.value("FileSpec", default="*.*")),
            saved.choice("FileNameRetrieval", "FileNameRetrievalType", _FILE_FORMS),
            saved.flag("Recurse"),
        )

    def describe(self) -> TaskDescription:
        settings = {
            "goes through": "files, in subfolders too" if self.recurses else "files",
            "folder": self.folder.shown,
            "pattern": self.pattern.shown,
            "gives": self.form,
        }
        use = FileUse(
            self.folder, Access.LIST, is_folder=True, pattern=self.pattern, recurses=self.recurses
        )
        return TaskDescription(settings, files=(use,))

    def items(self, environment: TaskEnvironment) -> Iterable[Item]:
        # A pattern may start with subfolders of its own.
        whole = self.folder.text.strip().rstrip("\\/") + "\\" + (self.pattern.text.strip() or "*")
        cut = max(whole.rfind("\\"), whole.rfind("/")) + 1
        folder, pattern = whole[:cut], whole[cut:]
        if environment.files.kind_of(folder, Access.LIST) != "folder":
            environment.warn(f"the folder {self.folder.shown} does not exist")
            return []
        found = environment.files.walk(folder, recurses=self.recurses, pattern=pattern)
        paths = [path for path, is_folder in found if not is_folder]
        if not paths:
            environment.warn(f"no file in {self.folder.shown} matches {self.pattern.shown}")
        if self.form != "full path":
            paths = [ntpath.basename(path) for path in paths]
        if self.form == "name alone":
            paths = [name.rpartition(".")[0] if "." in name else name for name in paths]
        return [(path,) for path in paths]


@dataclass(frozen=True)
class ItemEnumerator(EnumeratorKind):
    rows: tuple[Item, ...]
    shown: str

    @classmethod
    def read(cls, saved: SavedTask, data: Element) -> Self:
        rows = tuple(
            tuple(_item_value(saved, value) for value in item.children) for item in data.children
        )
        listing = "; ".join(", ".join(map(str, row)) for row in rows)
        return cls(rows, saved.package.masker.text(listing))

    def describe(self) -> TaskDescription:
        return TaskDescription({"goes through": "listed items", "items": self.shown})

    def items(self, environment: TaskEnvironment) -> Iterable[Item]:
        return self.rows


def _item_value(saved: SavedTask, element: Element) -> Any:
    text, code = element.plain().get("Value", ""), number(element.plain().get("Type"), 8)
    if (type_id := VARIANT_TYPES.get(code)) is None:
        return text
    if (value := saved_value(DeclaredVariable("", SsisType(type_id), text))) is None:
        saved.refuse(f"its item {show(text)} is not a valid {type_id}")
    return value and value.value


@dataclass(frozen=True)
class RowEnumerator(EnumeratorKind):
    variable: str
    reads_all_tables: bool

    @classmethod
    def read(cls, saved: SavedTask, data: Element) -> Self:
        if (mode := saved.choice("Type", "EnumType", _ROW_MODES)) == "EnumerateTables":
            saved.refuse(
                "it enumerates the tables of a data set, and only enumerating rows is supported"
            )
        variable = saved.variable_name(saved.setting("DataObjectVariable", "VarName"))
        return cls(variable, mode == "EnumerateAllRows")

    def describe(self) -> TaskDescription:
        which = "rows of all the tables in" if self.reads_all_tables else "rows of"
        settings = {"goes through": f"the {which} {self.variable}"}
        return TaskDescription(settings, uses=(self.variable,))

    def items(self, environment: TaskEnvironment) -> Iterable[Item]:
        held = _held(environment, self.variable)
        if isinstance(held, list | tuple) and all(isinstance(row, list | tuple) for row in held):
            return list(held)
        try:
            frame = as_frame(held, exact=True)
        except Error:
            raise InputError(f"{self.variable} holds no rows", code="variable-value") from None
        if isinstance(held, pa.Table):  # a query's columns need not have names
            tables = [
                held,
                *(later_tables(held, environment.held) if self.reads_all_tables else ()),
            ]
            return (row for table in tables for row in _rows(table.columns, len(table)))
        return _rows([frame.column(name, exact=True) for name in frame.names], len(frame))


def _rows(columns: Sequence[pa.ChunkedArray], count: int) -> Iterator[Item]:
    for start in range(0, count, _ROWS_AT_ONCE):
        pieces = (python_values(column.slice(start, _ROWS_AT_ONCE)) for column in columns)
        yield from zip(*pieces, strict=True)


@dataclass(frozen=True)
class CollectionEnumerator(EnumeratorKind):
    variable: str

    @classmethod
    def read(cls, saved: SavedTask, data: Element) -> Self:
        return cls(saved.variable_name(saved.setting("VariableName")))

    def describe(self) -> TaskDescription:
        settings = {"goes through": f"the collection in {self.variable}"}
        return TaskDescription(settings, uses=(self.variable,))

    def items(self, environment: TaskEnvironment) -> Iterable[Item]:
        held = _held(environment, self.variable)
        if isinstance(held, Mapping | pa.Table) or not isinstance(held, Iterable):
            raise InputError(f"{self.variable} holds no collection", code="variable-value")
        values = python_values(held) if isinstance(held, pa.Array | pa.ChunkedArray) else held
        return [(value,) for value in values]


def _held(environment: TaskEnvironment, name: str) -> Any:
    return environment.variables.get(environment.variables.find(name, environment.task))


ENUMERATORS: dict[str, type[EnumeratorKind]] = {
    "FEEADO": RowEnumerator,
    "FEEFVE": CollectionEnumerator,
    "FEIEItems": ItemEnumerator,
    "ForEachFileEnumeratorProperties": FileEnumerator,
}
