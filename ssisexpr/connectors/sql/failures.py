"""What a driver's error is the fault of: the server, a statement, or else the values sent."""

import re
from typing import Any

from ...errors import InputError, ResourceError, RowError


class StatementError(InputError):
    """The server cannot prepare a statement, whatever its values are."""


class DialectError(StatementError):
    """The statement's syntax or a function in it is not this server's."""


# SQLSTATE's classes and codes, as PostgreSQL and ODBC give them. The first that matches counts.
_STATES = (
    (r"08|28|40|5[378]|25006|42501|55P03|HYT0|XX", ResourceError),
    (r"42601|42883|42704|0A", DialectError),
    (r"42(?!000)|3F|07", StatementError),
)
# SQL Server gives the state 42000 to RAISERROR too, so there its own number decides.
_SQL_SERVER = (
    (r"\((229|701|802|1101|1105|3906|9002)\)", ResourceError),
    (r"\((102|137|156|195|201|209|213|2812|4104|8102|8144|8145)\)", StatementError),
)
_MYSQL: dict[int, type[InputError]] = {
    **dict.fromkeys((1021, 1026, 1030, 1036, 1041, 1044, 1053, 1114, 1142, 1143), ResourceError),
    **dict.fromkeys((1205, 1213, 1290, 1317, 1792, 1927, 2002, 2003, 2006, 2013), ResourceError),
    **dict.fromkeys((1064, 1305, 1582, 1630), DialectError),
    **dict.fromkeys((1052, 1054, 1136, 1146, 1318), StatementError),
}
_SQLITE_RESOURCES = "PERM|BUSY|LOCKED|NOMEM|READONLY|IOERR|CORRUPT|FULL|CANTOPEN|PROTOCOL|NOTADB"
_SQLITE_DIALECT = r"syntax error|unrecognized token|no such function|no such table: (?!main\.)\S+\."


def kind_of_failure(error: Any, server: str) -> type[InputError]:
    """`error` is the driver's own."""
    first = error.args[0] if error.args else None
    if name := getattr(error, "sqlite_errorname", None):
        if re.match(f"SQLITE_({_SQLITE_RESOURCES})", name):
            return ResourceError
        if name != "SQLITE_ERROR":
            return RowError
        return DialectError if re.search(_SQLITE_DIALECT, str(error)) else StatementError
    if server == "mysql" and isinstance(first, int):
        return _MYSQL.get(first, RowError)
    state = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
    if server == "mssql" and len(error.args) > 1:
        state = first
        for pattern, numbered in _SQL_SERVER:
            if re.search(pattern, str(error.args[-1])):
                return numbered
    for pattern, kind in _STATES:
        if re.match(pattern, str(state)):
            return kind
    is_lost = state is None and type(error).__name__ in ("OperationalError", "InterfaceError")
    return ResourceError if is_lost else RowError
