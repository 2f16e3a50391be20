"""The statements that an Execute SQL Task sends to Excel's driver: making and clearing sheets."""

from __future__ import annotations

from typing import NamedTuple

from ....errors import UnsupportedError, clip
from ....sqltext.batches import batch_texts
from ....sqltext.statements import after_group, group_at
from ....sqltext.tokens import ANY_SERVER, scan
from ...resources.environment import Environment


class SheetChange(NamedTuple):
    sheet: str
    columns: tuple[str, ...] | None  # None to clear it


def read_sheet_changes(sql: str) -> list[SheetChange]:
    return [_sheet_change(batch) for batch in batch_texts(sql)]


def _sheet_change(batch: str) -> SheetChange:
    tokens = [token for token in scan(batch, ANY_SERVER) if token.word != ";"]
    match [token.word for token in tokens]:
        case ["DROP", "TABLE", _] if tokens[2].is_name:
            return SheetChange(tokens[2].text, None)
        case ["CREATE", "TABLE", _, "(", *_, ")"] if after_group(tokens, 3) == len(tokens):
            columns = (column[0].text for column in group_at(tokens, 3) if len(column) > 1)
            return SheetChange(tokens[2].text, tuple(columns))
    problem = f"only CREATE TABLE and DROP TABLE are run on Excel, not {clip(batch.strip(), 20)}"
    raise UnsupportedError(problem)


def change_sheets(sql: str, saved_path: str, environment: Environment) -> None:
    from ...resources.datasets.sheets import Sheets

    sheets = Sheets(environment, saved_path)
    for sheet, columns in read_sheet_changes(sql):
        if columns is None:
            sheets.drop(sheet)
        else:
            sheets.create(sheet, columns)
    sheets.save()
