"""Tells the embedded servers the columns that a package saved for their tables."""

from __future__ import annotations

from collections.abc import Iterable

from ...tsql import ObjectName
from ..environment.connection_strings import is_sql_server
from ..environment.servers import Embedded, Servers
from ..tasks.base.description import SavedTable


def learn_saved_tables(servers: Servers, tables: Iterable[SavedTable]) -> None:
    for table in tables:
        if not (is_sql_server(table.connection) or servers.given_name(table.connection)):
            continue
        if not isinstance(target := servers.target(table.connection), Embedded):
            continue
        if table.name:
            name = ObjectName.of(table.name, target.database)
            target.server.learn(name, table.columns, is_whole=table.is_whole)
        else:
            for name, _ in target.server.inspect(table.query, target.database).uses:
                target.server.learn_result(name, table.columns)
