"""Printing what the commands on packages find."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import click

from ..connectors import Outputs
from ..errors import Error, UsageError
from .messages import printable, safe_message, say

if TYPE_CHECKING:
    from ..packages.dtsx.isolation import UnreadableFile

_HAS_REFUSED = "ssisexpr.has_refused"  # in a click context's `meta`


def printable_lines(lines: Iterable[str]) -> str:
    """Text from a package, which must not be able to send commands to the terminal."""
    return "\n".join(printable(line.expandtabs(4)) for line in lines)


def echo_lines(lines: Iterable[str], *, err: bool = False) -> None:
    click.echo(printable_lines(lines), err=err)


def as_json(content: Any) -> str:
    return json.dumps(content, indent=2, default=plain_text)


def echo_json(content: Any) -> None:
    click.echo(as_json(content))


def json_value(value: Any) -> Any:
    """A variable's value. JSON has no word for a float that is not finite."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def plain_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.hex().upper()
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


@contextmanager
def refusal_in_json(form: str) -> Iterator[None]:
    """Under `--format json`, a run that is refused still writes its one document."""
    try:
        yield
    except Error as error:
        meta = click.get_current_context().meta
        if form == "json" and not meta.get(_HAS_REFUSED):
            meta[_HAS_REFUSED] = True
            message = safe_message(str(error.amended(hint=None)))
            fields = {
                "code": error.code,
                "message": message,
                "hint": error.hint and safe_message(error.hint),
            }
            echo_json({"succeeded": False, "error": fields})
        raise


@contextmanager
def report_file(path: str) -> Iterator[Callable[[str], object]]:
    """A function that writes a report to a file, or to `-`. A failure leaves the old file."""
    if path.lower().endswith((".xlsx", ".xlsm", ".xlsb", ".xls")):
        hint = "only lineage --format xlsx writes a workbook"
        raise UsageError(
            f"{path} has the extension of an Excel workbook, but this report is not one",
            code="bad-option",
            hint=hint,
        )
    with Outputs() as outputs:
        file = outputs.open_file(path)
        yield lambda text: file.write((text and text + "\n").encode(errors="backslashreplace"))


def exit_after_unreadable(unreadable: Sequence[UnreadableFile]) -> None:
    """Report the files that could not be read, and exit with 1 if there are any."""
    for file in unreadable:
        say(file.error.render())
    sys.exit(1 if unreadable else 0)
