"""An XML document as rows, mapped as SSIS's XML Source maps it. Nothing is validated."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, Any
from xml.parsers import expat

import pyarrow as pa

from ...dataclass import dataclass
from ...dtypes import SsisType
from ...dtypes.types import T
from ...errors import InputError, LimitError, RefusalError, UnsupportedError
from ...limits import MAX_PACKAGE_DEPTH, MAX_RECORD_BYTES
from ..source import Notify, ReadOptions, Source
from .decoding import row_too_long
from .xml_encoding import xml_blocks

_SCHEMA = "http://www.w3.org/2001/XMLSchema schema"
_NIL = "http://www.w3.org/2001/XMLSchema-instance nil"


@dataclass(frozen=True)
class Rowset:
    """A row for each element whose path ends with `path`.

    A column is an attribute, a child that holds only text, the element's own text, or `Name_Id`,
    the number of the element `Name` that the row is or lies within.
    """

    path: tuple[str, ...]
    columns: Mapping[str, SsisType]


@dataclass
class _OpenElement:
    """An element whose end has not been met."""

    name: str
    number: int
    line: int
    is_nil: bool
    row: dict[str, str | None] | None  # if it stands for one
    text: list[str] | None = None  # if that is wanted


class XmlRows(Source):
    """Every column is text, which is hexadecimal for a column of bytes."""

    is_invariant = True

    def __init__(
        self, name: str, file: IO[Any], rowset: Rowset, numbers: Iterator[int], notify: Notify
    ) -> None:
        """`numbers` gives one to each element. Documents that are read in turn share them."""
        super().__init__(name, ReadOptions(), notify)
        self.schema = pa.schema((column, pa.string()) for column in rowset.columns)
        self._file, self._rowset, self._numbers = file, rowset, numbers
        self._ids = {
            column: tuple(column.removesuffix("_Id").split("__"))
            for column in rowset.columns
            if column.endswith("_Id")
        }
        self._stack: list[_OpenElement] = []
        self._rows: list[tuple[int, dict[str, str | None]]] = []
        self._lines: list[int] = []  # of the latest batch
        self._in_schema = self._since_element = 0
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.StartDoctypeDeclHandler = self._refuse_doctype

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for block in xml_blocks(self._file, self.name):
            self._since_element += len(block)
            if self._since_element > MAX_RECORD_BYTES:
                raise row_too_long(f"{self.name}, line {self._parser.CurrentLineNumber}")
            try:
                self._parser.Parse(block, not block)
            except (expat.ExpatError, ValueError, LookupError) as error:
                message = f"{self.name} is not well-formed XML: {error}"
                raise InputError(message, code="corrupt-file") from None
            self._lines = [line for line, _ in self._rows]
            yield pa.RecordBatch.from_pylist([row for _, row in self._rows], self.schema)
            self._rows = []
        if not self.rows_read:
            self.notify(f"{self.name} has no element <{self._rowset.path[-1]}>")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._since_element = 0
        if len(self._stack) + self._in_schema >= MAX_PACKAGE_DEPTH:
            message = f"{self.name} nests more than {MAX_PACKAGE_DEPTH:,} levels deep"
            raise LimitError(message, code="xml-too-deep")
        if self._in_schema or tag == _SCHEMA:
            self._in_schema += 1
            return
        name, columns = _local(tag), self._rowset.columns
        parent = self._stack[-1] if self._stack else None
        is_column = parent is not None and parent.row is not None and name in columns
        is_nil = attributes.get(_NIL) in ("true", "1")
        element = _OpenElement(
            name, next(self._numbers), self._parser.CurrentLineNumber, is_nil, None
        )
        self._stack.append(element)
        if not is_column and self._ends_with(self._rowset.path, len(self._stack)):
            element.row = {_local(key): text for key, text in attributes.items()}
        if is_column or element.row is not None:
            element.text = []

    def _ends_with(self, path: tuple[str, ...], depth: int) -> bool:
        """Whether the open element at a depth, from 1, is the one that `path` names."""
        names = tuple(element.name for element in self._stack[max(depth - len(path), 0) : depth])
        return names == path or names[-1] == "__".join(path)

    def _text(self, text: str) -> None:
        if not self._in_schema and self._stack and self._stack[-1].text is not None:
            self._stack[-1].text.append(text)

    def _end(self, tag: str) -> None:
        if self._in_schema:
            self._in_schema -= 1
            return
        element = self._stack[-1]
        text = None if element.is_nil or element.text is None else "".join(element.text)
        if element.row is not None:
            self._rows.append((element.line, self._completed(element, element.row, text)))
        elif element.text is not None and (row := self._stack[-2].row) is not None:
            first = row.setdefault(element.name, text)
            if first != text:
                raise UnsupportedError(
                    f"{self.name}, line {element.line}: <{element.name}> appears twice in one "
                    f"<{self._rowset.path[-1]}>, which has one column for it",
                    hint="one of its values would be lost, so remove it from the document",
                )
        self._stack.pop()

    def _completed(
        self, element: _OpenElement, row: dict[str, str | None], text: str | None
    ) -> dict[str, str | None]:
        for column, path in self._ids.items():
            depths = (at for at in range(len(self._stack), 0, -1) if self._ends_with(path, at))
            if column not in row and (depth := next(depths, 0)):
                row[column] = str(self._stack[depth - 1].number)
        if text and text.strip():
            for name in ("text", element.name, f"{element.name}_Text"):
                row.setdefault(name, text)
        for name, of in self._rowset.columns.items():
            if of.id in (T.BYTES, T.IMAGE) and (written := row.get(name)):
                with suppress(binascii.Error, ValueError):
                    row[name] = base64.b64decode("".join(written.split()), validate=True).hex()
        return row

    def _refuse_doctype(self, *_: object) -> None:
        hint = "SSIS's XML Source rejects a DTD too; delete the <!DOCTYPE ...> declaration"
        raise RefusalError(f"{self.name} has a DTD", code="xml-dtd", hint=hint)

    def place(self, row: int) -> str:
        return f"{self.name}, line {self._lines[row]}"

    @property
    def fraction_read(self) -> float | None:
        return None

    def close(self) -> None:
        self._file.close()


def _local(name: str) -> str:
    return name.rpartition(" ")[2]
