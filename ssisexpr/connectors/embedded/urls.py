"""What a `tsql:///` URL names. Importing this module is cheap."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from ...errors import UsageError

_SCHEME = "tsql:///"
_DATABASE = "?database="


class EmbeddedUrl(NamedTuple):
    """`database` is the one in which a name without its own is looked for."""

    path: Path
    database: str

    @staticmethod
    def parse(url: str) -> "EmbeddedUrl":
        path, _, database = url[len(_SCHEME) :].partition(_DATABASE)
        if not url.lower().startswith(_SCHEME) or not path or "?" in path:
            hint = "write tsql:///warehouse.db, or tsql:///warehouse.db?database=Sales"
            raise UsageError("a tsql URL must name a file", code="bad-url", hint=hint)
        return EmbeddedUrl(Path(path), unquote(database) or "master")


def is_embedded(url: str) -> bool:
    return url.lower().startswith("tsql:")


def in_database(url: str, database: str) -> str:
    """`url`, starting in `database` unless it names one itself."""
    return url if _DATABASE in url else f"{url}{_DATABASE}{quote(database)}"
