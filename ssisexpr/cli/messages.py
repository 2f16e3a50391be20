"""The library's messages, as the command line prints them."""

import re

# A parameter whose flag is not just its name with dashes.
_FLAGS = {
    "configurations": "--config",
    "connections": "--connection",
    "destinations": "--dest",
    "nulls": "--null",
    "output": "-o",
    "paths": "--path",
    "sources": "--source",
    "tables": "--table",
    "types": "--type",
    "variables": "--var",
}
_PARAMETER = re.compile(
    r"""`(?P<name>[a-z][a-z_]*)=
    (?: \{"(?P<key>[^\n]*?)":\ (?P<entry>[^`\n]*)\} | \[(?P<item>[^`\n]*)\] | (?P<value>[^`\n]*) )`
    """,
    re.VERBOSE,
)


def as_flags(message: str) -> str:
    """`message` with each parameter that it names, such as `skip_rows=2`, spelt as a flag."""
    return _PARAMETER.sub(_flag, message)


def _flag(named: re.Match[str]) -> str:
    flag = _FLAGS.get(named["name"]) or "--" + named["name"].replace("_", "-")
    value = (named["entry"] or named["item"] or named["value"] or "").strip('"')
    if named["key"] is not None:
        value = f"{named['key']}={value}"
    elif value in ("", "True", "False"):
        return "--no-" + flag[2:] if value == "False" else flag
    if not re.fullmatch(r"[\w./-]+", value):
        value = "'" + value.replace("'", "'\\''") + "'"
    return f"{flag} {value}"
