"""The statements that an Execute SQL Task sends to Excel's driver: making and clearing sheets."""

from __future__ import annotations

import re
from typing import NamedTuple

from ....errors import UnsupportedError, clip
from ...resources.databases.sessions import batches
from ...resources.environment import Environment

_NAME = r"`[^`]+`|\[[^\]]+\]|\"[^\"]+\"|\w+"
_STATEMENT = re.compile(
    rf"(?is)\s*(?:drop\s+table\s*({_NAME})|create\s+table\s*({_NAME})\s*\((.*)\))[\s;]*"
)
_COLUMN = re.compile(rf"(?:^|,)\s*({_NAME})\s*[A-Za-z]")


class SheetChange(NamedTuple):
    sheet: str
    columns: tuple[str, ...] | None  # None to clear it


def read_sheet_changes(sql: str) -> list[SheetChange]:
    changes = []
    for batch in batches(sql):
        if not (found := _STATEMENT.fullmatch(batch)):
            problem = (
                f"only CREATE TABLE and DROP TABLE are run on Excel, not {clip(batch.strip(), 20)}"
            )
            raise UnsupportedError(problem)
        columns = tuple(map(_unquoted, _COLUMN.findall(found[3]))) if found[2] else None
        changes.append(SheetChange(_unquoted(found[1] or found[2]), columns))
    return changes


def change_sheets(sql: str, saved_path: str, environment: Environment) -> None:
    from ...resources.datasets.sheets import Sheets

    sheets = Sheets(environment, saved_path)
    for sheet, columns in read_sheet_changes(sql):
        if columns is None:
            sheets.drop(sheet)
        else:
            sheets.create(sheet, columns)
    sheets.save()


def _unquoted(name: str) -> str:
    return name[1:-1] if name[0] in '`["' else name
