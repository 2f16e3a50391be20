"""The library's messages, as the command line prints them."""

import re
import sys
from collections.abc import Mapping

import click

from ..options import Option
from .passwords import has_passwords, without_passwords

REVEALS = "ssisexpr.reveals"  # in a click context's `meta`, whether secrets are to be shown

# A parameter whose flag is not just its name with dashes.
_FLAGS = {
    "configurations": "--config",
    "connections": "--connection",
    "destinations": "--dest",
    "mappings": "--map",
    "nulls": "--null",
    "omitted": "--omit",
    "output": "-o",
    "paths": "--path",
    "renames": "--map",
    "sources": "--source",
    "tables": "--table",
    "types": "--type",
    "variables": "--var",
}
# Controls, line and paragraph separators, and the marks that reorder text.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# A message of several lines goes on with an indented or empty line, or with another diagnostic.
_OWN_LINE_BREAK = re.compile(r"\n(?=[ \n]|(?:error|warning)\[|fix for all: |\Z)")
# A password may hold any character, so a user part that has a colon ends only at the last @.
_USER_PART = re.compile(
    r"""(?<=\w\w://)(?:[^\s:/@"]{0,512}+:(?!\d+[/?])[^\s"]{1,512}|[^\s/?#"]+)@"""
)


def say(message: str) -> None:
    """Print an error, a warning or a note of the library's on standard error."""
    # A progress bar reroutes sys.stderr.
    click.echo(printable(safe_message(message), lines=True), file=sys.stderr)


def printable(text: str, *, lines: bool = False) -> str:
    """`text` with each control character as an escape, and no URL's user or password.

    All that a command prints goes through this, but for rows and values that were asked for. With
    `lines`, the line breaks of a message's own layout stay.
    """
    ctx = click.get_current_context(silent=True)
    if not (ctx and ctx.meta.get(REVEALS)):
        text = _USER_PART.sub("***@", without_passwords(text))
    parts = _OWN_LINE_BREAK.split(text) if lines else [text]
    return "\n".join(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], part) for part in parts)


def clicks_message(error: click.ClickException) -> str:
    """It quotes arguments, which may hold a password."""
    message = without_passwords(error.format_message(), is_message=True)
    if "://" in message:
        from ..connectors import mask_url

        message = re.sub(r"\w+://\S+", lambda url: mask_url(url[0]), message)
    if has_passwords():  # a shell may have cut one at a space
        message = re.sub(r"(?s)(?<=extra argument)(s?) \(.*", r"\1", message)
    return message


def safe_message(message: str) -> str:
    """Every message comes this way, also to JSON and JUnit, and loses the command's passwords."""
    return without_passwords(message, is_message=True)


def as_flag(option: Option) -> str:
    """An option as it is typed in a shell."""
    flag = _FLAGS.get(option.name) or "--" + option.name.replace("_", "-")
    if option.value is False:
        return "--no-" + flag.removeprefix("--")
    if option.value is None or option.value is True:
        return flag
    argument = _argument(option.value)
    if not re.fullmatch(r"[\w@%+=:,./-]+", argument):
        argument = "'" + argument.replace("'", "'\\''") + "'"
    return f"{flag} {argument}"


def _argument(value: object) -> str:
    if isinstance(value, Mapping):
        [(name, entry)] = value.items()
        return f"{name}{':' if isinstance(entry, Mapping) else '='}{_argument(entry)}"
    if isinstance(value, list):
        return _argument(value[0])
    return f"{value:g}" if isinstance(value, float) else str(value)
