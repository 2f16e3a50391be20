"""A flat-file connection manager's settings, as a layout."""

from __future__ import annotations

import re
from collections.abc import Callable

from ....connectors.flatfile import UTF16, FlatColumn, FlatLayout
from ....dtypes.codepages import CODECS, DOUBLE_BYTE
from ....errors import UnsupportedError
from ...dtsx.document import is_true, number
from ...dtsx.model import Connection

_TYPED_IN = {
    "{CR}": "\r",
    "{LF}": "\n",
    "{t}": "\t",
    "{,}": ",",
    "{;}": ";",
    "{:}": ":",
    "{|}": "|",
}


def read_layout(connection: Connection, setting: Callable[[str], str], is_old: bool) -> FlatLayout:
    """`setting` gives a setting's value once property expressions are applied."""
    form = setting("Format") or "Delimited"
    qualifier = unescaped(setting("TextQualifier"))
    if qualifier.lower() in (b"none", b"") or re.fullmatch(rb"<.{2,}>", qualifier):
        qualifier = b""  # a translated designer has its own word for <none>
    columns = []
    for saved in connection.columns:
        is_last = saved is connection.columns[-1]
        by_form = form == "FixedWidth" or (form == "RaggedRight" and not is_last)
        fixed = saved.get("ColumnType", "FixedWidth" if by_form else "") == "FixedWidth"
        delimiter = b"" if fixed else unescaped(saved.get("ColumnDelimiter", ""))
        if is_last and not fixed:
            delimiter = delimiter or unescaped(setting("RowDelimiter")) or b"\r\n"
        name, width = saved.get("ObjectName", ""), number(saved.get("ColumnWidth"))
        if not delimiter and not 0 < width < 1 << 24:
            raise _unsupported(connection, f"gives column {name} no delimiter and no width")
        qualified = bool(qualifier and delimiter) and is_true(saved.get("TextQualified"))
        columns.append(FlatColumn(name, delimiter, width, qualified))
    code_page = UTF16 if is_true(setting("Unicode")) else number(setting("CodePage")) or 1252
    if not columns:
        raise _unsupported(connection, "has no columns")
    if code_page not in CODECS and code_page != UTF16:
        raise _unsupported(connection, f"has code page {code_page}")
    if code_page in DOUBLE_BYTE and not all(column.delimiter for column in columns):
        raise _unsupported(connection, f"has fixed widths in double-byte code page {code_page}")
    if not columns[-1].delimiter and any(column.delimiter for column in columns):
        raise _unsupported(connection, "has delimited columns but no row delimiter")
    checks = setting("AlwaysCheckForRowDelimiters")
    return FlatLayout(
        tuple(columns),
        qualifier if any(column.qualified for column in columns) else b"",
        code_page,
        number(setting("LocaleID"), -1),
        max(number(setting("HeaderRowsToSkip")), 0),
        unescaped(setting("HeaderRowDelimiter")) or b"\r\n",
        is_true(setting("ColumnNamesInFirstDataRow")),
        max(number(setting("DataRowsToSkip")), 0),
        is_true(checks) if checks else not is_old,
    )


def unescaped(saved: str) -> bytes:
    text = re.sub("_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), saved)
    for spelling, character in _TYPED_IN.items():
        text = text.replace(spelling, character)
    return text.encode(errors="replace")


def _unsupported(connection: Connection, problem: str) -> UnsupportedError:
    return UnsupportedError(f'its connection "{connection.name}" {problem}')
