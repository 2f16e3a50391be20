"""Database URLs: which are sound, what they name, and the secrets in them."""

import os
import re

import sqlalchemy as sa

from ...errors import UsageError
from ..address import mask_url


def parse_url(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise bad_url(url) from None
    # After a bare `@` in a password, a driver would print the rest of it as the host.
    if parsed.password is not None and url.count("@", url.index(":", url.index("://") + 1)) > 1:
        raise bad_url(url)
    in_memory = parsed.database in (None, "", ":memory:")  # rows written there would vanish
    if parsed.get_backend_name() == "sqlite" and (parsed.host or parsed.username or in_memory):
        hint = "write sqlite:///relative.db or sqlite:////absolute/path.db"
        raise UsageError(f"{mask_url(url)} names no file", code="bad-url", hint=hint)
    if "autocommit" in map(str.lower, parsed.query):
        message = f"{mask_url(url)} sets autocommit, so a run that fails could not be rolled back"
        raise UsageError(message, code="bad-url", hint="leave that setting out")
    return parsed


def bad_url(url: str) -> UsageError:
    hint = "write driver://user:password@host:port/database, with %40 for any other @"
    return UsageError(f"{mask_url(url)} is not a database URL", code="bad-url", hint=hint)


def sqlite_file(url: sa.URL) -> str | None:
    return url.database if url.get_backend_name() == "sqlite" and "uri" not in url.query else None


def identity(url: str) -> str:
    """What two URLs share if their tables can be written in one transaction."""
    file = sqlite_file(parse_url(url))
    return os.path.realpath(file) if file else url


def database_in(url: str) -> str | None:
    """The name of the database, if the URL or its ODBC connection string gives one."""
    parsed = parse_url(url)
    return parsed.database or next(iter(_settings(parsed, "database")), None)


def secrets_in(url: sa.URL, *, every_setting: bool) -> list[str]:
    """What a message must not repeat, the longest first."""
    found = [url.username, url.password]
    found += _settings(url, r"\w*(?:pass\w*|pwd|token|secret|key|uid|user\w*|user id)")
    if every_setting:  # but for the likes of yes and no
        found += [value for value in _settings(url, r"(?!odbc_connect)\w+") if len(value) > 3]
    return sorted(filter(None, found), key=len, reverse=True)


def _settings(url: sa.URL, name: str) -> list[str]:
    """The values of the query part's settings whose names match, an ODBC string's included."""
    settings = ";".join(f"{k}={v}" for k, values in url.normalized_query.items() for v in values)
    found = re.findall(rf"(?i)\b{name}\s*=\s*(?:\{{(.*?)\}}(?=;|$)|([^;]+))", settings)
    return [braced or bare for braced, bare in found]
