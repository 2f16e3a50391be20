"""The REPL: `ssisexpr` with no command."""

import sys
from collections.abc import Iterable, Iterator

import click

from ... import __version__
from .commands import run_entry
from .entries import continues, is_unfinished
from .session import ReplSession


def run_repl() -> None:
    """Reads entries until `.quit` or the end of input. Neither an error nor Ctrl-C ends it."""
    session = ReplSession()
    if sys.stdin.isatty() and sys.stdout.isatty():
        from .editor import typed_entries

        click.echo(f"ssisexpr {__version__}. Type an expression, or .help; .quit exits.")
        entries = typed_entries(session)
    else:
        entries = _piped_entries(click.open_file("-", encoding="utf-8-sig", errors="replace"))
    for entry in entries:
        run_entry(session, entry)
        if session.is_over:
            break


def _piped_entries(lines: Iterable[str]) -> Iterator[str]:
    """One entry to a line, or to several where it is plainly unfinished."""
    entry = ""
    for line in lines:
        if entry and not continues(entry, line):
            yield entry
            entry = ""
        entry += line
        if not is_unfinished(entry):
            yield entry
            entry = ""
    yield entry
