"""Variables from a file: a JSON object, or lines of `NAME[:TYPE]=VALUE` as in a `.env` file."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ..errors import UsageError
from ..expression.settings import Setting, read_variables
from .text.decoding import read_text

# python-dotenv would unescape "C:\new\", so it is shown only a backslash that escapes an inner
# double quote. A lone surrogate replaces the others, since no decoded text holds one.
_PLAIN_BACKSLASH = re.compile(r'\\(?!"(?![ \t\r]*(?:[ \t]#.*)?$))', re.MULTILINE)
_PLACEHOLDER = "\udc5c"


def read_variable_file(path: str | os.PathLike[str], locale: str | None = None) -> dict[str, Any]:
    """The file's values, as `variables=` takes them. Nothing in them is interpolated."""
    text, name = read_text(path), os.fspath(path)
    if text.lstrip().startswith(("{", "[")) or name.lower().endswith(".json"):
        return _from_json(text, name)
    return read_variables(_from_lines(text, name), locale)


def _from_json(text: str, name: str) -> dict[str, Any]:
    try:
        values = json.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not JSON: {error}", code="var-file") from None
    if not isinstance(values, dict) or any(isinstance(v, dict | list) for v in values.values()):
        message = f"{name} is not an object of names and values"
        raise UsageError(message, code="var-file", hint='write it as {"User::Limit": 10}')
    return values


def _from_lines(text: str, name: str) -> Iterator[Setting]:
    from dotenv.parser import parse_stream

    for key, value, original, failed in parse_stream(
        io.StringIO(_PLAIN_BACKSLASH.sub(_PLACEHOLDER, text))
    ):
        if key is None and not failed:
            continue  # a comment or a blank line
        written = "" if value is None else f"{key}={value}".replace(_PLACEHOLDER, "\\")
        if (setting := Setting.parse(written)) is None:
            blank_lines = original.string[: -len(original.string.lstrip())].count("\n")
            raise UsageError(  # the line is not shown, since it may hold a password
                f"{name}, line {original.line + blank_lines} is not NAME=VALUE",
                code="var-file",
                hint="close every quote, and put a name that has spaces between single quotes",
            )
        yield setting
