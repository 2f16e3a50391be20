"""Which table of a database of the user's a package means, and the types of its columns."""

from __future__ import annotations

from collections.abc import Collection

import sqlalchemy as sa

from ....connectors import Address, Notify
from ....connectors.sql.database import Database
from ....connectors.sql.statements import table_address
from ....connectors.sql.tokens import server_of
from ....connectors.sql.types import ssis_type_of
from ....dtypes import SsisType
from ....dtypes.types import T
from ....errors import UsageError
from .sessions import TableName, TableTypes

_LONGEST_UNICODE = 4000


def find_address(
    database: Database,
    url: str,
    table: TableName,
    schemas: Collection[str],  # in which the package has a table of this name
    note: Notify,
    *,
    writes: bool,
) -> Address:
    """SQLite has no schemas, so there `stg.Orders` is the table of that whole name.

    If only `Orders` exists and the package has no other, that is read in its place. It is never
    written, since it may be another package's table.
    """
    whole, bare = table_address(url, table), table_address(url, table[-1:])
    if server_of(url) != "sqlite" or whole == bare or len(schemas) > 1:
        return whole
    if database.find_table(str(whole.part)).exists:
        return whole
    if not (found := database.find_table(str(bare.part))).exists:
        return whole
    name = ".".join(table[-2:])
    if writes:
        message = f"{database.name} has no table {name}, and its {found.name} may be another table"
        hint = f'create "{name}", or if they are one: ALTER TABLE "{found.name}" RENAME TO "{name}"'
        raise UsageError(message, code="which-table", hint=hint)
    note(f"{database.name} has no table {name}, so its {found.name} is read")
    return bare


def column_types(database: Database, address: Address) -> TableTypes | None:
    if not (table := database.find_table(str(address.part))).exists:
        return None
    types = {}
    for column in database.server.columns(table):
        if isinstance(column.type, sa.String):
            length = column.type.length or 0
            types[column.name] = SsisType(
                T.WSTR, length if 0 < length <= _LONGEST_UNICODE else None
            )
        elif found := ssis_type_of(column.type, database.server.most_second_digits):
            types[column.name] = found
    return TableTypes(types)
