"""JSON Lines: one object a line."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from ...errors import InputError, LimitError, RefusalError, show
from ...limits import MAX_JSON_COLUMNS
from ..address import Address
from ..cell_types import ColumnProfile, Json
from ..cells import CellSource, Chunk, in_chunks
from ..formatting import as_text, concatenated, json_text, plain_values, text_buffers
from ..outputs import Outputs
from ..sink import Sink
from ..source import Notify, ReadOptions, Source
from .decoding import TextFile

_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON's escapes can spell half of a pair


def open_jsonl(address: Address, options: ReadOptions, notify: Notify) -> Source:
    """The columns are the keys of all the objects. A key that an object lacks is NULL."""
    profiles: dict[str, ColumnProfile] = defaultdict(lambda: ColumnProfile(prefer_floats=True))
    with TextFile(address.location, options.encoding, notify) as file:
        source = CellSource(file.name, options, notify, profiles, _chunks(file), unit="line")
    if not profiles:
        source.close()
        raise InputError(f"{file.name} is empty: it has no columns", code="empty-input")
    return source


def _chunks(file: TextFile) -> Iterator[Chunk]:
    lines = (line for block in file.blocks() for line in block.splitlines())
    keys: set[str] = set()
    for chunk in in_chunks(pair for pair in enumerate(lines, 1) if pair[1].strip()):
        objects = [_parse(line, f"{file.name}, line {number}") for number, line in chunk]
        names = dict.fromkeys(key for found in objects for key in found)
        for name in names.keys() - keys:
            if _SURROGATE.search(name):
                number = next(n for (n, _), o in zip(chunk, objects, strict=True) if name in o)
                message = f"{file.name}, line {number}: the key {show(name)} is not valid Unicode"
                raise RefusalError(message, code="encoding")
        keys.update(names)
        if len(keys) > MAX_JSON_COLUMNS:
            message = f"{file.name} has more than the limit of {MAX_JSON_COLUMNS:,} different keys"
            raise LimitError(message, code="too-many-columns")
        columns: dict[str, Any] = {name: [found.get(name) for found in objects] for name in names}
        yield Chunk([number for number, _ in chunk], columns)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {show(repeated)} is repeated")
    return found


_decode = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_object).decode


def _parse(line: bytes, place: str) -> dict[str, Any]:
    try:
        found = _decode(line.decode())
        if isinstance(found, dict):
            nested = (dict, list)
            return {k: Json(json_text(v)) if type(v) in nested else v for k, v in found.items()}
        cause = "the value is not an object"
    except json.JSONDecodeError as error:
        cause = f"{error.msg} at character {error.pos + 1}"
    except RecursionError:
        cause = "the value is nested too deeply"
    except ArithmeticError:
        cause = "a number is out of range"
    except ValueError as error:
        cause = str(error)
    hint = 'JSON Lines has one whole object on each line, such as {"Name": "Ada"}'
    raise InputError(f"{place}: {cause}: {show(line.decode())}", code="bad-json", hint=hint)


class JsonLinesSink(Sink):
    def __init__(self, address: Address, schema: pa.Schema, outputs: Outputs) -> None:
        super().__init__(str(address), schema)
        self._file = outputs.open_file(address.location)
        self._notify = outputs.notify

    def finish(self) -> None:
        if not self.rows_written:
            self._notify(f"{self.name} is empty: with no row, JSON Lines cannot name the columns")

    def _write(self, batch: pa.RecordBatch) -> None:
        parts: list[str | pa.Array] = []
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            parts.append(f"{', ' if parts else '{'}{json_text(name)}: ")
            parts.append(self._values(name, plain_values(column)).fill_null("null"))
        self._file.write(text_buffers(concatenated(*parts, "}\n"))[1])

    def _values(self, name: str, column: pa.Array) -> pa.Array:
        kind, text = column.type, as_text(column)
        if types.is_floating(kind):
            row = pc.index(pc.is_in(text, pa.array(["nan", "inf", "-inf"])), True).as_py()
            if row >= 0:
                raise self.cannot_hold(
                    row, name, column[row].as_py(), "JSON cannot represent this number"
                )
            # The point tells a reader that the column is not one of integers.
            return pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
        if types.is_boolean(kind):
            return pc.ascii_lower(text)
        if kind == pa.json_():
            return pc.replace_substring_regex(text, r"[\r\n]", " ")
        if types.is_integer(kind) or types.is_decimal(kind) or types.is_nested(kind):
            return text
        return pa.array([json_text(value) for value in text.to_pylist()], pa.string())
