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
    """Show what changed between two versions of packages.

    OLD and NEW are .dtsx files, .ispac archives or folders. Layout, ids and version stamps are
    ignored, and so is order in the file where it has no effect. The exit status is 1 if anything
    changed or could not be compared.

    \b
    Example:
      ssisexpr diff release/Load.dtsx work/Load.dtsx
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
