"""Opening DuckDB, and checking what we assume of it beyond its documentation."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

import duckdb

from ...errors import Error, ResourceError
from ..physical import IS_NEW_ROW

_CONFIG = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    # Otherwise a newer DuckDB would write files that an older one cannot open.
    "storage_compatibility_version": "v2.0.0",
}
_MAGIC = b"DUCK"
_IN_USE = re.compile(r"not set lock|another process|already open")
_PROBE = f"""
CREATE TEMP TABLE probe AS SELECT range AS n, 'old' AS age FROM range(2);
BEGIN; INSERT INTO probe VALUES (2, 'new'); UPDATE probe SET age = 'changed' WHERE n = 0;
SELECT n, {IS_NEW_ROW} FROM probe"""
_probed: list[bool] = []


def connect(path: Path | None, spill: str) -> duckdb.DuckDBPyConnection:
    connection = _opened(path, {"temp_directory": spill, **_CONFIG})
    if not _probed and not _numbers_rows_as_expected(connection):
        connection.close()
        message = f"DuckDB {duckdb.__version__} numbers rows in a way that ssisexpr does not know"
        raise ResourceError(message, code="duckdb-version", hint="install duckdb 2.0")
    _probed[:] = [True]
    return connection


def _numbers_rows_as_expected(connection: duckdb.DuckDBPyConnection) -> bool:
    """Constraints find a statement's new rows by their rowid, and undo finds rows by position."""
    with connection.cursor() as probing:
        return bool(probing.execute(_PROBE).fetchall() == [(0, False), (1, False), (2, True)])


def _opened(path: Path | None, config: dict[str, Any]) -> duckdb.DuckDBPyConnection:
    if path is None:
        return duckdb.connect(":memory:", config=config)
    if "?" in "".join(path.parts[1:]):  # DuckDB would look for its log in another place
        raise ResourceError(f"cannot open {path}: its path holds a question mark", code="database")
    try:
        if path.exists():
            with path.open("rb") as file:
                head = file.read(12)
            if not head:  # as a kill during its creation leaves it
                path.unlink()
            elif head[8:] != _MAGIC:
                raise not_ours(path)
        is_protected = path.exists() and not os.access(path, os.W_OK)
        return duckdb.connect(str(path), read_only=is_protected, config=config)
    except OSError as error:
        raise ResourceError(f"cannot open {path}: {error.strerror}", code="database") from None
    except duckdb.Error as error:
        if _IN_USE.search(str(error).replace(str(path), "")):
            message = f"{path} is in use by another process"
            hint = "a database file is open in one process at a time"
            raise ResourceError(message, code="database-in-use", hint=hint) from None
        reason = (
            "it is damaged, or was written by a later release"
            if path.exists()
            else "it cannot be created"
        )
        raise ResourceError(f"cannot open {path}: {reason}", code="database") from None


def is_damage(error: Exception) -> bool:
    is_checksum = isinstance(error, duckdb.IOException) and "Corrupt" in str(error)[:100]
    return is_checksum or isinstance(error, duckdb.SerializationException)


def not_ours(path: Path | None) -> Error:
    return ResourceError(f"{path} is not a database that ssisexpr created", code="not-a-database")
