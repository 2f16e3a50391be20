"""What an INPUT or OUTPUT names: a file, a sheet of a workbook, or a table of a database."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import field
from pathlib import PurePath

from ..dataclass import dataclass
from ..errors import UsageError, one_line
from .formats import DATABASE, FILE_FORMATS, Format, format_of_ending

# A mistyped URL or a connection string counts too, so that its password is masked.
_URL = re.compile(r".{2,}://|[\w+]{2,}:.*:.*@|(.*;|[/-]+)? *(password|pwd) *=", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """`location` is a path, a URL, or `-` for a standard stream; `part` is a sheet or a table.

    A table's schema stands before a dot. A name with a dot of its own goes in `[]` or `""`.
    """

    location: str = field(repr=False)
    part: str | None = None

    @staticmethod
    def parse(spelling: str | os.PathLike[str] | Address) -> Address:
        if isinstance(spelling, Address):
            return spelling
        text = os.fspath(spelling)
        if _URL.match(text):
            url, separator, table = text.rpartition("#")
            # A `#` in a password or in an ODBC string is not the one before a table.
            if separator and not re.search("[@=;&]", table):
                return Address(url, table or None)
        elif found := _match_sheet(text):
            return Address(found[1], found[2] or None)
        return Address(text)

    @staticmethod
    def of_table(url: str, table: str, schema: str | None = None) -> Address:
        """The address of a table, whatever characters its names hold."""
        return Address.of_parts(url, [table] if schema is None else [schema, table])

    @staticmethod
    def of_parts(url: str, parts: Sequence[str]) -> Address:
        """As `of_table`, for a name that may start with its database's."""
        quoted = (p if re.fullmatch(r"\w*", p) else f"[{p.replace(']', ']]')}]" for p in parts)
        return Address(url, ".".join(quoted))

    @property
    def ending(self) -> str:
        return PurePath(self.location).suffix.lower()

    @property
    def format(self) -> Format:
        return DATABASE if _URL.match(self.location) else format_of_ending(self.ending)

    @property
    def kind(self) -> str:
        """The name of its format, such as "text" or "database"."""
        return self.format.name

    def refuse_bare_database(self) -> None:
        """Refuse the path of a SQLite file, which needs to be a URL."""
        if found := re.fullmatch(r"(.*\.(?:db|sqlite3?))(#.+)?", self.location, re.IGNORECASE):
            hint = (
                f"write sqlite:///{found[1]}{found[2] or '#TABLE'}, "
                "or tsql:/// for an embedded database"
            )
            raise UsageError(f"{self} is a database, which needs a URL", code="bad-url", hint=hint)

    def __str__(self) -> str:
        """The address as messages show it, with no user or password."""
        shown = mask_url(self.location) if self.kind == "database" else self.location
        return one_line(shown if self.part is None else f"{shown}#{self.part}")


def _match_sheet(text: str) -> re.Match[str] | None:
    """The file and the sheet of `book.xlsx#Sheet`. After any other ending, `#` is in the name."""
    endings = (ending for each in FILE_FORMATS if each.has_sheets for ending in each.endings)
    pattern = rf"(.*(?:{'|'.join(map(re.escape, endings))}))#(.*)"
    return re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL)


def mask_url(url: str) -> str:
    """`url` without its user, its password and its query part, which can hold another."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        return "***"
    if scheme.startswith(("sqlite", "tsql")) and rest.startswith("/"):
        return url.partition("?")[0]
    before_query = rest.partition("?")[0]
    if "@" in rest[len(before_query) :]:
        # The `?` may be in a password, or the `@` in the query: no part is safe to show.
        return f"{scheme}://***"
    credentials, at, server = before_query.rpartition("@")
    user, _, _ = credentials.partition(":")
    if re.search("[;=&]", user + server) or re.match(r"[^/:\[]+:(?!\d*(/|$))", server):
        return f"{scheme}://***"  # settings, or a password, where the server should be
    return f"{scheme}://***@{server}" if at else f"{scheme}://{server}"
