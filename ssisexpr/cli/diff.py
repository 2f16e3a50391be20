"""The `diff` command."""

from __future__ import annotations

import sys

import click

from ..analysis.diff.package_diff import diff_packages
from ..connectors.names import counted
from ..packages.package import Loader
from .messages import say
from .package_options import (
    format_option,
    loader_options,
    packages_argument,
)
from .reports import echo_json, echo_lines, refusal_in_json


@click.command("diff")
@packages_argument("old", "OLD", 1)
@packages_argument("new", "NEW", 1)
@format_option("text", "json")
@loader_options
def diff_command(old: str, new: str, form: str, loader: Loader) -> None:
    """Say what changed between two packages, archives or folders.

    Layout, ids, version stamps and order in the file do not count. The exit status is 1 if
    anything changed.
    """
    with refusal_in_json(form):
        difference = diff_packages(old, new, **loader.options)
    if form == "json":
        echo_json(difference.to_json())
    elif difference:
        echo_lines(difference.to_text().split("\n"))
    for error in difference.internal_errors:
        say(error.render())
    say(counted(len(difference.changes), "change"))
    sys.exit(1 if difference else 0)
